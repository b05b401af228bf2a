"""What was pruned, by time, for the pages. It excuses nothing: only the ledger does."""

import sqlalchemy as sa

from sealtrace.database.tables import metadata
from sealtrace.evidence.repository import logs
from sealtrace.evidence.schemas import BlockSpan
from sealtrace.evidence.stretches import Stretch

spans = sa.Table(
    "pruned_spans",
    metadata,
    sa.Column("log", sa.String, primary_key=True),
    sa.Column("first", sa.Integer, primary_key=True),
    sa.Column("last", sa.Integer, nullable=False),
    sa.Column("received_from", sa.Integer, nullable=False),  # seconds since 1970
    sa.Column("received_until", sa.Integer, nullable=False),
)


def add_span(connection: sa.Connection, stretch: Stretch) -> None:
    """Joined to the spans that it touches, so a log has few however long it is pruned."""
    touches = (
        (spans.c.log == stretch.log.id)
        & (spans.c.first <= stretch.last + 1)
        & (spans.c.last >= stretch.first - 1)
    )
    joined = [stretch, *connection.execute(spans.delete().where(touches).returning(spans))]
    connection.execute(
        spans.insert().values(
            log=stretch.log.id,
            first=min(span.first for span in joined),
            last=max(span.last for span in joined),
            received_from=min(span.received_from for span in joined),
            received_until=max(span.received_until for span in joined),
        )
    )


def pruned_spans(
    connection: sa.Connection, start: float, end: float, log: str | None = None
) -> list[tuple[str, int, int]]:
    """Each log, and from when until when its pruned blocks were received, that touch this time."""
    query = sa.select(spans.c.log, spans.c.received_from, spans.c.received_until)
    query = query.where(spans.c.received_from <= end, spans.c.received_until >= start)
    if log is not None:
        query = query.where(spans.c.log == log)
    return [(row[0], row[1], row[2]) for row in connection.execute(query.order_by(spans.c.first))]


def pruned_blocks(connection: sa.Connection, log: str) -> list[BlockSpan]:
    query = sa.select(spans.c.first, spans.c.last).where(spans.c.log == log).order_by(spans.c.first)
    return [BlockSpan(first=first, last=last) for first, last in connection.execute(query)]


def is_pruned(connection: sa.Connection, log: str, block: int) -> bool:
    has_it = (spans.c.log == log) & (spans.c.first <= block) & (spans.c.last >= block)
    return bool(connection.scalar(sa.select(sa.exists().where(has_it))))


def pruned_logs(connection: sa.Connection) -> set[str]:
    """The imports that are gone. An import is pruned whole."""
    query = sa.select(spans.c.log).join(logs, logs.c.id == spans.c.log)
    return set(connection.scalars(query.where(logs.c.origin == "import")))
