"""What is stored. Our own times are in seconds since 1970, and a host's in microseconds."""

import sqlalchemy as sa

from sealtrace.database.tables import metadata
from sealtrace.evidence.lifecycle import Event, has
from sealtrace.evidence.models import BlockNote

ROOT = 0
MAX_UID = 2**32 - 1

_MONITOR = 20

# Blocks that bear on monitors, and that have not been read yet.
queue = sa.Table(
    "monitor_queue",
    metadata,
    sa.Column("log", sa.String, primary_key=True),
    sa.Column("block", sa.Integer, primary_key=True),
)

# `hits` are as the host last counted them; `sealed_hits` are those that came here.
monitors = sa.Table(
    "monitors",
    metadata,
    sa.Column("log", sa.String, primary_key=True),
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("name", sa.String, nullable=False),
    sa.Column("owner", sa.Integer, nullable=False),
    sa.Column("owner_name", sa.String),
    sa.Column("alert", sa.Boolean, nullable=False),
    sa.Column("seal", sa.Boolean, nullable=False),
    sa.Column("enabled", sa.Boolean, nullable=False),
    sa.Column("pid", sa.Integer),
    sa.Column("executable", sa.String),
    sa.Column("processes", sa.String),
    sa.Column("watches", sa.JSON, nullable=False),
    sa.Column("started", sa.Integer),
    sa.Column("ended", sa.Integer),
    sa.Column("reason", sa.String),
    sa.Column("hits", sa.Integer, nullable=False),
    sa.Column("dropped", sa.Integer, nullable=False),
    sa.Column("unsealed", sa.Integer, nullable=False),
    sa.Column("sealed_hits", sa.Integer, nullable=False),
    sa.Column("last_hit", sa.Integer),
    sa.Column("last_block", sa.Integer, nullable=False),
)

# How many of a log's monitors the table above lacks.
unlisted = sa.Table(
    "monitors_unlisted",
    metadata,
    sa.Column("log", sa.String, primary_key=True),
    sa.Column("monitors", sa.Integer, nullable=False),
)

# `owner` is null where an alert is of several users, and `name` unless it is of one of root's.
alerts = sa.Table(
    "monitor_alerts",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("log", sa.String, nullable=False, index=True),
    sa.Column("host", sa.String, nullable=False),
    sa.Column("owner", sa.Integer),
    sa.Column("owner_name", sa.String),
    sa.Column("name", sa.String),
    sa.Column("message", sa.String, nullable=False),
    sa.Column("first_record", sa.Integer, nullable=False),
    sa.Column("last_record", sa.Integer, nullable=False),
    sa.Column("count", sa.Integer, nullable=False),
    sa.Column("first_seen", sa.Float, nullable=False),
    sa.Column("last_seen", sa.Float, nullable=False),
    sa.Column("acknowledged_at", sa.Float, index=True),
    sa.Column("acknowledged_by", sa.String),
    sa.Column("note", sa.String),
    sqlite_autoincrement=True,
)

# A null `host` is every host, and a null `owner` every user but root.
mutes = sa.Table(
    "monitor_mutes",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("host", sa.String),
    sa.Column("owner", sa.Integer),
    sa.Column("reason", sa.String, nullable=False),
    sa.Column("created_at", sa.Float, nullable=False),
    sa.Column("created_by", sa.String, nullable=False),
    sqlite_autoincrement=True,
)

HAS_ENDED = monitors.c.ended.is_not(None)


def enqueue(connection: sa.Connection, log_id: str, blocks: list[BlockNote]) -> None:
    """In the transaction that commits the blocks, so that each is read exactly once."""
    rows = [{"log": log_id, "block": block.number} for block in blocks if _is_of_interest(block)]
    if rows:
        connection.execute(queue.insert().prefix_with("OR IGNORE"), rows)


def _is_of_interest(block: BlockNote) -> bool:
    """An agent that starts without having stopped never sealed its monitors' ends."""
    return any(kind == _MONITOR for kind, _ in block.marks) or has(block, Event.RECOVERY)


def forget_pruned(connection: sa.Connection, log_id: str, first: int, last: int) -> None:
    """The rows quote the evidence. One that is still running is specified again each day."""
    is_pruned = monitors.c.last_block.between(first, last)
    connection.execute(monitors.delete().filter_by(log=log_id).where(HAS_ENDED, is_pruned))
