"""A case's hold on evidence. It grows with each pin, and neither unpinning nor closing lifts it."""

from collections.abc import Iterable

import sqlalchemy as sa

from sealtrace.alerts.wording import checked_reason
from sealtrace.cases import repository
from sealtrace.cases.blocks import Blocks, merged
from sealtrace.cases.hold_schemas import CaseHold, Release
from sealtrace.cases.tables import cases, held_blocks, pin_blocks, pins
from sealtrace.errors import Conflict
from sealtrace.evidence.freezer import frozen
from sealtrace.folder import DataFolder

_HELD = held_blocks.c
_HOLDS = (
    sa.select(
        cases,
        sa.func.count(_HELD.log.distinct()).label("logs"),
        sa.func.coalesce(sa.func.sum(_HELD.last + 1 - _HELD.first), 0).label("blocks"),
    )
    .outerjoin(held_blocks, _HELD.case == cases.c.id)
    .group_by(cases.c.id)
    .order_by(cases.c.id)
)


def holders(connection: sa.Connection, log: str, first: int, last: int) -> list[int]:
    """The cases that hold any of these blocks."""
    touches = (_HELD.log == log) & (_HELD.first <= last) & (_HELD.last >= first)
    return sorted(connection.scalars(sa.select(_HELD.case).where(touches).distinct()))


def hold_of(connection: sa.Connection, case: int) -> CaseHold:
    return _described(connection.execute(_HOLDS.where(cases.c.id == case)).one())


def list_holds(connection: sa.Connection, released: bool) -> list[CaseHold]:
    holds = map(_described, connection.execute(_HOLDS))
    return [hold for hold in holds if hold["blocks"] or (released and hold["released"])]


def needed_by_pins(connection: sa.Connection, case: int) -> list[Blocks]:
    own = sa.select(pins.c.id).where(pins.c.case == case)
    rows = connection.execute(pin_blocks.select().where(pin_blocks.c.pin.in_(own)))
    return merged(Blocks(row.log, row.first, row.last) for row in rows)


def extend(connection: sa.Connection, case: int, spans: Iterable[Blocks]) -> None:
    """Call it while `frozen`. A case that was released then holds for all of its pins again."""
    if hold_of(connection, case)["released"]:
        spans = [*spans, *needed_by_pins(connection, case)]
        repository.update(connection, case, released=None)
        repository.act(connection, case, "hold")
    rows = connection.execute(held_blocks.delete().where(_HELD.case == case).returning(held_blocks))
    if held := merged([*spans, *(Blocks(row.log, row.first, row.last) for row in rows)]):
        connection.execute(held_blocks.insert(), [{"case": case, **it._asdict()} for it in held])


def hold_again(folder: DataFolder, case: int) -> CaseHold:
    with frozen(folder), folder.transaction() as connection:
        repository.get(connection, case)
        if not hold_of(connection, case)["released"]:
            raise Conflict(f"Case {case} is not released, so it holds all that it cites already.")
        extend(connection, case, [])
        return hold_of(connection, case)


def release(folder: DataFolder, case: int, reason: str) -> CaseHold:
    reason = checked_reason(reason)
    at, by = repository.stamp()
    with folder.transaction() as connection:
        repository.get(connection, case)
        if not (blocks := hold_of(connection, case)["blocks"]):
            raise Conflict(f"Case {case} holds no evidence; there is nothing to release.")
        connection.execute(held_blocks.delete().where(_HELD.case == case))
        repository.update(connection, case, released=Release(reason=reason, at=at, by=by))
        repository.act(connection, case, "release", reason=reason, blocks=blocks)
        return hold_of(connection, case)


def _described(row: repository.Row) -> CaseHold:
    return CaseHold(
        case=row.id,
        title=row.title,
        is_closed=row.status == "closed",
        logs=row.logs,
        blocks=row.blocks,
        released=row.released,
    )
