"""`log.head` entries: how far each log had come. A log can then never be shorter."""

from contextlib import suppress

from sqlalchemy import Connection

from sealtrace.evidence.models import Log
from sealtrace.ledger import repository
from sealtrace.ledger.service import newest_of, record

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


def has_grown(connection: Connection, log: Log) -> bool:
    """A head that went back is never recorded: that would make the rollback the new truth."""
    recorded = recorded_head(connection, log.id)
    # A damaged head is for `verify` to report.
    with suppress(ValueError, KeyError, TypeError, OverflowError):
        blocks, _, _ = log.blocks, log.records, log.last_id
        return blocks > (recorded[0] if recorded else 0)
    return False


def record_head(connection: Connection, log: Log) -> None:
    record(
        connection, KIND, log=log.id, blocks=log.blocks, records=log.records, last_id=log.last_id
    )
