"""Imports that are sealed but not yet reported."""

import sqlalchemy as sa
from alembic import op

revision = "imports_1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "unreported_imports",
        sa.Column("log_id", sa.String, primary_key=True),
        sa.Column("manifest_sha256", sa.LargeBinary, nullable=False),
    )
