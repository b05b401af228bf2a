"""Logs and their heads."""

import sqlalchemy as sa
from alembic import op

revision = "evidence_1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "logs",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("id", sa.String, nullable=False, unique=True),
        sa.Column("origin", sa.String, nullable=False),
        sa.Column("host", sa.String),
        sa.Column("assurance", sa.String, nullable=False),
        sa.Column("created_at", sa.Integer, nullable=False),
        sa.Column("head", sa.String, nullable=False),
        sqlite_autoincrement=True,
    )
