"""Notes the runs in a hole that `recover` has filled, between those that are known already."""

from sqlalchemy import Connection

from sealtrace import _engine
from sealtrace.assurance import intake, levels, repository
from sealtrace.assurance.repository import runs
from sealtrace.assurance.runs import Run
from sealtrace.evidence.models import BlockNote, Log
from sealtrace.folder import DataFolder

#: A run whose statement was in the hole had its quotes passed over. They are sought this far.
MOST_BLOCKS_AFTER = 1024


def take_note(folder: DataFolder, log: Log, hole: range) -> None:
    """Call it while `writing` the log."""
    with folder.reading() as connection:
        later = _runs_from(connection, log, hole.stop)
        tail = repository.last_before(connection, log.id, hole.stop + 1)
    # Unless a statement follows the hole, the blocks after it may be of a run that began within.
    end = hole.stop
    if not (tail and tail.first_block == hole.stop and tail.statement):
        known = next((it.first_block for it in later if it.first_block > hole.stop), log.blocks)
        end = min(hole.stop + MOST_BLOCKS_AFTER, known, (tail and tail.end_block) or known)
        # If only the hole's start was filled, `tail` may be a run that ended before it.
        end = max(end, hole.stop)
    notes = _engine.stored_notes(folder.evidence_path, log.id, log.head, hole.start, end)
    # Only the start of the hole was filled.
    if 0 < len(notes) <= len(hole):
        end = hole.start + len(notes)
    if len(notes) != end - hole.start:
        return
    try:
        with folder.transaction() as connection:
            blocks = [BlockNote(*note) for note in notes]
            _splice(connection, log, blocks, tail if end > hole.stop else None)
    finally:
        intake.forget(folder, log.id)
        levels.forget(folder)


def _runs_from(connection: Connection, log: Log, block: int) -> list[Run]:
    return list(repository.select(connection, runs.c.log == log.id, runs.c.first_block >= block))


def _splice(connection: Connection, log: Log, blocks: list[BlockNote], tail: Run | None) -> None:
    """`tail` is the run that the last of `blocks` was taken for, if that lies past the hole."""
    first, kept = blocks[0], _runs_from(connection, log, blocks[-1].number + 1)
    connection.execute(
        runs.delete().where(runs.c.log == log.id, runs.c.first_block >= first.number)
    )
    intake.note(connection, log.id, (first.number, first.first_record), blocks)
    if newest := repository.last_before(connection, log.id):
        own = repository.is_run(log.id, newest.first_block)
        if tail:
            names = "end_block", "end_record", "ended_micros", "is_stopped", "is_overdue"
            repository.make_due(connection, own, **{name: getattr(tail, name) for name in names})
        elif kept and (newest.end_block or 0) <= (last := blocks[-1]).number:
            end = last.number + 1, last.first_record + last.records
            repository.end(connection, newest, *end, kept[0].began_micros)
    for run in kept:
        repository.add(connection, run)
    # What came before the first of them is known now.
    repository.make_due(connection, runs.c.log == log.id, runs.c.first_block >= first.number)
