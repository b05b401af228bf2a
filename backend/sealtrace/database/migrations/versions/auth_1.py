"""Accounts, their credentials and API tokens, and the OIDC provider."""

import sqlalchemy as sa
from alembic import op

revision = "auth_1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "users",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.String, nullable=False, unique=True),
        sa.Column("role", sa.String),
        sa.Column("disabled", sa.Boolean, nullable=False),
        sa.Column("password_hash", sa.String),
        sa.Column("issuer", sa.String),
        sa.Column("subject", sa.String),
        sa.Column("groups", sa.JSON),
        sa.Column("created_at", sa.Integer, nullable=False),
        sa.Column("signed_in_at", sa.Integer),
        sa.UniqueConstraint("issuer", "subject"),
    )
    op.create_table(
        "credentials",
        sa.Column("digest", sa.LargeBinary, primary_key=True),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("user_id", sa.Integer, sa.ForeignKey("users.id")),
        sa.Column("made_by", sa.Integer, sa.ForeignKey("users.id")),
        sa.Column("used_at", sa.Integer, nullable=False),
        sa.Column("expires_at", sa.Integer, nullable=False),
    )
    op.create_table(
        "api_tokens",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("digest", sa.LargeBinary, nullable=False, unique=True),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("user_id", sa.Integer, sa.ForeignKey("users.id")),
        sa.Column("role", sa.String, nullable=False),
        sa.Column("created_at", sa.Integer, nullable=False),
        sa.Column("expires_at", sa.Integer, nullable=False),
        sa.Column("used_at", sa.Integer),
        sa.Column("revoked_at", sa.Integer),
    )
    op.create_table(
        "oidc_provider",
        sa.Column("issuer", sa.String, primary_key=True),
        sa.Column("client_id", sa.String, nullable=False),
        sa.Column("client_secret", sa.String),
        sa.Column("label", sa.String, nullable=False),
        sa.Column("scopes", sa.String, nullable=False),
        sa.Column("groups_claim", sa.String, nullable=False),
        sa.Column("groups", sa.JSON, nullable=False),
    )
