"""The times that pruning has emptied."""

import sqlalchemy as sa
from alembic import op

revision = "retention_1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "pruned_spans",
        sa.Column("log", sa.String, primary_key=True),
        sa.Column("first", sa.Integer, primary_key=True),
        sa.Column("last", sa.Integer, nullable=False),
        sa.Column("received_from", sa.Integer, nullable=False),
        sa.Column("received_until", sa.Integer, nullable=False),
    )
