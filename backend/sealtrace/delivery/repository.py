"""Channels. A removed one keeps its name, for the alerts that it carried, and loses its target."""

from dataclasses import dataclass, field

import sqlalchemy as sa

from sealtrace.database.tables import metadata
from sealtrace.delivery.schemas import LEVELS, ChannelKind, Level, Target

channels = sa.Table(
    "channels",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("name", sa.String, nullable=False),
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("minimum_verdict", sa.String, nullable=False),
    sa.Column("enabled", sa.Boolean, nullable=False),
    sa.Column("target", sa.JSON(none_as_null=True)),
    sqlite_autoincrement=True,
)


@dataclass(frozen=True)
class StoredChannel:
    id: int
    name: str
    kind: ChannelKind
    minimum_verdict: Level
    enabled: bool
    target: Target = field(repr=False)

    def wants(self, verdict: Level) -> bool:
        return self.enabled and LEVELS.index(verdict) >= LEVELS.index(self.minimum_verdict)


def list_channels(connection: sa.Connection) -> list[StoredChannel]:
    query = channels.select().where(channels.c.target.is_not(None)).order_by(channels.c.name)
    return [StoredChannel(*row) for row in connection.execute(query)]


def add_channel(connection: sa.Connection, name: str, minimum: Level, target: Target) -> None:
    row = {"name": name, "kind": target["kind"], "minimum_verdict": minimum, "target": target}
    connection.execute(channels.insert().values(**row, enabled=True))


def change_channel(connection: sa.Connection, channel: int, **values: object) -> None:
    connection.execute(channels.update().where(channels.c.id == channel).values(values))
