"""`log.head` entries: how far each log had come. A log can then never be shorter."""

from sqlalchemy import Connection, select

from sealtrace.ledger import repository
from sealtrace.ledger.entries import Entry, decode
from sealtrace.ledger.service import newest_of

KIND = "log.head"


def recorded_head(connection: Connection, log_id: str) -> tuple[int, str] | None:
    """The newest entry's count of blocks, and id of the last one."""
    entry = newest_of(connection, KIND, log_id)
    match entry.details if entry else None:
        case {"blocks": int(blocks), "last_id": str(last_id)}:
            return blocks, last_id
    return None


def recorded_heads(connection: Connection) -> dict[str, tuple[int, str]]:
    """Also of logs that the rest of the database no longer knows."""
    log_ids = repository.distinct(connection, repository.entries.c.log)
    return {log_id: head for log_id in log_ids if (head := recorded_head(connection, log_id))}


def first_since(connection: Connection, log_id: str, time: int) -> Entry | None:
    """A log's first head that was recorded from `time` (in microseconds) on."""
    columns = repository.entries.c
    start = select(columns.number).where(columns.time >= time).order_by(columns.time).limit(1)
    where = columns.log == log_id, columns.kind == KIND, columns.number >= start.scalar_subquery()
    return next((decode(row.entry) for row in repository.rows(connection, *where, limit=1)), None)
