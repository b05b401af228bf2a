"""Sets of templates, offers and sealed acts, and deviations with their alerts."""

import sqlalchemy as sa
from alembic import op

revision = "reduction_1"
down_revision = None


def upgrade() -> None:
    _add_rollouts()
    _add_deviations()
    for name, event in (
        ("template_sets_no_delete", "DELETE ON template_sets"),
        ("template_sets_no_update", "UPDATE OF id, name, text, sha256 ON template_sets"),
        ("deviation_alerts_no_delete", "DELETE ON deviation_alerts"),
    ):
        op.execute(
            f"CREATE TRIGGER {name} BEFORE {event} "
            "BEGIN SELECT RAISE(ABORT, 'these rows are kept for good'); END"
        )


def _add_rollouts() -> None:
    op.create_table(
        "template_sets",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("sha256", sa.String, nullable=False),
        sa.Column("history", sa.JSON(none_as_null=True)),
        sa.Column("parent", sa.Integer),
        sa.Column("created_at", sa.Float, nullable=False),
        sa.Column("created_by", sa.String, nullable=False),
        sa.Column("reviewed_at", sa.Float),
        sa.Column("reviewed_by", sa.String),
        sa.Column("learning", sa.JSON(none_as_null=True)),
        sa.Column("text", sa.String, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "set_templates",
        sa.Column("set_id", sa.Integer, sa.ForeignKey("template_sets.id"), primary_key=True),
        sa.Column("template", sa.String, primary_key=True, index=True),
        sa.Column("program", sa.String, nullable=False),
        sa.Column("probability", sa.Float),
        sa.Column("bytes", sa.Float),
    )
    op.create_table(
        "template_offers",
        sa.Column("log", sa.String, primary_key=True),
        sa.Column("id", sa.String, nullable=False),
        sa.Column("set_id", sa.Integer, sa.ForeignKey("template_sets.id")),
        sa.Column("merge", sa.Boolean, nullable=False),
        sa.Column("at", sa.Float, nullable=False),
        sa.Column("by", sa.String, nullable=False),
    )
    op.create_table(
        "template_acts",
        sa.Column("log", sa.String, primary_key=True),
        sa.Column("block", sa.Integer, primary_key=True),
        sa.Column("place", sa.Integer, primary_key=True),
        sa.Column("act", sa.JSON, nullable=False),
    )


def _add_deviations() -> None:
    op.create_table(
        "deviation_groups",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("host", sa.String, primary_key=True, index=True),
        sa.Column("template", sa.String, nullable=False),
        sa.Column("program", sa.String),
        sa.Column("reason", sa.String, nullable=False),
        sa.Column("summary", sa.String, nullable=False),
        sa.Column("count", sa.Integer, nullable=False),
        sa.Column("first", sa.Integer, nullable=False),
        sa.Column("last", sa.Integer, nullable=False),
        sa.Column("examples", sa.JSON, nullable=False),
    )
    op.create_table(
        "deviation_marks",
        sa.Column("log", sa.Integer, primary_key=True),
        sa.Column("grouped", sa.Integer, nullable=False),
        sa.Column("judged", sa.Integer, nullable=False),
        sa.Column("prunings", sa.Integer, nullable=False),
    )
    op.create_table(
        "deviation_watches",
        sa.Column("scope", sa.String, primary_key=True),
        sa.Column("subject", sa.String, primary_key=True),
        sa.Column("reasons", sa.JSON, nullable=False),
    )
    op.create_table(
        "deviation_alerts",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("host", sa.String, nullable=False),
        sa.Column("group_id", sa.String, nullable=False, index=True),
        sa.Column("reason", sa.String, nullable=False),
        sa.Column("message", sa.String, nullable=False),
        sa.Column("count", sa.Integer, nullable=False),
        sa.Column("first_seen", sa.Float, nullable=False),
        sa.Column("last_seen", sa.Float, nullable=False),
        sa.Column("acknowledged_at", sa.Float, index=True),
        sa.Column("acknowledged_by", sa.String),
        sa.Column("note", sa.String),
        sqlite_autoincrement=True,
    )
