"""Keeps the index level with the evidence."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from sealtrace import _engine
from sealtrace.assurance.levels import with_runs
from sealtrace.errors import StorageFailure
from sealtrace.evidence.freezer import frozen
from sealtrace.evidence.models import Log
from sealtrace.evidence.service import list_logs
from sealtrace.folder import DataFolder
from sealtrace.index import indexing, labels, moving
from sealtrace.index.boots import read_boots
from sealtrace.index.database import Index
from sealtrace.index.indexing import Goal
from sealtrace.index.position import Position
from sealtrace.index.schemas import Lag, Reindexed, Store
from sealtrace.ledger import service as ledger
from sealtrace.settings.service import current

#: An agent ends an event within two seconds, unless it was killed or cut off.
QUIET_SECONDS = 3.0
_NAMED_LOGS = 5


class _Arrivals:
    """When each log was last seen to grow."""

    def __init__(self, _: DataFolder) -> None:
        #: Outside a server nothing arrives, so nothing is waited for.
        self.are_awaited = False
        self.level_at = time.monotonic()
        self._seen: dict[int, tuple[str, float]] = {}

    def quiet(self, logs: list[Log]) -> set[int]:
        now = time.monotonic()
        for log in logs:
            if self._seen.get(log.number, ("",))[0] != log.head:
                self._seen[log.number] = (log.head, now)
        latest = now - QUIET_SECONDS if self.are_awaited else float("inf")
        return {log.number for log in logs if self._seen[log.number][1] <= latest}


class EarlyScans(dict[str, _engine.EarlyScan]):
    """By log id, what sealing found out about the imports that are under way."""

    def __init__(self, _: DataFolder) -> None:
        super().__init__()


def catch_up(folder: DataFolder, *, graph: bool = True) -> None:
    """On return, everything that was sealed before the call is in the index."""
    index, asked_at = folder.index, time.monotonic()
    # In this order, the position is never ahead merely because another thread has moved on.
    position, goal = indexing.position(index), _goal(folder, graph)
    is_labelled = labels.are_current(index, labels.of(goal.logs))
    if _is_foreign(position, goal) or not (goal.is_met(position) and is_labelled):
        with index.writing:
            newest = _goal(folder, graph)
            if _is_foreign(indexing.position(index), newest):
                index.clear()
            labels.apply(index, labels.of(newest.logs))
            # Another thread's round may have been enough.
            if not goal.is_met(indexing.position(index)):
                indexing.reach(index, folder.evidence_path, newest, folder.progress)
    folder.shared(_Arrivals).level_at = asked_at


def follow(folder: DataFolder) -> None:
    """The server's job, so that neither agents nor questions wait long for the index."""
    folder.shared(_Arrivals).are_awaited = True
    catch_up(folder, graph=False)


def save(folder: DataFolder) -> None:
    """Spare the next start from making the latest rounds again."""
    with folder.index.writing:
        indexing.save(folder.index)


def lag(folder: DataFolder) -> Lag:
    done = {number: reach.blocks for number, reach in indexing.position(folder.index).logs.items()}
    blocks = sum(max(log.blocks - done.get(log.number, 0), 0) for log in list_logs(folder))
    seconds = time.monotonic() - folder.shared(_Arrivals).level_at
    return {"blocks": blocks, "seconds": seconds if blocks else 0.0}


@contextmanager
def held_level(folder: DataFolder) -> Iterator[list[Log]]:
    """Within the block, the index holds exactly these logs, and its indexer is loaded."""
    catch_up(folder)
    index = folder.index
    with index.writing:
        goal = _goal(folder, graph=True)
        indexing.run_round(index, folder.evidence_path, goal, folder.progress)
        indexing.reach(index, folder.evidence_path, goal, folder.progress)
        yield goal.logs


def reindex(
    folder: DataFolder, *, skip_damaged: bool = False, to: Store | None = None
) -> Reindexed:
    """Build the index anew. The old one answers meanwhile, and it stays if this fails."""
    prunings = _prunings(folder)

    def take_in_the_latest(fresh: Index) -> None:
        if not (goal := _goal(folder, graph=True)).is_met(indexing.position(fresh)):
            indexing.reach(fresh, folder.evidence_path, goal, folder.progress)
            indexing.save(fresh)

    with moving.successor(folder, to, take_in_the_latest) as fresh:
        indexing.note_prunings(fresh, prunings)
        if fresh.is_remote and _has_retention(folder):
            from sealtrace.elastic import checksums

            with fresh.local_cursor() as cursor:
                checksums.begin(cursor)
        indexing.reach(fresh, folder.evidence_path, _goal(folder, graph=True), folder.progress)
        if not skip_damaged and (damaged := indexing.position(fresh).damaged):
            raise StorageFailure(
                f"The evidence of {name_logs(folder, damaged)} is damaged, so the old index is "
                "kept; run `sealtrace verify`, or index the rest with --skip-damaged."
            )
        indexing.save(fresh)
        with fresh.cursor() as cursor:
            events = sum(boot.counts["events"] for boot in read_boots(cursor))
        blocks = sum(reach.blocks for reach in indexing.position(fresh).logs.values())
        # So that little is left for when questions wait.
        take_in_the_latest(fresh)
    store: Store = "elasticsearch" if fresh.is_remote else "duckdb"
    return {"events": events, "blocks": blocks, "store": store, "warnings": moving.clear_up(folder)}


def forget_pruned(folder: DataFolder) -> None:
    """Only a new index keeps nothing at all of what was deleted, but a cluster's takes too long."""
    if (prunings := _prunings(folder)) == 0:
        return
    with folder.index.rebuilding:
        is_level = indexing.position(folder.index).prunings == prunings
        if folder.index.is_remote:
            from sealtrace.index.pruning import is_undone, prune_in_place

            is_level = not is_undone(folder.index) if is_level else prune_in_place(folder)
        if not is_level:
            reindex(folder, skip_damaged=True)


def prepare_for_pruning(folder: DataFolder) -> None:
    """The server's job. The one rebuild that a retention needs is shortest when it has been set."""
    if folder.index.is_remote and _has_retention(folder):
        from sealtrace.index.pruning import keeps_checksums

        with folder.index.rebuilding:
            if folder.index.is_remote and not keeps_checksums(folder.index):
                reindex(folder, skip_damaged=True)


def _has_retention(folder: DataFolder) -> bool:
    return current(folder)["retention_days"] is not None


def name_logs(folder: DataFolder, numbers: set[int]) -> str:
    logs = [log for log in list_logs(folder) if log.number in numbers]
    names = [log.host or f"{log.origin} {log.id[:16]}" for log in logs[:_NAMED_LOGS]]
    return ", ".join(names) + (" and others" if len(logs) > _NAMED_LOGS else "")


def _goal(folder: DataFolder, graph: bool) -> Goal:
    logs = with_runs(folder, list_logs(folder))
    arrivals = folder.shared(_Arrivals)
    return Goal(
        logs, arrivals.quiet(logs), graph, not arrivals.are_awaited, folder.shared(EarlyScans)
    )


def _is_foreign(position: Position, goal: Goal) -> bool:
    """True after the evidence was restored from a backup that is older than the index."""
    logs = {log.number: log for log in goal.logs}
    return not all(
        (log := logs.get(number)) and log.id == reach.id and log.blocks >= reach.blocks
        for number, reach in position.logs.items()
    )


def _prunings(folder: DataFolder) -> int:
    """A pruning is recorded before it is done, so this waits for one that is under way."""
    with frozen(folder), folder.reading() as connection:
        return sum(1 for _ in ledger.entries_of(connection, "log.prune"))
