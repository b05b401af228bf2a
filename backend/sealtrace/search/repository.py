"""Runs compiled queries on DuckDB."""

import heapq
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import duckdb

from sealtrace.errors import BadInput
from sealtrace.index.database import Cursor
from sealtrace.index.documents import COLUMNS as DOCUMENT_COLUMNS
from sealtrace.index.documents import Row
from sealtrace.search.columns import KNOWN_FIELDS
from sealtrace.search.paging import SortKey
from sealtrace.search.query.tree import Matches
from sealtrace.search.sql import Part, Selection, compile_query

_ORDER = "events.time, events.tick, events.log, events.record"
_INTERRUPT_AGAIN_SECONDS = 0.05


@contextmanager
def time_limit(cursor: Cursor, seconds: float) -> Iterator[None]:
    finished = threading.Event()

    def interrupt_when_due() -> None:
        pause = seconds
        # An interrupt that falls between two statements is lost.
        while not finished.wait(pause):
            cursor.interrupt()
            pause = _INTERRUPT_AGAIN_SECONDS

    watchdog = threading.Thread(target=interrupt_when_due, daemon=True)
    watchdog.start()
    try:
        yield
    except duckdb.InterruptException:
        raise BadInput(
            f"The query ran past the limit of {seconds:g} s; narrow it by time or by field."
        ) from None
    finally:
        finished.set()
        watchdog.join()


def parts(cursor: Cursor, selection: Selection) -> list[Part]:
    """Those that can have rows. Planning a query takes time even if its tables are empty."""
    has_matches = cursor.execute("SELECT 1 FROM matches LIMIT 1").fetchall()
    return list(selection) if has_matches else [selection.observed]


def count(cursor: Cursor, selection: Selection) -> int:
    return sum(int(_select(cursor, part, part.count)[0][0]) for part in parts(cursor, selection))


def named(cursor: Cursor, event_id: str, columns: str) -> tuple[Any, ...] | None:
    """Some columns of one event, whether it was observed or reconstructed."""
    selection = compile_query(Matches("event.id", (event_id,)))
    found = (row for part in parts(cursor, selection) for row in _select(cursor, part, columns))
    return next(found, None)


def _select(cursor: Cursor, part: Part, columns: str) -> list[tuple[Any, ...]]:
    statement = f"SELECT {columns} FROM {part.source} WHERE {part.condition}"
    return cursor.execute(statement, part.parameters).fetchall()


def oldest(
    cursor: Cursor, selection: Selection, after: SortKey | None, limit: int
) -> list[tuple[SortKey, Row]]:
    """The first matching events after `after`, as rows for `sealtrace.index.documents.render`."""
    found = (
        (_reconstructed if part.is_reconstructed else _observed)(cursor, part, after, limit)
        for part in parts(cursor, selection)
    )
    return list(islice(heapq.merge(*found, key=lambda pair: pair[0]), limit))


def _observed(
    cursor: Cursor, part: Part, after: SortKey | None, limit: int
) -> Iterator[tuple[SortKey, Row]]:
    condition = part.condition + (f" AND {_past(after, '>')}" if after else "")
    rows = cursor.execute(
        # Cut first, so that the documents' columns are only worked out for one page.
        f"SELECT {_ORDER}, serial, {DOCUMENT_COLUMNS} FROM (SELECT * FROM {part.source}"
        f" WHERE {condition} ORDER BY {_ORDER} LIMIT {limit:d}) AS events ORDER BY {_ORDER}",
        part.parameters,
    ).fetchall()
    return ((SortKey(*row[:4]), (None, *row[4:])) for row in rows)


def _reconstructed(
    cursor: Cursor, part: Part, after: SortKey | None, limit: int
) -> Iterator[tuple[SortKey, Row]]:
    """A page's events all come from the rows whose next events are the first `limit`."""
    condition, upcoming = part.condition, "iteration"
    if after:
        resumed = f"greatest(iteration, {after.iteration:d} + (step <= {after.step:d})::HUGEINT)"
        upcoming = f"if(({_ORDER}) = {after[:4]}, {resumed}, iteration)"
        condition += f" AND {_past(after, '>=')} AND {upcoming} < until"
    order = f"{_ORDER}, upcoming, step"
    rows = cursor.execute(
        f"SELECT {order}, until, {DOCUMENT_COLUMNS} FROM ("
        f"SELECT *, {upcoming} AS upcoming FROM {part.source} WHERE {condition}"
        f" ORDER BY {order} LIMIT {limit:d}) AS events",
        part.parameters,
    ).fetchall()
    return heapq.merge(*map(_instances, rows), key=lambda pair: pair[0])


def _instances(row: tuple[Any, ...]) -> Iterator[tuple[SortKey, Row]]:
    time, tick, log, record, upcoming, step, until, *columns = row
    for iteration in range(upcoming, until):
        yield SortKey(time, tick, log, record, iteration, step), ((iteration, step), None, *columns)


def _past(after: SortKey, operator: str) -> str:
    # The first test alone lets DuckDB skip whole row groups.
    return f"events.time >= {after.time:d} AND ({_ORDER}) {operator} {after[:4]}"


def field_names(cursor: Cursor) -> set[str]:
    rows = cursor.execute("SELECT DISTINCT field FROM terms").fetchall()
    return {field for (field,) in rows} | KNOWN_FIELDS
