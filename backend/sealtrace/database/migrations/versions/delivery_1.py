"""Channels and their outbox."""

import sqlalchemy as sa
from alembic import op

revision = "delivery_1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "channels",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("minimum_verdict", sa.String, nullable=False),
        sa.Column("enabled", sa.Boolean, nullable=False),
        sa.Column("target", sa.JSON(none_as_null=True)),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "outbox",
        sa.Column("subject", sa.String, primary_key=True),
        sa.Column("channel", sa.Integer, primary_key=True),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("due_at", sa.Float, index=True),
        sa.Column("sent", sa.Integer, nullable=False),
        sa.Column("sent_at", sa.Float),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("error", sa.String),
        sa.Column("notice", sa.JSON, nullable=False),
    )
    op.create_index("outbox_by_channel", "outbox", ["channel", "sent_at"])
