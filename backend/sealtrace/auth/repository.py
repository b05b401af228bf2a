"""Sign-in codes and sessions. Only their SHA-256 digests are stored."""

from hashlib import sha256
from typing import Literal

import sqlalchemy as sa

from sealtrace.database.tables import metadata

Kind = Literal["code", "session"]

credentials = sa.Table(
    "credentials",
    metadata,
    sa.Column("digest", sa.LargeBinary, primary_key=True),
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("expires_at", sa.Integer, nullable=False),  # seconds since 1970
)


def add(connection: sa.Connection, kind: Kind, secret: str, expires_at: int) -> None:
    row = {"digest": _digest(secret), "kind": kind, "expires_at": expires_at}
    connection.execute(credentials.insert().values(row))


def is_valid(connection: sa.Connection, kind: Kind, secret: str, now: int) -> bool:
    query = credentials.select().where(_live(kind, now), credentials.c.digest == _digest(secret))
    return connection.execute(query).first() is not None


def has_any(connection: sa.Connection, kind: Kind, now: int) -> bool:
    return connection.execute(credentials.select().where(_live(kind, now))).first() is not None


def remove(connection: sa.Connection, secret: str) -> None:
    connection.execute(credentials.delete().where(credentials.c.digest == _digest(secret)))


def remove_expired(connection: sa.Connection, now: int) -> None:
    connection.execute(credentials.delete().where(credentials.c.expires_at <= now))


def _live(kind: Kind, now: int) -> sa.ColumnElement[bool]:
    return (credentials.c.kind == kind) & (credentials.c.expires_at > now)


def _digest(secret: str) -> bytes:
    # Secrets are 256 random bits, so a slow hash would add nothing.
    return sha256(secret.encode(errors="replace")).digest()
