"""Notes where runs begin and end as blocks are stored. Quotes only join a queue here."""

import time
from collections.abc import Iterator

from sqlalchemy import Connection

from sealtrace.assurance import levels, repository
from sealtrace.assurance.assessing import assess
from sealtrace.assurance.runs import Follows, Run
from sealtrace.evidence.lifecycle import Event, has
from sealtrace.evidence.models import BlockNote, Log
from sealtrace.folder import DataFolder

#: An agent seals one at a time.
MOST_QUOTES_A_BLOCK = 4
#: One byte more than the longest quote, so that a longer one is still refused.
KEPT_QUOTE_BYTES = (64 << 10) + 1

_STATEMENT, _QUOTE = 6, 17


def _newest_runs(_: DataFolder) -> dict[str, tuple[int, bytes | None]]:
    """Each log's newest first block and run key, so that an ordinary upload costs no query."""
    return {}


def take_note(folder: DataFolder, old: Log, blocks: list[BlockNote]) -> None:
    """Call it before the head moves on from `old`. Calling it twice does no harm."""
    if not blocks:
        return
    known = folder.shared(_newest_runs)
    if old.id not in known:
        with folder.reading() as connection:
            newest = repository.last_before(connection, old.id)
        known[old.id] = (newest.first_block, newest.run_key) if newest else (-1, None)
    first_block, run_key = known[old.id]
    # Then the head did not move after the last call.
    is_ahead = first_block >= old.blocks
    if not (is_ahead or any(_is_news(block, run_key) for block in blocks)):
        return
    # A commit that fails may be on disk all the same.
    forget(folder, old.id)
    try:
        with folder.transaction() as connection:
            if is_ahead:
                repository.rewind(connection, old.id, old.blocks)
            note(connection, old.id, (old.blocks, old.records), blocks)
    finally:
        levels.forget(folder)


def forget(folder: DataFolder, log: str) -> None:
    folder.shared(_newest_runs).pop(log, None)


def _is_news(block: BlockNote, run_key: bytes | None) -> bool:
    if block.run_key != run_key:
        return True
    return run_key is not None and (has(block, Event.CLEAN_STOP) or any(_marks(block, _QUOTE)))


def note(connection: Connection, log: str, end: tuple[int, int], blocks: list[BlockNote]) -> None:
    """`end` counts the blocks and records that were noted before these."""
    run = repository.last_before(connection, log)
    for block in blocks:
        before, end = end, (block.number + 1, block.first_record + block.records)
        if block.run_key != (run.run_key if run else None):
            run = _begin(connection, log, block, before)
        if not (run and run.run_key):
            continue
        if (said := run.said) and said.platform == "sgx":
            for quote in list(_marks(block, _QUOTE))[:MOST_QUOTES_A_BLOCK]:
                repository.offer(connection, run, block.number, quote[:KEPT_QUOTE_BYTES])
        if has(block, Event.CLEAN_STOP):
            own = repository.is_run(run.log, run.first_block)
            repository.make_due(connection, own, is_stopped=True, is_overdue=True)


def _begin(connection: Connection, log: str, block: BlockNote, end: tuple[int, int]) -> Run:
    """`end` is where the stored blocks before it end. Nobody knows who sealed those of a hole."""
    if last := repository.last_before(connection, log):
        repository.end(connection, last, *end, block.time_micros)
    statement = next(_marks(block, _STATEMENT), None)
    # A core makes its key anew at each start, so a second statement for one is no core's.
    if block.run_key and repository.has_key(connection, log, block.run_key):
        statement = None
    now = int(time.time())
    run = Run(
        log=log,
        first_block=block.number,
        first_record=block.first_record,
        run_key=block.run_key,
        statement=statement,
        follows=_follows(last, block, end[0]),
        seen_at=now,
        began_micros=block.time_micros,
        judgement=assess(statement, now),
    )
    repository.add(connection, run)
    return run


def _follows(last: Run | None, block: BlockNote, blocks_before: int) -> Follows:
    if block.number != blocks_before:
        return "hole"
    if last and last.is_stopped:
        return "clean-stop"
    return "recovery" if has(block, Event.RECOVERY) else "other"


def _marks(block: BlockNote, kind: int) -> Iterator[bytes]:
    return (mark for own, mark in block.marks if own == kind)
