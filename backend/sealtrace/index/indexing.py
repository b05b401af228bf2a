"""One round of indexing. Rows, the indexer's state and its cursor are committed together."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from sealtrace import _engine
from sealtrace.evidence.models import Log
from sealtrace.index.database import Cursor, Index, numbers, packed
from sealtrace.progress import Progress

_TABLES_BY_BOOT = ("events", "terms", "nodes", "names", "ends", "closed_edges")

#: For each log's number, its id and how many of its blocks are indexed.
Position = dict[int, tuple[str, int]]


def position(index: Index) -> Position:
    with index.cursor() as cursor:
        rows = cursor.execute("SELECT number, id, blocks FROM logs").fetchall()
    return {number: (log_id, blocks) for number, log_id, blocks in rows}


def advance(index: Index, evidence: Path, logs: list[Log], progress: Progress) -> None:
    """Index every log up to its head. The caller holds `index.writing`."""
    # If anything fails, the indexer is ahead of what is stored, and must not be used again.
    indexer, index.indexer = index.indexer, None
    with progress.task("Indexing", total=100, unit="%") as task, index.cursor() as cursor:
        indexer = indexer or _load(cursor)
        changes = indexer.advance(
            evidence,
            logs,
            partial(_insert, cursor),
            lambda done, total: task.update(100 * done // total),
        )
        _store(cursor, changes)
        cursor.execute("DELETE FROM logs")
        _insert_rows(cursor, "logs", [(log.number, log.id, log.blocks) for log in logs])
    index.indexer = indexer


def _load(cursor: Cursor) -> _engine.Indexer:
    parts = cursor.execute("SELECT value FROM state").fetchall()
    return _engine.Indexer([part for (part,) in parts])


def _insert(cursor: Cursor, table: str, batch: _engine.Batch) -> None:
    cursor.register("batch", batch)
    cursor.execute(f"INSERT INTO {table} BY NAME FROM batch")
    cursor.unregister("batch")


def _store(cursor: Cursor, changes: _engine.IndexChanges) -> None:
    if changes.dropped_boots:
        _delete_boots(cursor, _TABLES_BY_BOOT, changes.dropped_boots)
    changed = [boot for boot, *_ in changes.boots]
    _delete_boots(cursor, ("boots", "open_edges"), changes.dropped_boots + changed)
    _insert_rows(cursor, "boots", changes.boots)
    for batch in changes.open_edges:
        _insert(cursor, "open_edges", batch)
    state = changes.state
    cursor.execute(
        "DELETE FROM state WHERE name IN (SELECT unnest(?))", [[key for key, _ in state]]
    )
    _insert_rows(cursor, "state", state)


def _delete_boots(cursor: Cursor, tables: tuple[str, ...], boots: list[int]) -> None:
    for table in tables:
        cursor.execute(
            f"DELETE FROM {table} WHERE boot IN (SELECT {numbers('?')})", [packed(boots)]
        )


def _insert_rows(cursor: Cursor, table: str, rows: Sequence[tuple[object, ...]]) -> None:
    if rows:
        columns = [list(column) for column in zip(*rows, strict=True)]
        cursor.execute(
            f"INSERT INTO {table} SELECT {', '.join(['unnest(?)'] * len(columns))}", columns
        )
