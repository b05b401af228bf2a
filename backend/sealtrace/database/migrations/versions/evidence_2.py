"""When each segment was received."""

import sqlalchemy as sa
from alembic import op

revision = "evidence_2"
down_revision = "evidence_1"


def upgrade() -> None:
    op.create_table(
        "arrivals",
        sa.Column("log", sa.String, primary_key=True),
        sa.Column("segment", sa.Integer, primary_key=True),
        sa.Column("first_at", sa.Integer, nullable=False),
        sa.Column("last_at", sa.Integer, nullable=False),
    )
