"""Reduction's tables. Our own times are in seconds since 1970, and events' in milliseconds."""

import sqlalchemy as sa

from sealtrace.database.tables import metadata
from sealtrace.reduction.schemas import Reason

sets = sa.Table(
    "template_sets",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("name", sa.String, nullable=False),
    sa.Column("sha256", sa.String, nullable=False),
    sa.Column("history", sa.JSON(none_as_null=True)),
    sa.Column("parent", sa.Integer),
    sa.Column("created_at", sa.Float, nullable=False),
    sa.Column("created_by", sa.String, nullable=False),
    sa.Column("reviewed_at", sa.Float),
    sa.Column("reviewed_by", sa.String),
    sa.Column("learning", sa.JSON(none_as_null=True)),
    sa.Column("text", sa.String, nullable=False),
    sqlite_autoincrement=True,
)

members = sa.Table(
    "set_templates",
    metadata,
    sa.Column("set_id", sa.Integer, sa.ForeignKey("template_sets.id"), primary_key=True),
    sa.Column("template", sa.String, primary_key=True),
    sa.Column("program", sa.String, nullable=False),
    sa.Column("probability", sa.Float),
    sa.Column("bytes", sa.Float),
)

# The latest for each log. Without a set, it is a withdrawal.
offers = sa.Table(
    "template_offers",
    metadata,
    sa.Column("log", sa.String, primary_key=True),
    sa.Column("id", sa.String, nullable=False),
    sa.Column("set_id", sa.Integer, sa.ForeignKey("template_sets.id")),
    sa.Column("merge", sa.Boolean, nullable=False),
    sa.Column("at", sa.Float, nullable=False),
    sa.Column("by", sa.String, nullable=False),
)

acts = sa.Table(
    "template_acts",
    metadata,
    sa.Column("log", sa.String, primary_key=True),
    sa.Column("block", sa.Integer, primary_key=True),
    sa.Column("place", sa.Integer, primary_key=True),
    sa.Column("act", sa.JSON, nullable=False),
)

# An example is a log's number, a record, a time and an event's id.
groups = sa.Table(
    "deviation_groups",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("host", sa.String, primary_key=True),
    sa.Column("template", sa.String, nullable=False),
    sa.Column("program", sa.String),
    sa.Column("reason", sa.String, nullable=False),
    sa.Column("summary", sa.String, nullable=False),
    sa.Column("count", sa.Integer, nullable=False),
    sa.Column("first", sa.Integer, nullable=False),
    sa.Column("last", sa.Integer, nullable=False),
    sa.Column("examples", sa.JSON, nullable=False),
)

# The last record of each log that is in a group, and the last that had its chance of an alert.
# Records keep their numbers in a new index. After a pruning, only `grouped` starts again.
marks = sa.Table(
    "deviation_marks",
    metadata,
    sa.Column("log", sa.Integer, primary_key=True),
    sa.Column("grouped", sa.Integer, nullable=False),
    sa.Column("judged", sa.Integer, nullable=False),
    sa.Column("prunings", sa.Integer, nullable=False),
)

watches = sa.Table(
    "deviation_watches",
    metadata,
    sa.Column("scope", sa.String, primary_key=True),
    sa.Column("subject", sa.String, primary_key=True),
    sa.Column("reasons", sa.JSON, nullable=False),
)

alerts = sa.Table(
    "deviation_alerts",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("host", sa.String, nullable=False),
    sa.Column("group_id", sa.String, nullable=False),
    sa.Column("reason", sa.String, nullable=False),
    sa.Column("message", sa.String, nullable=False),
    sa.Column("count", sa.Integer, nullable=False),
    sa.Column("first_seen", sa.Float, nullable=False),
    sa.Column("last_seen", sa.Float, nullable=False),
    sa.Column("acknowledged_at", sa.Float),
    sa.Column("acknowledged_by", sa.String),
    sa.Column("note", sa.String),
    sqlite_autoincrement=True,
)

MAX_ID = 2**63 - 1


def replace(connection: sa.Connection, table: sa.Table, /, **row: object) -> None:
    connection.execute(table.insert().prefix_with("OR REPLACE").values(row))


def watched(connection: sa.Connection, scope: str) -> dict[str, list[Reason]]:
    """The reasons that raise an alert, by a host's name or a set's id."""
    rows = connection.execute(watches.select().filter_by(scope=scope))
    return {row.subject: row.reasons for row in rows}


def set_text(connection: sa.Connection, set_id: int) -> str:
    return str(connection.execute(sa.select(sets.c.text).filter_by(id=set_id)).scalar_one())
