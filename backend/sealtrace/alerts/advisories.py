"""What the alerts that bear on no verdict share: those on escapes, deviations and monitors.

Each kind has a table of its own. News joins the open alert of its place until that is
acknowledged, so neither the list nor the mail grows with how often something happens.
"""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import sqlalchemy as sa
from typing_extensions import TypedDict

from sealtrace.actor import acting_as, current_actor
from sealtrace.alerts.wording import checked_reason
from sealtrace.clock import iso_millisecond, iso_second
from sealtrace.delivery import outbox
from sealtrace.delivery.schemas import Event, Notice
from sealtrace.errors import BadInput, Conflict, NotFound
from sealtrace.folder import DataFolder
from sealtrace.ledger import service as ledger

MAX_LISTED = 1000
_MAX_ID = 2**63 - 1

Row = sa.Row[Any]


class Standing(TypedDict):
    status: Literal["open", "acknowledged"]
    first_seen: str
    last_seen: str
    acknowledged_at: str | None
    acknowledged_by: str | None
    note: str | None


class Wording(TypedDict):
    """Its part of a `Notice`."""

    title: str
    host: str
    log: str | None
    message: str
    facts: dict[str, str]
    page: str


@dataclass(frozen=True)
class Advisories:
    #: Names the notices and the ledger's entries.
    kind: str
    table: sa.Table
    #: The command that lists them.
    command: str
    counter: str = "count"

    @property
    def is_open(self) -> sa.ColumnElement[bool]:
        return self.table.c.acknowledged_at.is_(None)

    def count_open(self, connection: sa.Connection, *where: sa.ColumnElement[bool]) -> int:
        counting = sa.select(sa.func.count()).select_from(self.table).where(self.is_open, *where)
        return connection.execute(counting).scalar_one()

    @acting_as("server")
    def join_or_open(
        self,
        connection: sa.Connection,
        place: Mapping[str, object],
        count: int,
        wording: Wording,
        *,
        if_new: Mapping[str, object],
        for_ledger: Mapping[str, Any],
    ) -> Row:
        """Adds `count` to the open alert with the columns of `place`, and tells the channels."""
        table, now = self.table, time.time()
        joined = table.update().filter_by(**place).where(self.is_open)
        joined = joined.values({"last_seen": now, self.counter: table.c[self.counter] + count})
        event: Event = "repeated"
        if not (row := connection.execute(joined.returning(table)).first()):
            new = {**place, **if_new, self.counter: count, "first_seen": now, "last_seen": now}
            row = connection.execute(table.insert().values(new).returning(table)).one()
            event = "raised"
            ledger.record(connection, f"{self.kind}.raise", **self._named(row), **for_ledger)
        notice = Notice(
            subject=self.subject(row.id),
            event=event,
            verdict="warning",
            kind=self.kind,
            count=row._mapping[self.counter],
            time=iso_second(now),
            **wording,
        )
        outbox.enqueue(connection, notice, now)
        return row

    def subject(self, alert: int) -> str:
        return f"{self.kind}/{alert}"

    def acknowledge(self, folder: DataFolder, numbers: list[int], reason: str) -> None:
        """All of them, or none."""
        reason = checked_reason(reason)
        if not 1 <= len(numbers) <= MAX_LISTED:
            raise BadInput(f"Name from 1 to {MAX_LISTED:,} alerts to acknowledge.")
        by = {"acknowledged_at": time.time(), "acknowledged_by": current_actor(), "note": reason}
        with folder.transaction() as connection:
            for number in dict.fromkeys(numbers):
                row = self._find_open(connection, number)
                connection.execute(self.table.update().filter_by(id=number).values(by))
                details = {"host": row.host, "count": row._mapping[self.counter], "reason": reason}
                ledger.record(connection, f"{self.kind}.acknowledge", **self._named(row), **details)

    def _find_open(self, connection: sa.Connection, number: int) -> Row:
        query, name = self.table.select().filter_by(id=number), f"{self.kind} alert {number}"
        if not (0 < number <= _MAX_ID and (row := connection.execute(query).first())):
            raise NotFound(f"There is no {name}; `sealtrace {self.command}` shows them.")
        if row.acknowledged_at:
            raise Conflict(f"{name.capitalize()} was acknowledged already; leave it out.")
        return row

    def _named(self, row: Row) -> dict[str, Any]:
        return {f"{self.kind}_alert": row.id}


def check_limit(limit: int) -> None:
    if not 0 <= limit <= MAX_LISTED:
        raise BadInput(f"Give a limit from 0 to {MAX_LISTED:,}.")


def standing(row: Row) -> Standing:
    return Standing(
        status="acknowledged" if row.acknowledged_at else "open",
        first_seen=iso_millisecond(row.first_seen),
        last_seen=iso_millisecond(row.last_seen),
        acknowledged_at=iso_millisecond(row.acknowledged_at) if row.acknowledged_at else None,
        acknowledged_by=row.acknowledged_by,
        note=row.note,
    )
