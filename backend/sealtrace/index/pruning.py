"""Takes pruned evidence out of an index in Elasticsearch, at the cost of what was pruned.

Each step is one transaction, and finds nothing to do a second time. The index counts the prunings
only after the last, so after a crash all are taken again. Questions are answered between them.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from sealtrace.detections.pruned import forget_hits
from sealtrace.elastic import checksums, pruned_graph
from sealtrace.elastic.mapping import Json
from sealtrace.elastic.pruned_events import Cut, NeedsFolding, citing
from sealtrace.elastic.reading import Reading
from sealtrace.elastic.writing import RemoteRows
from sealtrace.evidence.pruned_records import Records, pruned_since
from sealtrace.evidence.service import list_logs
from sealtrace.folder import DataFolder
from sealtrace.index import indexing
from sealtrace.index.boots import read_boots
from sealtrace.index.database import Cursor, Index
from sealtrace.index.needs import remote
from sealtrace.index.rows import Rows
from sealtrace.index.service import held_level

#: A step takes whole logs until it has so many documents, or so many logs.
DOCUMENTS_IN_A_STEP = 200_000
_LOGS_IN_A_STEP = 32


def keeps_checksums(index: Index) -> bool:
    with index.local_cursor() as cursor:
        return checksums.salt_of(cursor) is not None


def is_undone(index: Index) -> bool:
    """Whether late records made the indexer go back to before pruned ones, and lose count."""
    with index.local_cursor() as cursor:
        return bool(cursor.execute("FROM pruning WHERE is_undone").fetchall())


def prune_in_place(folder: DataFolder) -> bool:
    """For the holder of `index.rebuilding`. False if only a new index would be right."""
    index = folder.index
    if not keeps_checksums(index) or is_undone(index):
        return False
    prunings, records = pruned_since(folder, indexing.position(index).prunings)
    if records is None:
        return False
    with held_level(folder), _reading(index) as (reading, cursor):
        if _has_kept_copies(folder, cursor, records):
            return False
        steps = list(_steps(reading, records))
    try:
        for step in steps:
            with held_level(folder):
                with _reading(index) as (reading, cursor):
                    cut = Cut(reading, cursor, step)
                _commit(index, cut.carry_out)
    except NeedsFolding:
        return False
    with index.local_cursor() as cursor:
        hosts = pruned_graph.hosts(cursor)
        orphans = cursor.execute("SELECT log, list(record) FROM orphans GROUP BY log").fetchall()
    forget_hits(folder, records, dict(orphans))
    for host in hosts:
        with held_level(folder):
            _prune_graph(index, host)
    with held_level(folder):
        _commit(index, partial(_conclude, prunings))
    return not is_undone(index)


def _has_kept_copies(folder: DataFolder, cursor: Cursor, records: Records) -> bool:
    """Of two copies of an event only one is indexed, and the other may have to take its place."""
    whole = {it.number for it in list_logs(folder) if records.get(it.number) == [range(it.records)]}
    return any(
        share["duplicates"] and int(log) not in whole
        for boot in read_boots(cursor)
        if any(int(log) in records for log in boot.counts["shares"])
        for log, share in boot.counts["shares"].items()
    )


def _steps(reading: Reading, records: Records) -> Iterator[Records]:
    step: Records = {}
    documents = 0
    for log, spans in records.items():
        step[log] = spans
        documents += reading.count("all_events", citing({log: spans}))
        if documents >= DOCUMENTS_IN_A_STEP or len(step) == _LOGS_IN_A_STEP:
            yield step
            step, documents = {}, 0
    if step:
        yield step


def _prune_graph(index: Index, host: str) -> None:
    indexing.save(index)
    with _reading(index) as (reading, cursor):
        leavings = pruned_graph.Leavings(reading, cursor, host)
        queries = list(leavings.queries())
    for query in queries:
        _commit(index, partial(_take_away, query))
    with index.local_cursor() as cursor:
        for boot, gaps in leavings.gaps.items():
            update = "UPDATE pruned_boots SET ticks = ? WHERE boot = ?"
            cursor.execute(update, [list(gaps.values()), boot])


def _take_away(query: Json, rows: RemoteRows) -> None:
    rows.take_away(query, [], of_events=False)


def _conclude(prunings: int, rows: RemoteRows) -> None:
    checksums.merge(rows.cursor, whole=True)
    rows.cursor.execute("UPDATE status SET prunings = ?", [prunings])


def _commit(index: Index, change: Callable[[RemoteRows], None]) -> None:
    """With the indexer's state, as no round could be made again without its evidence."""

    def apply(rows: Rows) -> None:
        assert isinstance(rows, RemoteRows)
        change(rows)

    assert index.indexer, "a round has just ended"
    # What others have read from the index holds no longer.
    index.lineage = None
    indexing.save(index, apply)
    index.lineage = object()


@contextmanager
def _reading(index: Index) -> Iterator[tuple[Reading, Cursor]]:
    with index.cursor() as cursor:
        reading = remote(cursor)
        assert reading
        yield reading, cursor
