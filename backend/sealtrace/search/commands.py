from __future__ import annotations

import json
import os
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, TypeVar

from sealtrace.cli import output
from sealtrace.cli.command import Command
from sealtrace.folder import DataFolder
from sealtrace.search.paging import Page
from sealtrace.search.query.parser import check_length
from sealtrace.search.schemas import (
    DEFAULT_BUCKETS,
    DEFAULT_LIMIT,
    MAX_PAGE_SIZE,
    EventCount,
    EventPage,
    Histogram,
)
from sealtrace.search.table import print_events, print_histogram

if TYPE_CHECKING:
    from sealtrace.cli.client import Client

#: A count, a histogram, or pages that are fetched as they are shown.
Found = int | Histogram | Iterator[Page]
Counted = TypeVar("Counted", bound=EventCount)


class Search(Command[Found]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument(
            "words",
            metavar="QUERY",
            nargs="*",
            help="such as 'process.name:curl and not user.id:0' (default: every event)",
        )
        parser.add_argument(
            "--from",
            dest="start",
            metavar="TIME",
            help="the earliest time, in UTC unless it has a zone: 2025-03-01T14:30, now-2h",
        )
        parser.add_argument("--to", dest="end", metavar="TIME", help="the latest time")
        parser.add_argument(
            "--limit",
            metavar="N",
            type=_limit,
            default=DEFAULT_LIMIT,
            help="show the oldest N events; 0 is all (default: %(default)s)",
        )
        instead = parser.add_mutually_exclusive_group()
        instead.add_argument("--count", action="store_true", help="only count the events")
        instead.add_argument("--histogram", action="store_true", help="count the events over time")

    def run_here(self, folder: DataFolder) -> Found:
        from sealtrace.search import service

        criteria = service.Criteria(self._query(), self.args.start, self.args.end)
        if self.args.count:
            return _warned(service.count_events(folder, criteria))["count"]
        if self.args.histogram:
            return _warned(service.count_over_time(folder, criteria, DEFAULT_BUCKETS))
        return self._pages(lambda size, after: service.find_events(folder, criteria, size, after))

    def run_remote(self, client: Client) -> Found:
        criteria = {"query": self._query(), "from": self.args.start, "to": self.args.end}
        if self.args.count:
            counted: EventCount = client.get("events/count", criteria)
            return _warned(counted)["count"]
        if self.args.histogram:
            histogram: Histogram = client.get("events/histogram", criteria)
            return _warned(histogram)

        def fetch(size: int, after: str | None) -> Page:
            page: EventPage = client.get("events", {**criteria, "limit": size, "after": after})
            documents = list(map(_compact, page["events"]))
            return Page(documents, page["next"], page["total"], page["warnings"])

        return self._pages(fetch)

    def show(self, result: Found) -> None:
        if isinstance(result, int):
            output.print_line(str(result))
        elif isinstance(result, dict):
            print_histogram(result)
        else:
            print_events(result)

    def show_json(self, result: Found) -> None:
        if isinstance(result, int):
            return output.print_json({"count": result})
        if isinstance(result, dict):
            return output.print_json({key: it for key, it in result.items() if key != "warnings"})
        for page in result:
            sys.stdout.buffer.writelines(_ascii(document) + b"\n" for document in page.documents)
        return None

    def _query(self) -> str:
        query = os.fsencode(" ".join(self.args.words)).decode(errors="backslashreplace")
        check_length(query)  # A server would not get a very long one whole.
        return query

    def _pages(self, fetch: Callable[[int, str | None], Page]) -> Iterator[Page]:
        limit: int = self.args.limit or sys.maxsize
        # Fetched now, while the progress of indexing is drawn.
        first = fetch(min(limit, MAX_PAGE_SIZE), None)
        for warning in first.warnings:
            output.warn(warning)

        def pages() -> Iterator[Page]:
            page, shown = first, len(first.documents)
            yield page
            while page.next and shown < limit:
                page = fetch(min(limit - shown, MAX_PAGE_SIZE), page.next)
                shown += len(page.documents)
                for warning in page.warnings:
                    output.warn(warning)
                yield page
            if page.next:
                sys.stdout.flush()
                output.warn(
                    f"Showing the oldest {shown:,} of {page.total:,} events; --limit 0 shows all."
                )

        return pages()


def _limit(text: str) -> int:
    if not re.fullmatch("[0-9]{1,18}", text):
        raise ArgumentTypeError(f"'{text}' is not a number of events")
    return int(text)


def _warned(result: Counted) -> Counted:
    for warning in result["warnings"]:
        output.warn(warning)
    return result


def _compact(document: object) -> bytes:
    return json.dumps(document, separators=(",", ":")).encode()


def _ascii(document: bytes) -> bytes:
    """JSON allows raw C1 and bidirectional controls, which a terminal would obey."""
    if document.isascii() and b"\x7f" not in document:
        return document
    return _compact(json.loads(document))
