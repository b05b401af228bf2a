from dataclasses import dataclass

import sqlalchemy as sa

from sealtrace.auth.users.repository import users
from sealtrace.database.tables import metadata
from sealtrace.roles import Role

api_tokens = sa.Table(
    "api_tokens",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("digest", sa.LargeBinary, nullable=False),
    sa.Column("name", sa.String, nullable=False),
    sa.Column("user_id", sa.Integer),  # null: the data folder's owner
    sa.Column("role", sa.String, nullable=False),
    sa.Column("created_at", sa.Integer, nullable=False),
    sa.Column("expires_at", sa.Integer, nullable=False),
    sa.Column("used_at", sa.Integer),
    sa.Column("revoked_at", sa.Integer),
)


@dataclass(frozen=True)
class Token:
    id: str
    digest: bytes
    name: str
    user_id: int | None
    role: Role
    created_at: int
    expires_at: int
    used_at: int | None
    revoked_at: int | None
    user: str


def add(connection: sa.Connection, **values: object) -> None:
    connection.execute(api_tokens.insert().values(values))


def revoke(connection: sa.Connection, token_id: str, now: int) -> None:
    connection.execute(
        api_tokens.update().where(api_tokens.c.id == token_id).values(revoked_at=now)
    )


def find(connection: sa.Connection, **equal: object) -> list[Token]:
    """The tokens whose columns have these values, newest first."""
    query = (
        sa.select(api_tokens, sa.func.coalesce(users.c.name, "owner"))
        .outerjoin(users, users.c.id == api_tokens.c.user_id)
        .where(*(api_tokens.c[column] == value for column, value in equal.items()))
        .order_by(api_tokens.c.created_at.desc(), api_tokens.c.name)
    )
    return [Token(*row) for row in connection.execute(query)]
