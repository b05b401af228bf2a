"""Run by Alembic, inside the transaction that `Database` has opened.

Each feature has its own line of revisions: `FEATURE_1.py` has `down_revision = None`, and
`FEATURE_2.py` follows it. A released file is never edited.
"""

from alembic import context

context.configure(connection=context.config.attributes["connection"], render_as_batch=True)
context.run_migrations()
