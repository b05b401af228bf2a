"""The settings that were changed, each as JSON."""

import json

import sqlalchemy as sa
from sqlalchemy.dialects.sqlite import insert

from sealtrace.database.tables import metadata
from sealtrace.settings.schemas import Value

settings = sa.Table(
    "settings",
    metadata,
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("value", sa.String, nullable=False),
)


def stored(connection: sa.Connection) -> dict[str, str]:
    return {row.name: row.value for row in connection.execute(settings.select())}


def store(connection: sa.Connection, name: str, value: Value) -> None:
    row = {"name": name, "value": json.dumps(value)}
    connection.execute(insert(settings).values(row).on_conflict_do_update(["name"], set_=row))
