"""The provider's row. There is one at most."""

from collections.abc import Collection
from dataclasses import dataclass, field

import sqlalchemy as sa

from sealtrace.auth.oidc.schemas import RoleGroups
from sealtrace.database.tables import metadata
from sealtrace.roles import ROLES, Role

oidc_provider = sa.Table(
    "oidc_provider",
    metadata,
    sa.Column("issuer", sa.String, primary_key=True),
    sa.Column("client_id", sa.String, nullable=False),
    sa.Column("client_secret", sa.String),
    sa.Column("label", sa.String, nullable=False),
    sa.Column("scopes", sa.String, nullable=False),
    sa.Column("groups_claim", sa.String, nullable=False),
    sa.Column("groups", sa.JSON, nullable=False),
)


@dataclass(frozen=True)
class Provider:
    issuer: str
    client_id: str
    client_secret: str | None = field(repr=False)
    label: str
    scopes: str
    groups_claim: str
    groups: RoleGroups

    @property
    def named_groups(self) -> list[str]:
        return [group for role in ROLES for group in self.groups[role]]

    def role_of(self, groups: Collection[str]) -> Role | None:
        return next((role for role in ROLES if set(self.groups[role]) & set(groups)), None)


def get(connection: sa.Connection) -> Provider | None:
    row = connection.execute(oidc_provider.select()).first()
    return Provider(*row) if row else None


def put(connection: sa.Connection, provider: Provider | None) -> None:
    connection.execute(oidc_provider.delete())
    if provider:
        connection.execute(oidc_provider.insert().values(vars(provider)))
