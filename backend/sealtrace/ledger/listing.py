"""The ledger as people read it."""

import time

import sqlalchemy as sa

from sealtrace.clock import iso_time
from sealtrace.errors import BadInput
from sealtrace.folder import DataFolder
from sealtrace.ledger import heads, repository
from sealtrace.ledger.entries import decode, storable
from sealtrace.ledger.schemas import LedgerEntry, LedgerFilter, LedgerPage
from sealtrace.periods import TIME_FORMS, time_span

_COLUMNS = repository.entries.c
# The server writes these all day, and they would bury what people did.
_ROUTINE = (heads.KIND, "checkpoint.stamp")


def page(folder: DataFolder, wanted: LedgerFilter, before: int | None, limit: int) -> LedgerPage:
    with folder.reading() as connection:
        kinds = list(repository.distinct(connection, _COLUMNS.kind))
        where = _conditions(connection, wanted, kinds)
        if before is not None:
            where.append(_COLUMNS.number < before)
        rows = repository.rows(connection, *where, limit=limit + 1, newest=True)
        size = repository.size(connection)
    return LedgerPage(
        entries=[shown(row) for row in rows[:limit]],
        next=rows[limit - 1].number if len(rows) > limit else None,
        size=size,
        kinds=kinds,
    )


def shown(row: repository.Row) -> LedgerEntry:
    entry = decode(row.entry)
    if entry is None:
        return LedgerEntry(number=row.number, time=None, kind="damaged", actor="", details={})
    return LedgerEntry(
        number=row.number,
        time=iso_time(entry.time),
        kind=entry.kind,
        actor=entry.actor,
        details=entry.details,
    )


def period(text: str) -> tuple[int, int]:
    """The first and last microsecond of a time that a person wrote."""
    span = time_span(text, time.time_ns() // 1_000_000)
    if span is None:
        raise BadInput(f"'{text[:64]}' is not a time; {TIME_FORMS}.")
    return span[0] * 1000, span[1] * 1000 + 999


def _conditions(
    connection: sa.Connection, wanted: LedgerFilter, kinds: list[str]
) -> list[sa.ColumnElement[bool]]:
    if asked := wanted["kind"]:
        kinds = [kind for kind in kinds if asked in (kind, kind.partition(".")[0])]
    elif not wanted["heads"]:
        kinds = [kind for kind in kinds if kind not in _ROUTINE]
    # Naming the kinds lets the indexes skip the heads, which are most of a fleet's ledger.
    where: list[sa.ColumnElement[bool]] = [_COLUMNS.kind.in_(kinds)]
    if actor := storable(wanted["actor"]):
        # What a person did with a token is `user:NAME (token ID)`.
        tokens = sa.select(_COLUMNS.actor).where(_COLUMNS.actor.between(f"{actor} (", f"{actor} )"))
        where.append(_COLUMNS.actor.in_([actor, *connection.scalars(tokens.distinct())]))
    if start := wanted["log"]:
        logs = repository.distinct(connection, _COLUMNS.log)
        where.append(_COLUMNS.log.in_([log for log in logs if log.startswith(start)]))
    if wanted["start"]:
        where.append(_COLUMNS.time >= period(wanted["start"])[0])
    if wanted["end"]:
        where.append(_COLUMNS.time <= period(wanted["end"])[1])
    return where
