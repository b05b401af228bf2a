"""The ledger's entries and checkpoints."""

import sqlalchemy as sa
from alembic import op

revision = "ledger_1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "ledger_entries",
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("time", sa.Integer, nullable=False),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("actor", sa.String, nullable=False),
        sa.Column("log", sa.String),
        sa.Column("entry", sa.LargeBinary, nullable=False),
        sa.Column("hashes", sa.LargeBinary, nullable=False),
    )
    for columns in (["time"], ["kind"], ["actor", "kind"], ["log", "kind"]):
        op.create_index(f"ledger_entries_by_{columns[0]}", "ledger_entries", columns)
    op.create_table(
        "ledger_checkpoints",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("epoch", sa.Integer, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("time", sa.Integer, nullable=False),
        sa.Column("note", sa.LargeBinary, nullable=False),
        sa.UniqueConstraint("size", "epoch"),
    )
    # These stop accidents. Whoever drops them is caught by the hashes.
    for table in ("ledger_entries", "ledger_checkpoints"):
        for action in ("update", "delete"):
            op.execute(
                f"CREATE TRIGGER {table}_no_{action} BEFORE {action} ON {table} "
                "BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END"
            )
