"""Sign-in codes and sessions."""

import sqlalchemy as sa
from alembic import op

revision = "auth_1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "credentials",
        sa.Column("digest", sa.LargeBinary, primary_key=True),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("expires_at", sa.Integer, nullable=False),
    )
