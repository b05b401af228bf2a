"""Owners whose monitors raise no alerts. Their hits are still sealed, counted and searched."""

import time

import sqlalchemy as sa

from sealtrace.actor import current_actor
from sealtrace.alerts.wording import checked_reason
from sealtrace.clock import iso_second
from sealtrace.errors import BadInput, Conflict, NotFound
from sealtrace.evidence import repository as logs
from sealtrace.folder import DataFolder
from sealtrace.ledger import service as ledger
from sealtrace.monitors.repository import MAX_UID, ROOT, mutes
from sealtrace.monitors.schemas import Mute, MuteList, NewMute
from sealtrace.text import display

MOST_MUTES = 1000


def select(connection: sa.Connection) -> list[Mute]:
    return [
        Mute(
            id=row.id,
            host=row.host,
            owner=row.owner,
            reason=row.reason,
            created_at=iso_second(row.created_at),
            created_by=row.created_by,
        )
        for row in connection.execute(mutes.select().order_by(mutes.c.id))
    ]


def covers(silenced: list[Mute], host: str, owner: int) -> bool:
    return owner != ROOT and any(
        mute["host"] in (None, host) and mute["owner"] in (None, owner) for mute in silenced
    )


def list_mutes(folder: DataFolder) -> MuteList:
    with folder.reading() as connection:
        return {"mutes": select(connection)}


def add(folder: DataFolder, request: NewMute) -> MuteList:
    host, owner = request.get("host"), request.get("owner")
    reason = checked_reason(request["reason"])
    if owner is not None and not ROOT < owner <= MAX_UID:
        raise BadInput("Give the uid of a user other than root; root's monitors always alert.")
    with folder.transaction() as connection:
        agents = (log.host for log in logs.list_all(connection) if log.origin == "agent")
        if host is not None and host not in agents:
            name = display(host[:100])
            raise NotFound(f"No host is enrolled as {name}; `sealtrace hosts list` shows them.")
        known = select(connection)
        if any((mute["host"], mute["owner"]) == (host, owner) for mute in known):
            raise Conflict("Those monitors are muted already; `sealtrace monitors mutes` shows it.")
        if len(known) >= MOST_MUTES:
            raise Conflict(f"There can be {MOST_MUTES:,} mutes; replace some with a wider one.")
        new = {"host": host, "owner": owner, "reason": reason}
        insert = mutes.insert().values(**new, created_at=time.time(), created_by=current_actor())
        number = connection.execute(insert.returning(mutes.c.id)).scalar_one()
        ledger.record(
            connection, "monitor.mute", mute=number, host=host, owner=owner, reason=reason
        )
    return list_mutes(folder)


def remove(folder: DataFolder, number: int) -> MuteList:
    with folder.transaction() as connection:
        if not (mute := next((it for it in select(connection) if it["id"] == number), None)):
            raise NotFound(f"There is no mute {number}; `sealtrace monitors mutes` shows them.")
        connection.execute(mutes.delete().filter_by(id=number))
        details = {"mute": number, "host": mute["host"], "owner": mute["owner"]}
        ledger.record(connection, "monitor.unmute", **details)
    return list_mutes(folder)
