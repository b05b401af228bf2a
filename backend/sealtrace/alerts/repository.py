"""Alerts, their occurrences and their history. Times are seconds since 1970."""

from dataclasses import dataclass

import sqlalchemy as sa

from sealtrace.alerts.schemas import Action, AlertStatus, OccurrenceState
from sealtrace.database.tables import metadata
from sealtrace.evidence.schemas import VERDICTS, Finding, Verdict

#: Past this, an alert's history takes only what people do.
MAX_HISTORY = 200

alerts = sa.Table(
    "alerts",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("log", sa.String),
    sa.Column("host", sa.String),
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("verdict", sa.String, nullable=False),
    sa.Column("status", sa.String, nullable=False),
    sa.Column("finding", sa.JSON, nullable=False),
    sa.Column("occurred", sa.Integer, nullable=False),
    sa.Column("first_seen", sa.Float, nullable=False),
    sa.Column("last_seen", sa.Float, nullable=False),
    sa.Column("ended_at", sa.Float),
    sa.Column("acknowledged_at", sa.Float),
    sa.Column("acknowledged_by", sa.String),
    sa.Column("reason", sa.String),
    sqlite_autoincrement=True,
)

occurrences = sa.Table(
    "alert_occurrences",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("alert", sa.Integer, sa.ForeignKey("alerts.id"), nullable=False),
    sa.Column("log", sa.String),
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("key", sa.String, nullable=False),
    sa.Column("state", sa.String, nullable=False),
    sa.Column("folded", sa.Integer, nullable=False),
    sa.Column("seen_at", sa.Float, nullable=False),
    sa.Column("starts", sa.Float),
    sa.Column("ends", sa.Float),
    sa.Column("finding", sa.JSON, nullable=False),
    sa.Column("explanation", sa.String),
)

history = sa.Table(
    "alert_history",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("alert", sa.Integer, sa.ForeignKey("alerts.id"), nullable=False),
    sa.Column("at", sa.Float, nullable=False),
    sa.Column("action", sa.String, nullable=False),
    sa.Column("actor", sa.String),
    sa.Column("note", sa.String, nullable=False),
)


@dataclass(frozen=True)
class StoredAlert:
    id: int
    log: str | None
    host: str | None
    kind: str
    verdict: Verdict
    status: AlertStatus
    finding: Finding
    occurred: int
    first_seen: float
    last_seen: float
    ended_at: float | None
    acknowledged_at: float | None
    acknowledged_by: str | None
    reason: str | None


@dataclass(frozen=True)
class StoredOccurrence:
    id: int
    alert: int
    log: str | None
    kind: str
    key: str
    state: OccurrenceState
    #: How many findings a full alert's last row stands for; 0 in every other row.
    folded: int
    seen_at: float
    #: The finding's `after` and `before`.
    starts: float | None
    ends: float | None
    finding: Finding
    explanation: str | None


Condition = sa.ColumnElement[bool]


def select_alerts(
    connection: sa.Connection, *where: Condition, limit: int | None = None, offset: int = 0
) -> list[StoredAlert]:
    """Open ones first, then the worst, then the latest."""
    rank = sa.case({verdict: n for n, verdict in enumerate(VERDICTS)}, value=alerts.c.verdict)
    order = (alerts.c.status != "open", rank.desc(), alerts.c.last_seen.desc(), alerts.c.id.desc())
    query = alerts.select().where(*where).order_by(*order).limit(limit).offset(offset)
    return [StoredAlert(*row) for row in connection.execute(query)]


def get_alert(connection: sa.Connection, alert: int) -> StoredAlert:
    return StoredAlert(*connection.execute(alerts.select().where(alerts.c.id == alert)).one())


def select_occurrences(
    connection: sa.Connection, *where: Condition, limit: int | None = None, offset: int = 0
) -> list[StoredOccurrence]:
    """The latest first."""
    query = occurrences.select().where(*where).order_by(occurrences.c.id.desc())
    return [StoredOccurrence(*row) for row in connection.execute(query.limit(limit).offset(offset))]


def in_group(table: sa.Table, log: str | None, kind: str) -> Condition:
    return (table.c.log == log) & (table.c.kind == kind)


def count(connection: sa.Connection, table: sa.Table, *where: Condition) -> int:
    query = sa.select(sa.func.count()).select_from(table).where(*where)
    return connection.execute(query).scalar_one()


def insert(connection: sa.Connection, table: sa.Table, /, **values: object) -> int:
    number: int = connection.execute(table.insert().values(values).returning(table.c.id)).one().id
    return number


def update(connection: sa.Connection, table: sa.Table, row: int, /, **values: object) -> None:
    connection.execute(table.update().where(table.c.id == row).values(values))


def count_open(connection: sa.Connection) -> list[tuple[str | None, Verdict, int]]:
    """By log and verdict."""
    group = (alerts.c.verdict, alerts.c.log)
    query = sa.select(*group, sa.func.count()).where(alerts.c.status == "open").group_by(*group)
    return [(log, verdict, number) for verdict, log, number in connection.execute(query)]


def add_history(
    connection: sa.Connection,
    alert: int,
    at: float,
    action: Action,
    note: str,
    actor: str | None = None,
) -> None:
    if actor or count(connection, history, history.c.alert == alert) < MAX_HISTORY:
        insert(connection, history, alert=alert, at=at, action=action, note=note, actor=actor)
