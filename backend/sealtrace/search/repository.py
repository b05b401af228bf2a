"""Runs compiled queries on DuckDB."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb

from sealtrace.errors import BadInput
from sealtrace.index.database import Cursor
from sealtrace.index.documents import COLUMNS as DOCUMENT_COLUMNS
from sealtrace.search.columns import COLUMNS
from sealtrace.search.paging import SortKey
from sealtrace.search.sql import Selection

Row = tuple[Any, ...]

_ORDER = ", ".join(f"events.{name}" for name in SortKey._fields)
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


def count(cursor: Cursor, selection: Selection) -> int:
    statement = f"SELECT count(*) FROM {selection.source} WHERE {selection.condition}"
    return int(cursor.execute(statement, selection.parameters).fetchall()[0][0])


def oldest(
    cursor: Cursor, selection: Selection, after: SortKey | None, limit: int
) -> list[tuple[SortKey, Row]]:
    """The first matching events after `after`, as rows for `sealtrace.index.documents.render`."""
    condition, parameters = selection.condition, selection.parameters
    if after:
        slots = [f"${len(parameters) + n + 1}" for n in range(len(after))]
        # The first test alone lets DuckDB skip whole row groups.
        condition += f" AND events.time >= {slots[0]} AND ({_ORDER}) > ({', '.join(slots)})"
        parameters += after
    rows = cursor.execute(
        # Cut first, so that the documents' columns are only worked out for one page.
        f"SELECT {_ORDER}, {DOCUMENT_COLUMNS} FROM (SELECT * FROM {selection.source}"
        f" WHERE {condition} ORDER BY {_ORDER} LIMIT {limit:d}) AS events ORDER BY {_ORDER}",
        parameters,
    ).fetchall()
    width = len(SortKey._fields)
    return [(SortKey(*row[:width]), row[width:]) for row in rows]


def field_names(cursor: Cursor) -> set[str]:
    rows = cursor.execute("SELECT DISTINCT field FROM terms").fetchall()
    return {field for (field,) in rows} | {column.field for column in COLUMNS}
