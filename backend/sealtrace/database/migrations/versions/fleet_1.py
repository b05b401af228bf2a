"""Enrolment tokens, agents, and what the server has seen of them."""

import sqlalchemy as sa
from alembic import op

revision = "fleet_1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "enrolment_tokens",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("digest", sa.LargeBinary, nullable=False, unique=True),
        sa.Column("note", sa.String, nullable=False),
        sa.Column("uses", sa.Integer, nullable=False),
        sa.Column("used", sa.Integer, nullable=False),
        sa.Column("created_at", sa.Integer, nullable=False),
        sa.Column("created_by", sa.String, nullable=False),
        sa.Column("expires_at", sa.Integer, nullable=False),
        sa.Column("revoked", sa.Boolean, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "agents",
        sa.Column("log", sa.String, sa.ForeignKey("logs.id"), primary_key=True),
        sa.Column("credential_digest", sa.LargeBinary, nullable=False, unique=True),
        sa.Column("token", sa.Integer, sa.ForeignKey("enrolment_tokens.number"), nullable=False),
        sa.Column("revocation", sa.JSON),
        sa.Column("seen", sa.JSON),
    )
    op.create_table(
        "host_rules",
        sa.Column("log", sa.String, sa.ForeignKey("logs.id"), primary_key=True),
        sa.Column("lines", sa.JSON, nullable=False),
    )
    op.create_table(
        "challenges",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("log", sa.String, sa.ForeignKey("logs.id"), nullable=False),
        sa.Column("routine", sa.Boolean, nullable=False),
        sa.Column("challenge", sa.JSON, nullable=False),
    )
    op.create_index("challenges_by_log", "challenges", ["log", "routine"])
    op.create_table(
        "host_incidents",
        sa.Column("log", sa.String, sa.ForeignKey("logs.id"), primary_key=True),
        sa.Column("kind", sa.String, primary_key=True),
        sa.Column("block", sa.Integer, primary_key=True),
        sa.Column("finding", sa.JSON, nullable=False),
    )
    op.create_table(
        "host_runs",
        sa.Column("log", sa.Integer, nullable=False),
        sa.Column("state", sa.String, nullable=False),
        sa.Column("start", sa.Float, nullable=False),
        sa.Column("end", sa.Float, nullable=False),
        sa.Column("first", sa.Integer, nullable=False),
        sa.Column("last", sa.Integer, nullable=False),
    )
    op.create_index("host_runs_by_end", "host_runs", ["end"])
    op.create_table(
        "block_times",
        sa.Column("log", sa.Integer, primary_key=True),
        sa.Column("block", sa.Integer, primary_key=True),
        sa.Column("time", sa.Float, nullable=False),
        sqlite_with_rowid=False,
    )
