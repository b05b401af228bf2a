"""Each log's head. It is kept apart from the segments, so that a log which was cut short shows."""

import time

import sqlalchemy as sa

from sealtrace.database.tables import metadata
from sealtrace.evidence.models import Assurance, Log, Origin

logs = sa.Table(
    "logs",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("id", sa.String, nullable=False, unique=True),
    sa.Column("origin", sa.String, nullable=False),
    sa.Column("host", sa.String),
    sa.Column("assurance", sa.String, nullable=False),
    sa.Column("created_at", sa.Integer, nullable=False),  # seconds since 1970
    sa.Column("head", sa.String, nullable=False),
    sqlite_autoincrement=True,
)

_ASSURANCE: dict[Origin, Assurance] = {"import": "server", "agent": "software"}


def add(connection: sa.Connection, log_id: str, origin: Origin, host: str | None, head: str) -> Log:
    insert = logs.insert().values(
        id=log_id,
        origin=origin,
        host=host,
        assurance=_ASSURANCE[origin],
        created_at=int(time.time()),
        head=head,
    )
    return Log(**connection.execute(insert.returning(logs)).one()._asdict())


def find(connection: sa.Connection, log_id: str) -> Log | None:
    row = connection.execute(logs.select().where(logs.c.id == log_id)).first()
    return Log(*row) if row else None


def list_all(connection: sa.Connection) -> list[Log]:
    return [Log(*row) for row in connection.execute(logs.select().order_by(logs.c.number))]


def set_head(connection: sa.Connection, log_id: str, head: str) -> None:
    connection.execute(logs.update().where(logs.c.id == log_id).values(head=head))
