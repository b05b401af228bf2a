"""What waits to be sent. A subject has one row a channel, which holds its latest news, so
neither the table nor the mail grows with the number of times that something happens.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import sqlalchemy as sa

from sealtrace.clock import iso_second
from sealtrace.database.tables import metadata
from sealtrace.delivery.repository import StoredChannel, channels, list_channels
from sealtrace.delivery.schemas import Delivery, Notice

#: The pause between notices of one subject, if it repeats or keeps coming and going.
REPEAT_SECONDS = 15 * 60
PROMPT_NOTICES = 4

# `due_at` is null while there is nothing to send.
outbox = sa.Table(
    "outbox",
    metadata,
    sa.Column("subject", sa.String, primary_key=True),
    sa.Column("channel", sa.Integer, primary_key=True),
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Column("due_at", sa.Float, index=True),
    sa.Column("sent", sa.Integer, nullable=False),
    sa.Column("sent_at", sa.Float),
    sa.Column("failures", sa.Integer, nullable=False),
    sa.Column("error", sa.String),
    sa.Column("notice", sa.JSON, nullable=False),
)


@dataclass(frozen=True)
class Letter:
    """A notice as it stood when it was taken for sending."""

    channel: int
    revision: int
    notice: Notice


def enqueue(connection: sa.Connection, notice: Notice, now: float) -> None:
    """Queue `notice` for each channel that wants it, inside the caller's transaction."""
    enqueue_for(connection, list_channels(connection), notice, now)


def enqueue_for(
    connection: sa.Connection, candidates: Iterable[StoredChannel], notice: Notice, now: float
) -> None:
    for channel in candidates:
        if not channel.wants(notice["verdict"]):
            continue
        place = _place(channel.id, notice)
        if row := connection.execute(outbox.select().where(place)).first():
            due_at = _due_at(notice, row.sent, row.sent_at, now)
            if row.due_at is not None:
                due_at = min(due_at, row.due_at)
            change = {"notice": notice, "revision": row.revision + 1, "due_at": due_at}
            connection.execute(outbox.update().where(place).values(change))
        else:
            new = {"subject": notice["subject"], "channel": channel.id, "notice": notice}
            connection.execute(
                outbox.insert().values(**new, revision=1, due_at=now, sent=0, failures=0)
            )


def _due_at(notice: Notice, sent: int, sent_at: float | None, now: float) -> float:
    event = notice["event"]
    if sent_at is None or event == "worsened" or (event != "repeated" and sent < PROMPT_NOTICES):
        return now
    return min(sent_at, now) + REPEAT_SECONDS


def due(connection: sa.Connection, channel: int, now: float, limit: int) -> list[Letter]:
    """The worst first, so that a long queue cannot keep them waiting."""
    # Nothing is put off for longer than the pause, so such a time means that the clock went back.
    is_due = (outbox.c.due_at <= now) | (outbox.c.due_at > now + REPEAT_SECONDS)
    verdict = outbox.c.notice["verdict"].as_string()
    query = (
        outbox.select()
        .where(outbox.c.channel == channel, is_due)
        .order_by(verdict != "tampered", verdict != "suspicious", outbox.c.due_at)
    )
    letters = []
    for row in connection.execute(query.limit(limit)):
        notice: Notice = row.notice
        if not row.sent and notice["event"] in ("repeated", "worsened"):
            notice["event"] = "raised"  # It is the first that this channel hears of it.
        letters.append(Letter(channel, row.revision, notice))
    return letters


def mark_sent(connection: sa.Connection, letter: Letter, now: float) -> None:
    place = _place(letter.channel, letter.notice)
    row = connection.execute(outbox.select().where(place)).one()
    due_at = None
    if row.revision != letter.revision and row.due_at is not None:
        due_at = _due_at(row.notice, row.sent + 1, now, now)
    change = {"due_at": due_at, "sent": row.sent + 1, "sent_at": now, "failures": 0, "error": None}
    connection.execute(outbox.update().where(place).values(change))


def mark_failed(connection: sa.Connection, letter: Letter, error: str) -> None:
    change = outbox.update().where(_place(letter.channel, letter.notice))
    connection.execute(change.values(failures=outbox.c.failures + 1, error=error))


def abandon(connection: sa.Connection, channel: int) -> None:
    waiting = outbox.update().where(outbox.c.channel == channel, outbox.c.due_at.is_not(None))
    connection.execute(waiting.values(due_at=None, error="The channel was removed."))


def waiting(connection: sa.Connection) -> dict[int, tuple[int, int]]:
    """For each channel: how many notices wait, and how many of those have failed before."""
    query = sa.select(outbox.c.channel, sa.func.count(), sa.func.count(outbox.c.error))
    rows = connection.execute(query.where(outbox.c.due_at >= 0).group_by(outbox.c.channel + 0))
    return {channel: (pending, failed) for channel, pending, failed in rows}


def last_sent_at(connection: sa.Connection, channel: int) -> float | None:
    query = sa.select(sa.func.max(outbox.c.sent_at)).where(outbox.c.channel == channel)
    return connection.execute(query).scalar()


def deliveries(connection: sa.Connection, subject: str) -> list[Delivery]:
    query = (
        sa.select(outbox, channels.c.name, channels.c.kind)
        .join(channels, channels.c.id == outbox.c.channel)
        .where(outbox.c.subject == subject)
        .order_by(channels.c.name)
    )
    return [
        Delivery(
            channel=row.name,
            kind=row.kind,
            state=_state(row),
            sent=row.sent,
            sent_at=None if row.sent_at is None else iso_second(row.sent_at),
            failures=row.failures,
            error=row.error,
        )
        for row in connection.execute(query)
    ]


def _state(row: sa.Row[Any]) -> Literal["pending", "failing", "sent", "abandoned"]:
    if row.due_at is None:
        return "abandoned" if row.error else "sent"
    return "failing" if row.error else "pending"


def _place(channel: int, notice: Notice) -> sa.ColumnElement[bool]:
    return (outbox.c.subject == notice["subject"]) & (outbox.c.channel == channel)
