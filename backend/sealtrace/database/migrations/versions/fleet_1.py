"""Enrolment tokens and agents."""

import sqlalchemy as sa
from alembic import op

revision = "fleet_1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "enrolment_tokens",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("digest", sa.LargeBinary, nullable=False, unique=True),
        sa.Column("uses", sa.Integer, nullable=False),
        sa.Column("used", sa.Integer, nullable=False),
        sa.Column("created_at", sa.Integer, nullable=False),
        sa.Column("expires_at", sa.Integer, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "agents",
        sa.Column("log", sa.String, sa.ForeignKey("logs.id"), primary_key=True),
        sa.Column("credential_digest", sa.LargeBinary, nullable=False, unique=True),
        sa.Column("token", sa.Integer, sa.ForeignKey("enrolment_tokens.number"), nullable=False),
        sa.Column("last_contact", sa.Integer),
        sa.Column("conflict_at", sa.Integer),
        sa.Column("missing_from", sa.Integer),
    )
    op.create_table(
        "host_incidents",
        sa.Column("log", sa.String, sa.ForeignKey("logs.id"), primary_key=True),
        sa.Column("kind", sa.String, primary_key=True),
        sa.Column("block", sa.Integer, primary_key=True),
        sa.Column("finding", sa.JSON, nullable=False),
    )
