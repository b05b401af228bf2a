"""Alerts on deviations. They are kept apart from tamper alerts, and bear on no verdict."""

from typing import Any

import sqlalchemy as sa

from sealtrace.alerts.advisories import MAX_LISTED, Advisories, Wording, check_limit, standing
from sealtrace.alerts.wording import bounded
from sealtrace.folder import DataFolder
from sealtrace.reduction.repository import alerts, members, watches
from sealtrace.reduction.schemas import DeviationAlert, DeviationAlertList, Reason

_ADVISORIES = Advisories("deviation", alerts, "deviations alerts")
_IS_OPEN = _ADVISORIES.is_open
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
    message = bounded(message)
    wording = Wording(
        title="Task left its templates",
        host=host,
        log=log,
        message=message,
        facts=_FACTS,
        page=f"/reduction/deviations/{group}",
    )
    _ADVISORIES.join_or_open(
        connection,
        {"host": host, "group_id": group},
        count,
        wording,
        if_new={"reason": reason, "message": message},
        for_ledger={"log": log, "host": host},
    )


def subject(alert: int) -> str:
    return _ADVISORIES.subject(alert)


def list_alerts(
    folder: DataFolder, acknowledged: bool = False, limit: int = MAX_LISTED
) -> DeviationAlertList:
    check_limit(limit)
    with folder.reading() as connection:
        found = select(connection, sa.true() if acknowledged else _IS_OPEN, limit=limit)
        return {"alerts": found, "open": _ADVISORIES.count_open(connection)}


def select(
    connection: sa.Connection, *where: sa.ColumnElement[bool], limit: int = MAX_LISTED
) -> list[DeviationAlert]:
    query = alerts.select().where(*where).order_by(~_IS_OPEN, alerts.c.last_seen.desc())
    return [_shown(row) for row in connection.execute(query.limit(limit))]


def acknowledge(folder: DataFolder, numbers: list[int], reason: str) -> DeviationAlertList:
    """All of them, or none. The answer has those that are still open."""
    _ADVISORIES.acknowledge(folder, numbers, reason)
    return list_alerts(folder)


def _shown(row: sa.Row[Any]) -> DeviationAlert:
    return DeviationAlert(
        id=row.id,
        host=row.host,
        group=row.group_id,
        reason=row.reason,
        message=row.message,
        count=row._mapping["count"],
        **standing(row),
    )
