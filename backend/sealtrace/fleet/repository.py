"""Enrolment tokens and agents. Of their secrets, only SHA-256 digests are stored."""

from dataclasses import dataclass
from hashlib import sha256

import sqlalchemy as sa

from sealtrace.database.tables import metadata
from sealtrace.evidence.repository import logs

# Times are seconds since 1970.
tokens = sa.Table(
    "enrolment_tokens",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("digest", sa.LargeBinary, nullable=False, unique=True),
    sa.Column("uses", sa.Integer, nullable=False),
    sa.Column("used", sa.Integer, nullable=False),
    sa.Column("created_at", sa.Integer, nullable=False),
    sa.Column("expires_at", sa.Integer, nullable=False),
    sqlite_autoincrement=True,
)

agents = sa.Table(
    "agents",
    metadata,
    sa.Column("log", sa.String, sa.ForeignKey("logs.id"), primary_key=True),
    sa.Column("credential_digest", sa.LargeBinary, nullable=False, unique=True),
    sa.Column("token", sa.Integer, sa.ForeignKey("enrolment_tokens.number"), nullable=False),
    sa.Column("last_contact", sa.Integer),
    sa.Column("conflict_at", sa.Integer),
    sa.Column("missing_from", sa.Integer),
)


@dataclass(frozen=True)
class Token:
    number: int
    digest: bytes
    uses: int
    used: int
    created_at: int
    expires_at: int


@dataclass(frozen=True)
class Agent:
    log: str
    credential_digest: bytes
    token: int
    last_contact: int | None
    #: The first block that the log's own key was seen to sign twice.
    conflict_at: int | None
    #: The block that the server needs next, while the agent says that it no longer has it.
    missing_from: int | None


def digest(secret: str) -> bytes:
    # Secrets are 256 random bits, so a slow hash would add nothing.
    return sha256(secret.encode(errors="replace")).digest()


def add_token(connection: sa.Connection, secret: str, uses: int, now: int, expires_at: int) -> None:
    row = {"digest": digest(secret), "uses": uses, "used": 0}
    connection.execute(tokens.insert().values(**row, created_at=now, expires_at=expires_at))


def find_token(connection: sa.Connection, token_digest: bytes) -> Token | None:
    row = connection.execute(tokens.select().where(tokens.c.digest == token_digest)).first()
    return Token(*row) if row else None


def add_agent(connection: sa.Connection, log: str, credential_digest: bytes, token: Token) -> None:
    """Spends one use of `token`."""
    row = {"log": log, "credential_digest": credential_digest, "token": token.number}
    connection.execute(agents.insert().values(row))
    spend = tokens.update().where(tokens.c.number == token.number)
    connection.execute(spend.values(used=tokens.c.used + 1))


def find_agent(connection: sa.Connection, credential_digest: bytes) -> Agent | None:
    query = agents.select().where(agents.c.credential_digest == credential_digest)
    row = connection.execute(query).first()
    return Agent(*row) if row else None


def list_agents(connection: sa.Connection) -> list[Agent]:
    return [Agent(*row) for row in connection.execute(agents.select())]


def count_earlier_enrolments(connection: sa.Connection, host: str, log_number: int) -> int:
    earlier = (logs.c.origin == "agent") & (logs.c.host == host) & (logs.c.number < log_number)
    return connection.execute(sa.select(sa.func.count()).where(earlier)).scalar_one()


def note_contact(connection: sa.Connection, log: str, now: int, missing_from: int | None) -> None:
    connection.execute(_update(log).values(last_contact=now, missing_from=missing_from))


def note_conflict(connection: sa.Connection, log: str, block: int) -> None:
    first = sa.func.coalesce(agents.c.conflict_at, block)
    connection.execute(_update(log).values(conflict_at=first))


def _update(log: str) -> sa.Update:
    return agents.update().where(agents.c.log == log)
