"""Alerts on deviations. They are kept apart from tamper alerts, and bear on no verdict."""

import time
from typing import Any

import sqlalchemy as sa

from sealtrace.actor import acting_as, current_actor
from sealtrace.alerts.wording import bounded, checked_reason
from sealtrace.clock import iso_millisecond, iso_second
from sealtrace.delivery import outbox
from sealtrace.delivery.schemas import Event, Notice
from sealtrace.errors import BadInput, Conflict, NotFound
from sealtrace.folder import DataFolder
from sealtrace.ledger import service as ledger
from sealtrace.reduction.repository import MAX_ID, alerts, members, watches
from sealtrace.reduction.schemas import DeviationAlert, DeviationAlertList, Reason

MAX_LISTED = 1000

_IS_OPEN = alerts.c.acknowledged_at.is_(None)
_FACTS = {
    "Meaning": "A periodic task changed its behaviour. This is no verdict on the evidence.",
    "What to do": "Read the diff. If the change is expected, learn the templates again.",
}


def is_watched(connection: sa.Connection, host: str, template: str, reason: Reason) -> bool:
    its_sets = sa.select(sa.cast(members.c.set_id, sa.String)).filter_by(template=template)
    of_host = (watches.c.scope == "host") & (watches.c.subject == host)
    of_set = (watches.c.scope == "set") & watches.c.subject.in_(its_sets)
    chosen = connection.scalars(sa.select(watches.c.reasons).where(of_host | of_set))
    return any(reason in reasons for reasons in chosen)


@acting_as("server")
def raise_alert(
    connection: sa.Connection,
    log: str,
    host: str,
    group: str,
    reason: Reason,
    message: str,
    count: int,
) -> None:
    """Joins the open alert of the host and group, or opens one."""
    now, message = time.time(), bounded(message)
    joined = alerts.update().filter_by(host=host, group_id=group).where(_IS_OPEN)
    joined = joined.values(count=alerts.c["count"] + count, last_seen=now)
    event: Event = "repeated"
    if not (row := connection.execute(joined.returning(alerts)).first()):
        new = {"host": host, "group_id": group, "reason": reason, "message": message}
        insert = alerts.insert().values(**new, count=count, first_seen=now, last_seen=now)
        row, event = connection.execute(insert.returning(alerts)).one(), "raised"
        ledger.record(connection, "deviation.raise", deviation_alert=row.id, log=log, host=host)
    notice = Notice(
        subject=subject(row.id),
        event=event,
        verdict="warning",
        kind="deviation",
        title="Task left its templates",
        host=host,
        log=log,
        message=message,
        facts=_FACTS,
        count=_shown(row)["count"],
        time=iso_second(now),
        page=f"/reduction/deviations/{group}",
    )
    outbox.enqueue(connection, notice, now)


def subject(alert: int) -> str:
    return f"deviation/{alert}"


def list_alerts(
    folder: DataFolder, acknowledged: bool = False, limit: int = MAX_LISTED
) -> DeviationAlertList:
    if not 0 <= limit <= MAX_LISTED:
        raise BadInput(f"Give a limit from 0 to {MAX_LISTED:,}.")
    with folder.reading() as connection:
        found = select(connection, sa.true() if acknowledged else _IS_OPEN, limit=limit)
        counting = sa.select(sa.func.count()).select_from(alerts).where(_IS_OPEN)
        return {"alerts": found, "open": connection.execute(counting).scalar_one()}


def select(
    connection: sa.Connection, *where: sa.ColumnElement[bool], limit: int = MAX_LISTED
) -> list[DeviationAlert]:
    query = alerts.select().where(*where).order_by(~_IS_OPEN, alerts.c.last_seen.desc())
    return [_shown(row) for row in connection.execute(query.limit(limit))]


def acknowledge(folder: DataFolder, numbers: list[int], reason: str) -> DeviationAlertList:
    """All of them, or none. The answer has those that are still open."""
    reason = checked_reason(reason)
    if not 1 <= len(numbers) <= MAX_LISTED:
        raise BadInput(f"Name from 1 to {MAX_LISTED:,} alerts to acknowledge.")
    change = {"acknowledged_at": time.time(), "acknowledged_by": current_actor(), "note": reason}
    with folder.transaction() as connection:
        for number in dict.fromkeys(numbers):
            if not (0 < number <= MAX_ID and (found := select(connection, alerts.c.id == number))):
                raise NotFound(
                    f"There is no deviation alert {number}; "
                    "`sealtrace deviations alerts` shows them."
                )
            if (alert := found[0])["status"] != "open":
                raise Conflict(f"Deviation alert {number} was acknowledged already; leave it out.")
            connection.execute(alerts.update().filter_by(id=number).values(change))
            ledger.record(
                connection,
                "deviation.acknowledge",
                deviation_alert=number,
                host=alert["host"],
                count=alert["count"],
                reason=reason,
            )
    return list_alerts(folder)


def _shown(row: sa.Row[Any]) -> DeviationAlert:
    return DeviationAlert(
        id=row.id,
        host=row.host,
        group=row.group_id,
        reason=row.reason,
        message=row.message,
        count=row._mapping["count"],
        status="acknowledged" if row.acknowledged_at else "open",
        first_seen=iso_millisecond(row.first_seen),
        last_seen=iso_millisecond(row.last_seen),
        acknowledged_at=iso_millisecond(row.acknowledged_at) if row.acknowledged_at else None,
        acknowledged_by=row.acknowledged_by,
        note=row.note,
    )
