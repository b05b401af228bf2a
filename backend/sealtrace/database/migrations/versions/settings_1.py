"""Settings that an admin has changed."""

import sqlalchemy as sa
from alembic import op

revision = "settings_1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "settings",
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("value", sa.String, nullable=False),
    )
