"""Alerts on monitors' hits. They are kept apart from tamper alerts, and bear on no verdict.

Any user of a host can start monitors, so all of one user's share an alert, and users past the
first few share one too.
"""

from collections.abc import Iterable

import sqlalchemy as sa

from sealtrace.alerts.advisories import MAX_LISTED, Advisories, Row, Wording, check_limit, standing
from sealtrace.alerts.wording import bounded
from sealtrace.clock import iso_time
from sealtrace.evidence.models import Log
from sealtrace.folder import DataFolder
from sealtrace.monitors import mutes
from sealtrace.monitors.news import LastHit, OfMonitor, Tag
from sealtrace.monitors.repository import ROOT, alerts
from sealtrace.monitors.schemas import MonitorAlert, MonitorAlertList
from sealtrace.monitors.wording import owner_of
from sealtrace.text import display

#: The most open alerts of one host, before the rest share one.
MOST_FOR_ROOT, MOST_FOR_USERS = 50, 5

_ADVISORIES = Advisories("monitor", alerts, "monitors alerts")
_IS_ROOTS = sa.func.coalesce(alerts.c.owner, -1) == ROOT
_MEANING = "A monitor saw what its owner asked to be told of. This is no verdict on the evidence."


def raise_for(connection: sa.Connection, log: Log, found: Iterable[OfMonitor]) -> None:
    hit = [(own, last) for own in found if own["tag"]["alert"] and (last := own["last_hit"])]
    silenced = mutes.select(connection) if hit else []
    for own, last in sorted(hit, key=lambda pair: pair[0]["first_hit"]):
        if not mutes.covers(silenced, log.host or "", own["tag"]["owner"]):
            _raise(connection, log, own, last)


def _raise(connection: sa.Connection, log: Log, own: OfMonitor, last: LastHit) -> None:
    tag, host = own["tag"], log.host or ""
    place, message = _place(connection, log.id, tag), bounded(display(last["message"]))
    wording = Wording(
        title="One of root's monitors was hit"
        if tag["owner"] == ROOT
        else "A user's monitor was hit",
        host=host,
        log=log.id,
        message=message,
        facts={
            "Owner": display(owner_of(tag["owner"], tag.get("owner_name"))),
            "Monitor": tag["name"],
            "Logged at": iso_time(last["time"]) or "",
            "Meaning": _MEANING,
        },
        page=f"/monitors?log={log.id}&state=all",
    )
    owner_name = None if place["owner"] is None else tag.get("owner_name")
    first = {"first_record": own["first_hit"], "last_record": -1, "message": message}
    row = _ADVISORIES.join_or_open(
        connection,
        place,
        own["hits"],
        wording,
        if_new={"host": host, "owner_name": owner_name, **first},
        for_ledger={"log": log.id, "host": host, "owner": tag["owner"], "monitor": tag["name"]},
    )
    if last["record"] > row.last_record:
        latest = {"message": message, "last_record": last["record"]}
        connection.execute(alerts.update().filter_by(id=row.id).values(latest))


def _place(connection: sa.Connection, log_id: str, tag: Tag) -> dict[str, object]:
    is_roots = tag["owner"] == ROOT
    own = {"log": log_id, "owner": tag["owner"], "name": tag["name"] if is_roots else None}
    is_open = _ADVISORIES.count_open(connection, *(alerts.c[name] == own[name] for name in own))
    alike = _ADVISORIES.count_open(
        connection, alerts.c.log == log_id, _IS_ROOTS if is_roots else ~_IS_ROOTS
    )
    if is_open or alike < (MOST_FOR_ROOT if is_roots else MOST_FOR_USERS):
        return own
    return {"log": log_id, "owner": ROOT if is_roots else None, "name": None}


def list_alerts(
    folder: DataFolder, acknowledged: bool = False, log: str | None = None, limit: int = MAX_LISTED
) -> MonitorAlertList:
    check_limit(limit)
    own, is_open = sa.true() if log is None else alerts.c.log == log, _ADVISORIES.is_open
    query = alerts.select().where(own, sa.true() if acknowledged else is_open)
    query = query.order_by(~is_open, ~_IS_ROOTS, alerts.c.last_seen.desc(), alerts.c.id)
    with folder.reading() as connection:
        found = [_shown(row) for row in connection.execute(query.limit(limit))]
        return {"alerts": found, "open": _ADVISORIES.count_open(connection, own)}


def acknowledge(folder: DataFolder, numbers: list[int], reason: str) -> MonitorAlertList:
    """All of them, or none. The answer has those that are still open."""
    _ADVISORIES.acknowledge(folder, numbers, reason)
    return list_alerts(folder)


def _shown(row: Row) -> MonitorAlert:
    return MonitorAlert(
        id=row.id,
        host=row.host,
        log=row.log,
        owner=row.owner,
        owner_name=row.owner_name,
        name=row.name,
        message=row.message,
        event=f"{row.log[:16]}-{row.last_record}",
        query=_query(row),
        count=row._mapping["count"],
        **standing(row),
    )


def _query(row: Row) -> str:
    """A monitor's event is numbered by its record, and its name has no special character."""
    owner = "sealtrace.monitor.owner.id"
    clauses = [
        f"sealtrace.log:{row.log}",
        "sealtrace.monitor.alert:true and sealtrace.monitor.rule:*",
        f"not {owner}:{ROOT}" if row.owner is None else f"{owner}:{row.owner}",
        *([f'sealtrace.monitor.name:"{row.name}"'] if row.name else []),
        f"event.sequence >= {row.first_record % 2**32}",
        *([f"event.sequence <= {row.last_record % 2**32}"] if row.acknowledged_at else []),
    ]
    return " and ".join(clauses)
