"""Queues anchors in the transaction that commits their blocks: no crash can part the two."""

from sqlalchemy import Connection

from sealtrace import _engine
from sealtrace.anchors import repository
from sealtrace.anchors.repository import Queued
from sealtrace.evidence.lifecycle import Event, has
from sealtrace.evidence.models import BlockNote

ANCHOR = 19
#: An agent seals one. Ignoring more can only make its log look worse.
MOST_A_BLOCK = 2


def queue(connection: Connection, log_id: str, blocks: list[BlockNote]) -> None:
    rows = [
        Queued(log_id, block.number, place, block.run_id, block.time_micros, record)
        for block in blocks
        for place, record in enumerate(_of_interest(block))
    ]
    if rows:
        repository.enqueue(connection, rows)


def _of_interest(block: BlockNote) -> list[bytes | None]:
    # One byte too many is enough to refuse a long record.
    records = [mark[: _engine.MAX_ANCHOR_BYTES + 1] for kind, mark in block.marks if kind == ANCHOR]
    return [*records[:MOST_A_BLOCK], *([None] if has(block, Event.CLEAN_STOP) else [])]
