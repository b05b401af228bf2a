"""Imports that were sealed but never reported, because their process was stopped in between."""

import sqlalchemy as sa

from sealtrace.database.tables import metadata

unreported_imports = sa.Table(
    "unreported_imports",
    metadata,
    sa.Column("log_id", sa.String, primary_key=True),
    sa.Column("manifest_sha256", sa.LargeBinary, nullable=False),
)


def add_unreported(connection: sa.Connection, log_id: str, manifest_sha256: bytes) -> None:
    connection.execute(
        unreported_imports.insert().values(log_id=log_id, manifest_sha256=manifest_sha256)
    )


def find_unreported(connection: sa.Connection, manifest_sha256: bytes) -> str | None:
    table = unreported_imports
    found: str | None = connection.scalar(
        sa.select(table.c.log_id).where(table.c.manifest_sha256 == manifest_sha256)
    )
    return found


def mark_reported(connection: sa.Connection, log_id: str) -> None:
    connection.execute(unreported_imports.delete().where(unreported_imports.c.log_id == log_id))
