"""Rounds of indexing. A round's rows and its position are committed together.

The indexer's state is saved less often. Loading it deletes the rows of later rounds, which are
then made again.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from sealtrace import _engine
from sealtrace.evidence.models import Log
from sealtrace.index import labels
from sealtrace.index.boots import with_feed_mark
from sealtrace.index.database import Cursor, Index
from sealtrace.index.position import Position, Reach
from sealtrace.index.rows import Rows, changing, delete
from sealtrace.progress import Progress

#: So much work is done again after a crash, at most.
SAVE_SECONDS = 300
#: Bytes in a list take DuckDB twenty times their size in memory, so longer ones go alone.
_LISTED_BYTES = 16 << 10


@dataclass(frozen=True)
class Goal:
    logs: list[Log]
    #: The numbers of the logs whose unfinished events are no longer waited for.
    quiet: set[int]
    #: Whether the graph is wanted as well as the events.
    graph: bool = True
    #: Whether no question can come meanwhile.
    is_alone: bool = False
    #: By log id. A round takes those that it can use.
    early_scans: dict[str, _engine.EarlyScan] = field(default_factory=dict)

    def is_met(self, position: Position) -> bool:
        is_ready = position.can_answer and (position.has_graph or not self.graph)
        return is_ready and all(
            (reach := position.logs.get(log.number))
            and reach.blocks >= log.blocks
            and not (reach.holds_back and log.number in self.quiet and reach.blocks == log.blocks)
            for log in self.logs
        )


def position(index: Index) -> Position:
    if known := index.position:
        return known
    with index.positioning, index.local_cursor() as cursor:
        logs = cursor.execute("FROM logs").fetchall()
        ((has_graph, prunings),) = cursor.execute("FROM status").fetchall()
        reaches = {number: Reach(*rest) for number, *rest in logs}
        can_answer = not index.is_remote or cursor.execute("SELECT 1 FROM state").fetchone()
        index.position = Position(reaches, has_graph, prunings, bool(can_answer))
        return index.position


def reach(index: Index, evidence: Path, goal: Goal, progress: Progress) -> None:
    """The caller holds `index.writing`, and has read the goal's logs since taking it."""
    rounds = 0
    while not goal.is_met(position(index)):
        run_round(index, evidence, goal, progress)
        rounds += 1
    if rounds > 1:
        save(index)


def run_round(index: Index, evidence: Path, goal: Goal, progress: Progress) -> None:
    labels.apply(index, labels.of(goal.logs))
    before = position(index)
    # If anything fails, the indexer is ahead of what is stored, and must not be used again.
    indexer, index.indexer = index.indexer, None
    if not indexer:
        index.lineage = None
    has_import = any(log.origin == "import" and log.number not in before.logs for log in goal.logs)
    saves = not indexer or has_import or time.monotonic() - index.saved_at > SAVE_SECONDS
    with (
        progress.task("Indexing", total=100, unit="%") as task,
        changing(index, progress, is_loaded=indexer is not None) as rows,
    ):
        indexer = indexer or _load(rows)
        for log in goal.logs:
            if scan := goal.early_scans.pop(log.id, None):
                indexer.adopt(log.number, scan)
        number = indexer.rounds + 1
        with index.frugally() if has_import and goal.is_alone else nullcontext():
            changes = indexer.advance(
                evidence,
                goal.logs,
                goal.quiet,
                partial(rows.insert, number),
                lambda done, total: task.update(100 * done // total),
                rows.destination(number),
            )
        rows.apply(number, changes)
        _store_boots(rows.cursor, changes, goal.logs)
        saves |= changes.must_save
        if has_graph := goal.graph or saves:
            rows.replace_open_edges(indexer)
        if saves:
            _store_state(rows, indexer)
            index.saved_at = time.monotonic()
        after = Position(_reaches(indexer, goal.logs), has_graph, before.prunings)
        _store_position(rows.cursor, before, after)
    with index.positioning:
        index.indexer, index.position = indexer, after
        index.lineage = index.lineage or object()
    _tidy(index)


def save(index: Index, change: Callable[[Rows], None] | None = None) -> None:
    """The caller holds `index.writing`. The `change` is part of the same transaction."""
    indexer, index.indexer = index.indexer, None
    if indexer:
        with changing(index, Progress(), is_loaded=True) as rows:
            rows.replace_open_edges(indexer)
            _store_state(rows, indexer)
            rows.cursor.execute("UPDATE status SET has_graph = true")
            if change:
                change(rows)
        with index.positioning:
            index.indexer, index.position = indexer, None
        _tidy(index)


def note_prunings(fresh: Index, prunings: int) -> None:
    with fresh.cursor() as cursor:
        cursor.execute("UPDATE status SET prunings = ?", [prunings])


def _tidy(index: Index) -> None:
    if index.remote:
        from sealtrace.elastic import upkeep
        from sealtrace.elastic.failures import ClusterFailure

        # The round is committed, and the next one tries again.
        with suppress(ClusterFailure):
            upkeep.tidy(index, index.remote)


def _load(rows: Rows) -> _engine.Indexer:
    parts = rows.cursor.execute("SELECT value FROM state").fetchall()
    indexer = _engine.Indexer([part for (part,) in parts])
    rows.forget_after(indexer.rounds)
    rows.cursor.execute("DELETE FROM boots WHERE boot > ?", [indexer.boots])
    return indexer


def _store_boots(cursor: Cursor, changes: _engine.IndexChanges, logs: list[Log]) -> None:
    delete(cursor, "boots", "boot", changes.dropped_boots + [boot for boot, *_ in changes.boots])
    feeds = {log.number for log in logs if log.origin == "feed"}
    boots = [(*boot, with_feed_mark(counts, feeds)) for *boot, counts in changes.boots]
    _insert_rows(cursor, "boots", boots)


def _store_state(rows: Rows, indexer: _engine.Indexer) -> None:
    parts = indexer.take_state()
    names = [name for name, _ in parts]
    rows.cursor.execute("DELETE FROM state WHERE name IN (SELECT unnest(?))", [names])
    _insert_rows(rows.cursor, "state", [it for it in parts if len(it[1]) <= _LISTED_BYTES])
    for part in parts:
        if len(part[1]) > _LISTED_BYTES:
            rows.cursor.execute("INSERT INTO state VALUES (?, ?)", part)
    rows.note_saved()


def _reaches(indexer: _engine.Indexer, logs: list[Log]) -> dict[int, Reach]:
    ids = {log.number: log.id for log in logs}
    return {reach[0]: Reach(ids[reach[0]], *reach[1:]) for reach in indexer.reaches()}


def _store_position(cursor: Cursor, before: Position, after: Position) -> None:
    moved = {number: new for number, new in after.logs.items() if before.logs.get(number) != new}
    delete(cursor, "logs", "number", list(moved))
    _insert_rows(cursor, "logs", [(number, *new) for number, new in moved.items()])
    if before.has_graph != after.has_graph:
        cursor.execute("UPDATE status SET has_graph = ?", [after.has_graph])


def _insert_rows(cursor: Cursor, table: str, rows: Sequence[tuple[object, ...]]) -> None:
    if rows:
        columns = [list(column) for column in zip(*rows, strict=True)]
        cursor.execute(
            f"INSERT INTO {table} SELECT {', '.join(['unnest(?)'] * len(columns))}", columns
        )
