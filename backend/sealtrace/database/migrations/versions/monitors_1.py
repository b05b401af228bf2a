"""Hosts' monitors, the alerts on their hits, and the users who are muted."""

import sqlalchemy as sa
from alembic import op

revision = "monitors_1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "monitor_queue",
        sa.Column("log", sa.String, primary_key=True),
        sa.Column("block", sa.Integer, primary_key=True),
    )
    op.create_table(
        "monitors",
        sa.Column("log", sa.String, primary_key=True),
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("owner", sa.Integer, nullable=False),
        sa.Column("owner_name", sa.String),
        sa.Column("alert", sa.Boolean, nullable=False),
        sa.Column("seal", sa.Boolean, nullable=False),
        sa.Column("enabled", sa.Boolean, nullable=False),
        sa.Column("pid", sa.Integer),
        sa.Column("executable", sa.String),
        sa.Column("processes", sa.String),
        sa.Column("watches", sa.JSON, nullable=False),
        sa.Column("started", sa.Integer),
        sa.Column("ended", sa.Integer),
        sa.Column("reason", sa.String),
        sa.Column("hits", sa.Integer, nullable=False),
        sa.Column("dropped", sa.Integer, nullable=False),
        sa.Column("unsealed", sa.Integer, nullable=False),
        sa.Column("sealed_hits", sa.Integer, nullable=False),
        sa.Column("last_hit", sa.Integer),
        sa.Column("last_block", sa.Integer, nullable=False),
    )
    op.create_table(
        "monitors_unlisted",
        sa.Column("log", sa.String, primary_key=True),
        sa.Column("monitors", sa.Integer, nullable=False),
    )
    op.create_table(
        "monitor_alerts",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("log", sa.String, nullable=False, index=True),
        sa.Column("host", sa.String, nullable=False),
        sa.Column("owner", sa.Integer),
        sa.Column("owner_name", sa.String),
        sa.Column("name", sa.String),
        sa.Column("message", sa.String, nullable=False),
        sa.Column("first_record", sa.Integer, nullable=False),
        sa.Column("last_record", sa.Integer, nullable=False),
        sa.Column("count", sa.Integer, nullable=False),
        sa.Column("first_seen", sa.Float, nullable=False),
        sa.Column("last_seen", sa.Float, nullable=False),
        sa.Column("acknowledged_at", sa.Float, index=True),
        sa.Column("acknowledged_by", sa.String),
        sa.Column("note", sa.String),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "monitor_mutes",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("host", sa.String),
        sa.Column("owner", sa.Integer),
        sa.Column("reason", sa.String, nullable=False),
        sa.Column("created_at", sa.Float, nullable=False),
        sa.Column("created_by", sa.String, nullable=False),
        sqlite_autoincrement=True,
    )
