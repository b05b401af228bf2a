"""Alerts on escapes. They are kept apart from tamper alerts, and bear on no verdict."""

from typing import Any, NamedTuple

import sqlalchemy as sa

from sealtrace.alerts.advisories import MAX_LISTED, Advisories, Wording, check_limit, standing
from sealtrace.alerts.wording import bounded
from sealtrace.classified.repository import IS_OPEN, alerts, escapes
from sealtrace.classified.schemas import (
    Certainty,
    Escape,
    EscapeAlert,
    EscapeAlertList,
    EscapeKind,
)
from sealtrace.folder import DataFolder
from sealtrace.index.boots import iso_millis
from sealtrace.text import display

LISTED_ESCAPES = 20

_ADVISORIES = Advisories("escape", alerts, "classified alerts", counter="escapes")
_TITLES: dict[EscapeKind, str] = {
    "remote": "Classified data reached a remote peer",
    "local": "Classified data reached a local socket",
    "folder": "Classified data left its permitted folders",
}
_PLACES: dict[EscapeKind, str] = {
    "remote": "{}, a remote peer",
    "local": "{}, a socket on the same host",
    "folder": "{}, outside the permitted folders",
}
_NAMINGS = {"rename": "moved", "link": "linked"}
_FACTS = {
    "Meaning": "Data can have flowed this way. This is no verdict on the evidence.",
    "What to do": "Read how it got there. If that is expected, permit the folder or the peer.",
}


class NewEscape(NamedTuple):
    """A row of `escapes`. It holds no command line, since not every reader may see those."""

    destination: str
    pid: int
    action: str
    program: str | None
    time: int
    event: str | None
    certainty: Certainty


def raise_alert(
    connection: sa.Connection,
    classification: int,
    label: str,
    host: str,
    kind: EscapeKind,
    found: list[NewEscape],
) -> None:
    """The escapes join the open alert of their classification, host and kind, or open one."""
    message, place = (
        _sentence(label, kind, found[0]),
        {"classification": classification, "host": host},
    )
    wording = Wording(
        title=_TITLES[kind],
        host=bounded(display(host)),
        log=None,
        message=message,
        facts={"Logged at": iso_millis(found[0].time), **_FACTS},
        page=f"/classified/{classification}",
    )
    row = _ADVISORIES.join_or_open(
        connection,
        place | {"kind": kind},
        len(found),
        wording,
        if_new={"label": label, "message": message},
        for_ledger={"label": label, "host": host},
    )
    connection.execute(escapes.insert(), [it._asdict() | place | {"alert": row.id} for it in found])


def _sentence(label: str, kind: EscapeKind, escape: NewEscape) -> str:
    who = display((escape.program or "A process")[:64])
    who += f" (pid {escape.pid})" if escape.pid else ""
    where = _PLACES[kind].format(display(escape.destination[:200]))
    is_sure = escape.certainty == "observed"
    held = f"{'held' if is_sure else 'may have held'} data of “{label}”"
    if verb := _NAMINGS.get(escape.action):
        deed = f"{verb} a file that {held}"
    else:
        deed = f"{held}, and {'wrote' if kind == 'folder' else 'sent'}"
    doubt = "" if is_sure else f" A step on the way is {escape.certainty}, not observed."
    return bounded(f"{who} {deed} to {where}.{doubt}")


def list_alerts(
    folder: DataFolder,
    acknowledged: bool = False,
    classification: int | None = None,
    limit: int = MAX_LISTED,
) -> EscapeAlertList:
    """Open ones first, and of those the ones that left the host."""
    check_limit(limit)
    own = sa.true() if classification is None else alerts.c.classification == classification
    query = alerts.select().where(own, sa.true() if acknowledged else IS_OPEN)
    query = query.order_by(~IS_OPEN, alerts.c.kind != "remote", alerts.c.last_seen.desc())
    with folder.reading() as connection:
        rows = connection.execute(query.order_by(alerts.c.id).limit(limit)).all()
        found = [_shown(connection, row) for row in rows]
        return {"alerts": found, "open": _ADVISORIES.count_open(connection, own)}


def acknowledge(folder: DataFolder, numbers: list[int], reason: str) -> EscapeAlertList:
    """All of them, or none. The answer has those that are still open."""
    _ADVISORIES.acknowledge(folder, numbers, reason)
    return list_alerts(folder)


def _shown(connection: sa.Connection, row: sa.Row[Any]) -> EscapeAlert:
    latest = escapes.select().filter_by(alert=row.id).order_by(escapes.c.time.desc())
    return EscapeAlert(
        id=row.id,
        classification=row.classification,
        label=row.label,
        host=row.host,
        kind=row.kind,
        message=row.message,
        count=row.escapes,
        escapes=[
            Escape(
                destination=escape.destination,
                action=escape.action,
                program=escape.program,
                pid=escape.pid or None,
                time=iso_millis(escape.time),
                event=escape.event,
                certainty=escape.certainty,
            )
            for escape in connection.execute(latest.limit(LISTED_ESCAPES))
        ],
        **standing(row),
    )
