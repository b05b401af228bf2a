"""Each thing that `sealtrace search` can do."""

from __future__ import annotations

import json
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from typing import TYPE_CHECKING, TypeVar

from sealtrace.console import output
from sealtrace.console.command import Command, Result
from sealtrace.errors import BadInput, Conflict
from sealtrace.folder import DataFolder
from sealtrace.search.arguments import criteria_of, parameters
from sealtrace.search.documents import ascii_only, compact
from sealtrace.search.paging import Page
from sealtrace.search.schemas import (
    DEFAULT_BUCKETS,
    DEFAULT_LIMIT,
    DEFAULT_VALUES,
    MAX_PAGE_SIZE,
    MAX_VALUES,
    EventCount,
    EventPage,
    Facets,
    Histogram,
    Order,
    QueryCheck,
    Tail,
)
from sealtrace.search.table import print_events, print_facets, print_histogram

if TYPE_CHECKING:
    from sealtrace.console.client import Client

FOLLOW_SECONDS = 1.0
FOLLOW_FIRST_EVENTS = 10

Counted = TypeVar("Counted", bound=EventCount)


class _Mode(Command[Result]):
    def __init__(self, args: Namespace) -> None:
        super().__init__(args)
        self.criteria = criteria_of(" ".join(args.words), args.start, args.end)
        self.asked = parameters(self.criteria)
        self.order: Order = "newest" if args.newest else "oldest"


class _Counting(_Mode[Counted]):
    def show_json(self, result: Counted) -> None:
        output.print_json({key: it for key, it in result.items() if key != "warnings"})


class Count(_Counting[EventCount]):
    def run_here(self, folder: DataFolder) -> EventCount:
        from sealtrace.search import service

        return _warned(service.count_events(folder, self.criteria))

    def run_remote(self, client: Client) -> EventCount:
        counted: EventCount = client.get("events/count", self.asked)
        return _warned(counted)

    def show(self, result: EventCount) -> None:
        output.print_line(str(result["count"]))


class OverTime(_Counting[Histogram]):
    def run_here(self, folder: DataFolder) -> Histogram:
        from sealtrace.search import service

        zone = self.args.zone or "UTC"
        return _warned(service.count_over_time(folder, self.criteria, DEFAULT_BUCKETS, zone))

    def run_remote(self, client: Client) -> Histogram:
        counted: Histogram = client.get("events/histogram", {**self.asked, "zone": self.args.zone})
        return _warned(counted)

    def show(self, result: Histogram) -> None:
        print_histogram(result)


class ByValue(_Counting[Facets]):
    def run_here(self, folder: DataFolder) -> Facets:
        from sealtrace.search import service

        return _warned(service.count_by_value(folder, self.criteria, self.args.facet, self._most()))

    def run_remote(self, client: Client) -> Facets:
        asked = {"field": self.args.facet, "limit": self._most()}
        counted: Facets = client.get("events/facets", {**self.asked, **asked})
        return _warned(counted)

    def show(self, result: Facets) -> None:
        print_facets(result)

    def _most(self) -> int:
        limit: int | None = self.args.limit
        return DEFAULT_VALUES if limit is None else min(limit or MAX_VALUES, MAX_VALUES)


class Check(_Mode[QueryCheck]):
    def run_here(self, folder: DataFolder) -> QueryCheck:
        from sealtrace.search import service

        return service.check_query(folder, self.criteria.query)

    def run_remote(self, client: Client) -> QueryCheck:
        check: QueryCheck = client.get("query-check", {"query": self.criteria.query})
        return check

    def show(self, result: QueryCheck) -> None:
        if result["error"]:
            raise BadInput(result["error"]["message"])
        _warn(result["warnings"])
        output.print_line("The query is valid.")

    def exit_code(self, result: QueryCheck) -> int:
        return BadInput.exit_code if result["error"] else 0


class _Paged(_Mode[Iterator[Page]]):
    """Pages are fetched as they are shown."""

    def show(self, result: Iterator[Page]) -> None:
        print_events(result)

    def show_json(self, result: Iterator[Page]) -> None:
        for page in result:
            sys.stdout.buffer.writelines(ascii_only(each) + b"\n" for each in page.documents)


class Listing(_Paged):
    def run_here(self, folder: DataFolder) -> Iterator[Page]:
        from sealtrace.search import service

        return self._pages(
            lambda size, after, offset: service.find_events(
                folder, self.criteria, size, after, order=self.order, offset=offset
            )
        )

    def run_remote(self, client: Client) -> Iterator[Page]:
        def fetch(size: int, after: str | None, offset: int) -> Page:
            place = {"limit": size, "after": after, "order": self.order, "offset": offset}
            page: EventPage = client.get("events", {**self.asked, **place})
            documents = list(map(compact, page["events"]))
            return Page(documents, page["next"], page["total"], page["warnings"])

        return self._pages(fetch)

    def _pages(self, fetch: Callable[[int, str | None, int], Page]) -> Iterator[Page]:
        limit: int = DEFAULT_LIMIT if self.args.limit is None else self.args.limit or sys.maxsize
        # Fetched now, while the progress of indexing is drawn.
        first = fetch(min(limit, MAX_PAGE_SIZE), None, self.args.offset or 0)
        _warn(first.warnings)

        def pages() -> Iterator[Page]:
            page, shown = first, len(first.documents)
            yield page
            while page.next and shown < limit:
                page = fetch(min(limit - shown, MAX_PAGE_SIZE), page.next, 0)
                shown += len(page.documents)
                _warn(page.warnings)
                yield page
            if page.next:
                sys.stdout.flush()
                which = f"{shown:,}" if self.args.offset else f"the {self.order} {shown:,}"
                output.warn(f"Showing {which} of {page.total:,} events; --limit 0 shows all.")

        return pages()


class Follow(_Paged):
    def run_here(self, folder: DataFolder) -> Iterator[Page]:
        raise Conflict("No event can arrive while no server runs; start `sealtrace serve` first.")

    def run_remote(self, client: Client) -> Iterator[Page]:
        cursor, said = None, set[str]()
        limit = FOLLOW_FIRST_EVENTS if self.args.limit is None else self.args.limit or MAX_PAGE_SIZE
        while True:
            place = {"cursor": cursor, "limit": min(limit, MAX_PAGE_SIZE)}
            new: Tail = client.get("events/tail", {**self.asked, **place})
            _warn(warning for warning in new["warnings"] if warning not in said)
            if new["skipped"]:
                output.warn(f"Skipped {new['skipped']:,} events, as too many came at once.")
            yield Page(list(map(compact, new["events"])), None, len(new["events"]), [])
            sys.stdout.flush()
            cursor, said, limit = new["cursor"], set(new["warnings"]), MAX_PAGE_SIZE
            time.sleep(FOLLOW_SECONDS)


class Export(_Mode[Generator[bytes, None, None]]):
    def run_here(self, folder: DataFolder) -> Generator[bytes, None, None]:
        from sealtrace.search.exports import service

        form, columns = self.args.format, self.args.column or []
        export = service.begin(folder, self.criteria, form, columns, self.order)
        _warn(export.warnings)
        return export.pieces

    def run_remote(self, client: Client) -> Generator[bytes, None, None]:
        file = {"format": self.args.format, "column": self.args.column, "order": self.order}
        with client.request("GET", "events/export", {**self.asked, **file}) as response:
            _warn(json.loads(response.headers.get("Sealtrace-Warnings", "[]")))
            yield from response.iter_bytes()

    def show(self, result: Generator[bytes, None, None]) -> None:
        with closing(result):
            sys.stdout.buffer.writelines(result)

    show_json = show


def _warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        output.warn(warning)


def _warned(result: Counted) -> Counted:
    _warn(result["warnings"])
    return result
