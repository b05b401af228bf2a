from dataclasses import dataclass

import sqlalchemy as sa

from sealtrace.database.tables import metadata
from sealtrace.roles import Role

users = sa.Table(
    "users",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("name", sa.String, nullable=False),
    sa.Column("role", sa.String),
    sa.Column("disabled", sa.Boolean, nullable=False, default=False),
    sa.Column("password_hash", sa.String),  # in the PHC format, which names its parameters
    sa.Column("issuer", sa.String),
    sa.Column("subject", sa.String),
    sa.Column("groups", sa.JSON),
    sa.Column("created_at", sa.Integer, nullable=False),
    sa.Column("signed_in_at", sa.Integer),
)


@dataclass(frozen=True)
class Account:
    id: int
    name: str
    #: Only a provider's person can lack one.
    role: Role | None
    disabled: bool
    password_hash: str | None
    issuer: str | None
    subject: str | None
    #: Those of the person's groups that gave a role when they last signed in.
    groups: list[str] | None
    created_at: int
    signed_in_at: int | None

    @property
    def can_sign_in(self) -> bool:
        return bool(not self.disabled and self.role and (self.password_hash or self.issuer))


def add(connection: sa.Connection, **values: object) -> Account:
    added = connection.execute(users.insert().values(values).returning(users.c.id))
    return by_id(connection, added.scalar_one())


def update(connection: sa.Connection, user_id: int, **values: object) -> None:
    connection.execute(users.update().where(users.c.id == user_id).values(values))


def by_id(connection: sa.Connection, user_id: int) -> Account:
    return Account(*connection.execute(users.select().where(users.c.id == user_id)).one())


def by_name(connection: sa.Connection, name: str) -> Account | None:
    return _first(connection, users.c.name == name)


def by_subject(connection: sa.Connection, issuer: str, subject: str) -> Account | None:
    return _first(connection, (users.c.issuer == issuer) & (users.c.subject == subject))


def every(connection: sa.Connection) -> list[Account]:
    return [Account(*row) for row in connection.execute(users.select().order_by(users.c.name))]


def any_password(connection: sa.Connection) -> bool:
    return _first(connection, users.c.password_hash.is_not(None)) is not None


def _first(connection: sa.Connection, condition: sa.ColumnElement[bool]) -> Account | None:
    row = connection.execute(users.select().where(condition).limit(1)).first()
    return Account(*row) if row else None
