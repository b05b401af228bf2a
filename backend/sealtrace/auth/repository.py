"""Links, sessions and known browsers. Only the SHA-256 digests of their secrets are stored."""

import secrets
import time
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from typing import Literal

import sqlalchemy as sa

from sealtrace.database.tables import metadata
from sealtrace.folder import DataFolder

Kind = Literal["sign-in-link", "password-link", "session", "browser"]

# Times are seconds since 1970. Without a `user_id`, the row is the data folder's owner's.
credentials = sa.Table(
    "credentials",
    metadata,
    sa.Column("digest", sa.LargeBinary, primary_key=True),
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("user_id", sa.Integer),
    sa.Column("made_by", sa.Integer),
    sa.Column("used_at", sa.Integer, nullable=False),
    sa.Column("expires_at", sa.Integer, nullable=False),
)


@dataclass(frozen=True)
class Credential:
    digest: bytes
    kind: Kind
    user_id: int | None
    made_by: int | None
    used_at: int
    expires_at: int


def now() -> int:
    return int(time.time())


def new_secret() -> str:
    # Hex, because a secret that starts with a dash would read as a flag.
    return secrets.token_hex(32)


def digest(secret: str) -> bytes:
    # Secrets are 256 random bits, so a slow hash would add nothing.
    return sha256(secret.encode(errors="replace")).digest()


def add(
    connection: sa.Connection,
    kind: Kind,
    user_id: int | None,
    expires_at: int,
    made_by: int | None = None,
) -> str:
    """Returns the new secret."""
    secret = new_secret()
    row = Credential(digest(secret), kind, user_id, made_by, now(), expires_at)
    connection.execute(credentials.insert().values(vars(row)))
    return secret


def find(connection: sa.Connection, kind: Kind, secret: str) -> Credential | None:
    query = credentials.select().where(_live(kind), credentials.c.digest == digest(secret))
    row = connection.execute(query).first()
    return Credential(*row) if row else None


def of_kind(connection: sa.Connection, kind: Kind) -> list[Credential]:
    return [Credential(*row) for row in connection.execute(credentials.select().where(_live(kind)))]


def note_use(folder: DataFolder, table: sa.Table, secret: str) -> None:
    """A full disk must not shut out the people who come to mend it."""
    with suppress(sa.exc.OperationalError), folder.transaction() as connection:
        connection.execute(
            table.update().where(table.c.digest == digest(secret)).values(used_at=now())
        )


def remove(connection: sa.Connection, secret: str) -> None:
    connection.execute(credentials.delete().where(credentials.c.digest == digest(secret)))


def remove_all(connection: sa.Connection, user_id: int | None, *kinds: Kind) -> None:
    theirs = credentials.c.user_id.is_not_distinct_from(user_id)
    connection.execute(credentials.delete().where(theirs, credentials.c.kind.in_(kinds)))


def remove_made_by(connection: sa.Connection, user_id: int) -> None:
    connection.execute(credentials.delete().where(credentials.c.made_by == user_id))


def remove_expired(connection: sa.Connection) -> None:
    connection.execute(credentials.delete().where(credentials.c.expires_at <= now()))


def _live(kind: Kind) -> sa.ColumnElement[bool]:
    return (credentials.c.kind == kind) & (credentials.c.expires_at > now())
