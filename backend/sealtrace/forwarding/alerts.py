"""The alerts that come after a cursor: what the ledger records of them, and detections' hits."""

from collections.abc import Callable

import sqlalchemy as sa

from sealtrace.alerts.wording import title
from sealtrace.clock import iso_time
from sealtrace.detections.repository import JUDGED, STATUS, hits, rules
from sealtrace.evidence.repository import logs
from sealtrace.folder import DataFolder
from sealtrace.forwarding.portions import Document, Portion
from sealtrace.forwarding.repository import Places
from sealtrace.ledger import repository as ledger
from sealtrace.ledger.entries import Entry, decode
from sealtrace.masking.mask import Mask
from sealtrace.rule_levels import LEVELS

MOST_ALERTS = 1000
LEDGER, HITS = "ledger", "hits"

_MESSAGES = {
    "alert.raise": "A tamper alert was raised.",
    "alert.acknowledge": "A tamper alert was acknowledged.",
    "alert.clear": "The cause of a tamper alert proved harmless.",
    "escape.raise": "Classified data went where it may not.",
    "escape.acknowledge": "An escape of classified data was acknowledged.",
    "deviation.raise": "A task left its templates.",
    "deviation.acknowledge": "A deviation from templates was acknowledged.",
    "monitor.raise": "A monitor was hit.",
    "monitor.acknowledge": "The hits of a monitor were acknowledged.",
}

Hide = Callable[[str], str]


def ends(connection: sa.Connection) -> Places:
    """A hit keeps its number when the index is rebuilt, and no number is used twice."""
    last_hit = connection.scalar(sa.select(sa.func.max(hits.c.id))) or 0
    return {LEDGER: ledger.size(connection), HITS: last_hit + 1}


def after(folder: DataFolder, places: Places, mask: Mask | None, server_id: str) -> Portion:
    hide: Hide = mask.text if mask else str
    columns = ledger.entries.c
    is_new = (columns.number >= places.get(LEDGER, 0), columns.kind.in_(_MESSAGES))
    new_hits = (
        sa.select(hits, *rules.c["title", "level", "tactics", "techniques"])
        .add_columns(
            logs.c.id.label("log_id"), logs.c.origin.label("log_origin"), STATUS.label("status")
        )
        .select_from(JUDGED.join(logs, logs.c.number == hits.c.log))
        .where(hits.c.id >= places.get(HITS, 0), STATUS != "excepted")
    )
    with folder.reading() as connection:
        entries = ledger.rows(connection, *is_new, limit=MOST_ALERTS)
        found = connection.execute(new_hits.order_by(hits.c.id).limit(MOST_ALERTS)).all()
        moved = reached = ends(connection)
    if len(entries) == MOST_ALERTS:
        moved = moved | {LEDGER: entries[-1].number + 1}
    if len(found) == MOST_ALERTS:
        moved = moved | {HITS: found[-1].id + 1}
    documents = [
        _of_entry(server_id, row.number, entry, hide) if entry else None
        for row in entries
        for entry in [decode(row.entry)]
    ]
    documents += [_of_hit(hit, hide) for hit in found]
    # The ledger grows all the time. Its cursor is not worth a write for each other entry.
    is_worth_saving = documents or moved[LEDGER] - places.get(LEDGER, 0) > MOST_ALERTS
    return Portion(documents, moved if is_worth_saving else {}, is_last=moved == reached)


def _of_entry(server_id: str, number: int, entry: Entry, hide: Hide) -> Document:
    details = {
        name: hide(value) if isinstance(value, str) else value
        for name, value in entry.details.items()
        if value is not None
    }
    subject, _, action = entry.kind.partition(".")
    host, log, message = (details.pop(name, None) for name in ("host", "log", "message"))
    about = {"id": details.pop("alert" if subject == "alert" else f"{subject}_alert", None)}
    if isinstance(finding := details.get("finding"), str):
        about["title"] = title(finding)
    return {
        "@timestamp": iso_time(entry.time),
        "message": message or _MESSAGES.get(entry.kind),
        "event": {
            "id": f"{server_id}-ledger-{number}",
            "kind": "alert" if action == "raise" else "event",
            "category": ["intrusion_detection"],
            "module": "sealtrace",
            "dataset": f"sealtrace.{subject}",
            "action": entry.kind,
        },
        **({"host": {"name": host}} if host else {}),
        "sealtrace": {
            "alert": {**details, **about, "actor": entry.actor},
            "ledger_entry": number,
            **({"log": log} if log else {}),
        },
    }


def _of_hit(hit: ledger.Row, hide: Hide) -> Document:
    own = {"event": hit.event, "log": hit.log_id, "level": LEVELS[hit.level], "status": hit.status}
    own["origin"] = hit.log_origin
    if hit.step is not None:
        own |= {"reconstructed": True, "instances": hit._mapping["count"]}
    return {
        "@timestamp": iso_time(hit.time * 1000),
        "message": hit.title,
        "event": {
            "id": f"{hit.event}-{hit.rule}",
            "kind": "alert",
            "category": ["intrusion_detection"],
            "module": "sealtrace",
            "dataset": "sealtrace.detection",
            "action": "detection",
            "severity": hit.level,
        },
        "host": {"name": hit.host},
        "rule": {"id": hit.rule, "name": hit.title},
        "threat": {"tactic": {"name": hit.tactics}, "technique": {"id": hit.techniques}},
        **({"process": {"executable": hide(hit.executable)}} if hit.executable else {}),
        **({"user": {"name": hit.user}} if hit.user else {}),
        "sealtrace": own,
    }
