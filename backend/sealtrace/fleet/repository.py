"""Enrolment tokens, agents and challenges. Of secrets, only SHA-256 digests are stored."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from sealtrace.auth.repository import digest
from sealtrace.database.tables import metadata
from sealtrace.evidence.models import Log
from sealtrace.evidence.repository import logs
from sealtrace.fleet.schemas import Challenge, Revocation

#: For each host: this many of the timer's that passed, and as many of the others.
KEPT_CHALLENGES = 60

# Times are seconds since 1970.
tokens = sa.Table(
    "enrolment_tokens",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("digest", sa.LargeBinary, nullable=False, unique=True),
    sa.Column("note", sa.String, nullable=False),
    sa.Column("uses", sa.Integer, nullable=False),
    sa.Column("used", sa.Integer, nullable=False, default=0),
    sa.Column("created_at", sa.Integer, nullable=False),
    sa.Column("created_by", sa.String, nullable=False),
    sa.Column("expires_at", sa.Integer, nullable=False),
    sa.Column("revoked", sa.Boolean, nullable=False, default=False),
    sqlite_autoincrement=True,
)

agents = sa.Table(
    "agents",
    metadata,
    sa.Column("log", sa.String, sa.ForeignKey("logs.id"), primary_key=True),
    sa.Column("credential_digest", sa.LargeBinary, nullable=False, unique=True),
    sa.Column("token", sa.Integer, sa.ForeignKey("enrolment_tokens.number"), nullable=False),
    sa.Column("revocation", sa.JSON(none_as_null=True)),
    sa.Column("seen", sa.JSON(none_as_null=True)),
)

# Apart from `agents`, whose rows are rewritten every few seconds.
rules = sa.Table(
    "host_rules",
    metadata,
    sa.Column("log", sa.String, sa.ForeignKey("logs.id"), primary_key=True),
    sa.Column("lines", sa.JSON, nullable=False),
)

challenges = sa.Table(
    "challenges",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("log", sa.String, sa.ForeignKey("logs.id"), nullable=False),
    sa.Column("routine", sa.Boolean, nullable=False),
    sa.Column("challenge", sa.JSON, nullable=False),
)


@dataclass(frozen=True)
class Token:
    number: int
    digest: bytes
    note: str
    uses: int
    used: int
    created_at: int
    created_by: str
    expires_at: int
    revoked: bool


@dataclass(frozen=True)
class Agent:
    log: str
    credential_digest: bytes
    token: int
    revocation: Revocation | None = None
    #: `live.Seen`, as it was last saved.
    seen: dict[str, Any] | None = None


def add_token(connection: sa.Connection, secret: str, **row: object) -> Token:
    insert = tokens.insert().values(digest=digest(secret), **row)
    return Token(**connection.execute(insert.returning(tokens)).one()._asdict())


def find_token(connection: sa.Connection, **columns: object) -> Token | None:
    row = connection.execute(tokens.select().filter_by(**columns)).first()
    return Token(*row) if row else None


def list_tokens(connection: sa.Connection) -> list[Token]:
    query = tokens.select().order_by(tokens.c.number.desc())
    return [Token(*row) for row in connection.execute(query)]


def revoke_token(connection: sa.Connection, number: int) -> None:
    connection.execute(tokens.update().filter_by(number=number).values(revoked=True))


def add_agent(connection: sa.Connection, agent: Agent) -> None:
    """Spends one use of its token."""
    connection.execute(agents.insert().values(vars(agent)))
    connection.execute(tokens.update().filter_by(number=agent.token).values(used=tokens.c.used + 1))


def find_agent(connection: sa.Connection, credential_digest: bytes) -> Agent | None:
    row = connection.execute(agents.select().filter_by(credential_digest=credential_digest)).first()
    return Agent(*row) if row else None


def list_agents(connection: sa.Connection) -> list[Agent]:
    return [Agent(*row) for row in connection.execute(agents.select())]


def earlier_holders(connection: sa.Connection, log: Log) -> list[Log]:
    """Earlier enrolments under the same name that nobody has revoked or retired."""
    query = logs.select().join(agents).where(agents.c.revocation.is_(None))
    same_name = sa.func.lower(logs.c.host) == sa.func.lower(log.host)
    query = query.where(same_name, logs.c.number < log.number)
    return [Log(*row) for row in connection.execute(query.order_by(logs.c.number))]


def set_revocation(connection: sa.Connection, log: str, revocation: Revocation) -> None:
    connection.execute(agents.update().filter_by(log=log).values(revocation=revocation))


def set_seen(connection: sa.Connection, seen: dict[str, dict[str, Any]]) -> None:
    update = agents.update().where(agents.c.log == sa.bindparam("id"))
    connection.execute(update, [{"id": log, "seen": value} for log, value in seen.items()])


def set_rule_lines(connection: sa.Connection, log: str, lines: list[str]) -> None:
    connection.execute(rules.insert().prefix_with("OR REPLACE").values(log=log, lines=lines))


def rule_lines(connection: sa.Connection, log: str) -> list[str]:
    return connection.scalar(sa.select(rules.c.lines).filter_by(log=log)) or []


def add_challenge(connection: sa.Connection, challenge: Challenge) -> None:
    """The timer's passes do not push out a failure, or what a person asked for."""
    is_routine = challenge["status"] == "passed" and not challenge["on_demand"]
    alike = {"log": challenge["log"], "routine": is_routine}
    connection.execute(challenges.insert().values(**alike, challenge=challenge))
    newest = sa.select(challenges.c.number).filter_by(**alike).order_by(challenges.c.number.desc())
    surplus = challenges.c.number.in_(newest.offset(KEPT_CHALLENGES))
    connection.execute(challenges.delete().where(surplus))


def list_challenges(connection: sa.Connection, log: str) -> list[Challenge]:
    """Newest first."""
    query = sa.select(challenges.c.challenge).filter_by(log=log)
    return list(connection.scalars(query.order_by(challenges.c.number.desc())))


def revoked_from(connection: sa.Connection, log_id: str) -> int | None:
    """The first block that the log's key is not trusted for."""
    revocation = connection.scalar(sa.select(agents.c.revocation).filter_by(log=log_id))
    return revocation["from_block"] if revocation else None
