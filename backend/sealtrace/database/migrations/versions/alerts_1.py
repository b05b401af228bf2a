"""Alerts, with their occurrences and history, and maintenance windows. None is ever deleted."""

import sqlalchemy as sa
from alembic import op

revision = "alerts_1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "alerts",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("log", sa.String),
        sa.Column("host", sa.String),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("verdict", sa.String, nullable=False),
        sa.Column("status", sa.String, nullable=False),
        sa.Column("finding", sa.JSON, nullable=False),
        sa.Column("occurred", sa.Integer, nullable=False),
        sa.Column("first_seen", sa.Float, nullable=False),
        sa.Column("last_seen", sa.Float, nullable=False),
        sa.Column("ended_at", sa.Float),
        sa.Column("acknowledged_at", sa.Float),
        sa.Column("acknowledged_by", sa.String),
        sa.Column("reason", sa.String),
        sqlite_autoincrement=True,
    )
    op.create_index("alerts_by_group", "alerts", ["log", "kind"])
    op.create_index("alerts_by_status", "alerts", ["status", "verdict", "log"])
    op.create_table(
        "alert_occurrences",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("alert", sa.Integer, sa.ForeignKey("alerts.id"), nullable=False, index=True),
        sa.Column("log", sa.String),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("key", sa.String, nullable=False),
        sa.Column("state", sa.String, nullable=False),
        sa.Column("folded", sa.Integer, nullable=False),
        sa.Column("seen_at", sa.Float, nullable=False),
        sa.Column("starts", sa.Float),
        sa.Column("ends", sa.Float, index=True),
        sa.Column("finding", sa.JSON, nullable=False),
        sa.Column("explanation", sa.String),
    )
    op.create_index("occurrences_by_key", "alert_occurrences", ["log", "kind", "key"])
    op.create_index("occurrences_by_fold", "alert_occurrences", ["log", "kind", "folded"])
    op.create_table(
        "alert_history",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("alert", sa.Integer, sa.ForeignKey("alerts.id"), nullable=False, index=True),
        sa.Column("at", sa.Float, nullable=False),
        sa.Column("action", sa.String, nullable=False),
        sa.Column("actor", sa.String),
        sa.Column("note", sa.String, nullable=False),
    )
    op.create_table(
        "maintenance_windows",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("hosts", sa.JSON, nullable=False),
        sa.Column("reason", sa.String, nullable=False),
        sa.Column("starts_at", sa.Float, nullable=False),
        sa.Column("ends_at", sa.Float, nullable=False),
        sa.Column("created_by", sa.String, nullable=False),
        sa.Column("ended_at", sa.Float),
        sa.Column("ended_by", sa.String),
        sqlite_autoincrement=True,
    )
    for table in ("alerts", "alert_occurrences", "alert_history", "maintenance_windows"):
        _forbid("DELETE", table)
    _forbid("UPDATE", "alert_history")


def _forbid(statement: str, table: str) -> None:
    op.execute(
        f"CREATE TRIGGER {table}_no_{statement.lower()} BEFORE {statement} ON {table} "
        f"BEGIN SELECT RAISE(ABORT, 'rows of {table} are kept for good'); END"
    )
