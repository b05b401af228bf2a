"""The assurance of each block and record, for whatever shows one."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import sqlalchemy as sa

from sealtrace.assurance.repository import runs
from sealtrace.assurance.runs import run_id
from sealtrace.evidence.models import Assurance, Log, RunRecords
from sealtrace.folder import DataFolder

#: From the lowest to the highest.
LEVELS: tuple[Assurance, ...] = ("server", "software", "sgx-simulated", "sgx")
_ENDLESS = (1 << 63) - 1


class _Blocks(NamedTuple):
    first: int
    end: int
    assurance: Assurance


@dataclass(frozen=True)
class _Levels:
    """By log, of the runs that have a statement. All other blocks have their log's assurance."""

    blocks: dict[str, list[_Blocks]]
    records: dict[str, tuple[RunRecords, ...]]


class _Kept:
    def __init__(self, _: DataFolder) -> None:
        #: Replaced at each change, so that what was read before one is never kept after it.
        self.slot: list[_Levels] = []


def forget(folder: DataFolder) -> None:
    """Call it after each transaction that begins, ends or judges a run."""
    folder.shared(_Kept).slot = []


def with_runs(folder: DataFolder, logs: list[Log]) -> list[Log]:
    """For the engine. A run is noted before its blocks count, so read the logs first."""
    records = _current(folder).records
    return [replace(log, runs=records[log.id]) if log.id in records else log for log in logs]


def at_block(folder: DataFolder, log: Log, block: int) -> Assurance:
    spans = _current(folder).blocks.get(log.id, [])
    at = bisect_right(spans, block, key=lambda span: span.first)
    return spans[at - 1].assurance if at and block < spans[at - 1].end else log.assurance


def newest(folder: DataFolder, log: Log) -> Assurance:
    """What a host is shown as."""
    return at_block(folder, log, log.blocks - 1)


def lowest(folder: DataFolder, log: Log, blocks: Iterable[int]) -> Assurance:
    found = {at_block(folder, log, block) for block in blocks}
    return min(found, key=LEVELS.index, default=log.assurance)


def of_log(folder: DataFolder, log: Log) -> set[Assurance]:
    """Each level that any of its blocks has."""
    spans = _current(folder).blocks.get(log.id, [])
    edges = {0, *(edge for span in spans for edge in (span.first, span.end) if edge < log.blocks)}
    return {at_block(folder, log, edge) for edge in edges}


def of_whole_log(folder: DataFolder, log: Log) -> Assurance:
    return min(of_log(folder, log), key=LEVELS.index)


def _current(folder: DataFolder) -> _Levels:
    slot = folder.shared(_Kept).slot
    if not slot:
        with folder.reading() as connection:
            slot.append(_read(connection))
    return slot[0]


def _read(connection: sa.Connection) -> _Levels:
    blocks, records = defaultdict(list), defaultdict(list)
    columns = runs.c["log", "first_block", "first_record", "run_key", "assurance"]
    ends = (sa.func.coalesce(end, _ENDLESS) for end in runs.c["end_block", "end_record"])
    query = sa.select(*columns, *ends).where(runs.c.statement.is_not(None))
    rows = connection.execute(query.order_by(runs.c.log, runs.c.first_block))
    for log, first_block, first_record, run_key, assurance, end_block, end_record in rows:
        blocks[log].append(_Blocks(first_block, end_block, assurance))
        records[log].append(RunRecords(first_record, end_record, run_id(run_key), assurance))
    return _Levels(dict(blocks), {log: tuple(own) for log, own in records.items()})
