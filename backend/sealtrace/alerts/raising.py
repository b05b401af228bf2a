"""Puts a finding into the alert of its log and kind."""

from sqlalchemy import Connection

from sealtrace.actor import acting_as
from sealtrace.alerts import notices, repository
from sealtrace.alerts.repository import StoredAlert, alerts, in_group, occurrences
from sealtrace.alerts.schemas import Action
from sealtrace.clock import moment
from sealtrace.delivery import outbox
from sealtrace.delivery.schemas import Event
from sealtrace.evidence.schemas import VERDICTS, Finding
from sealtrace.ledger import service as ledger

#: An alert keeps this many occurrences apart, and folds the rest into one.
MAX_OCCURRENCES = 500
#: Past this many cleared alerts of one log and kind in a day, the last one is opened again.
MAX_CLEARED_A_DAY = 5


def identity(finding: Finding, key: str | None) -> str:
    if key is not None:
        return f"key:{key}"
    return f"block:{finding['blocks']['first']}" if finding["blocks"] else "log"


def time_span(finding: Finding) -> dict[str, float | None]:
    times = {"starts": finding["after"], "ends": finding["before"]}
    return {column: moment(time) if time else None for column, time in times.items()}


def is_known(connection: Connection, finding: Finding, key: str | None) -> bool:
    group = in_group(occurrences, finding["log"], finding["kind"])
    if repository.count(
        connection, occurrences, group, occurrences.c.key == identity(finding, key)
    ):
        return True
    if key is not None or not (blocks := finding["blocks"]):
        return False
    for fold in repository.select_occurrences(connection, group, occurrences.c.folded > 0):
        covered = fold.finding["blocks"]
        if not covered or not covered["first"] <= blocks["first"] <= covered["last"]:
            continue
        # A fold forgets which of its blocks were meant. Once it is acknowledged, it must not
        # hide new damage between them.
        if finding["verdict"] != "tampered":
            return True
        if repository.get_alert(connection, fold.alert).status == "open":
            return True
    return False


def add(connection: Connection, finding: Finding, key: str | None, now: float) -> None:
    if is_known(connection, finding, key):
        return
    earlier = _alert_to_join(connection, finding, now)
    event: Event = "raised"
    if earlier is None:
        number = repository.insert(
            connection,
            alerts,
            log=finding["log"],
            kind=finding["kind"],
            first_seen=now,
            **_showing(finding),
            **_opened(1, now),
        )
    else:
        number, change = earlier.id, _opened(earlier.occurred + 1, now)
        worse_by = VERDICTS.index(finding["verdict"]) - VERDICTS.index(earlier.verdict)
        if worse_by >= 0 or earlier.status == "cleared":
            change |= _showing(finding)
        repository.update(connection, alerts, number, **change)
        if earlier.status == "open":
            event = "worsened" if worse_by > 0 else "repeated"
    alert = repository.get_alert(connection, number)
    _add_occurrence(connection, alert, finding, identity(finding, key), now)
    action: Action = "raised" if event == "raised" else "repeated"
    repository.add_history(connection, number, now, action, finding["message"])
    if event != "repeated":
        _record(connection, alert)
    outbox.enqueue(connection, notices.of_alert(alert, event, now), now)


def _alert_to_join(connection: Connection, finding: Finding, now: float) -> StoredAlert | None:
    group = in_group(alerts, finding["log"], finding["kind"])
    if found := repository.select_alerts(connection, group, alerts.c.status == "open"):
        return found[0]
    cleared = repository.select_alerts(
        connection, group, alerts.c.status == "cleared", alerts.c.first_seen > now - 86400
    )
    return max(cleared, key=lambda a: a.id) if len(cleared) >= MAX_CLEARED_A_DAY else None


def _showing(finding: Finding) -> dict[str, object]:
    return {"finding": finding, "verdict": finding["verdict"], "host": finding["host"]}


def _opened(occurred: int, now: float) -> dict[str, object]:
    unsettled = dict.fromkeys(("ended_at", "acknowledged_at", "acknowledged_by", "reason"))
    return {"status": "open", "occurred": occurred, "last_seen": now, **unsettled}


def _add_occurrence(
    connection: Connection, alert: StoredAlert, finding: Finding, key: str, now: float
) -> None:
    folded = max(0, alert.occurred - MAX_OCCURRENCES)
    row = {"key": key, "state": "standing", "explanation": None, "folded": folded, "seen_at": now}
    if folded > 1:
        [fold] = repository.select_occurrences(connection, occurrences.c.alert == alert.id, limit=1)
        both = _covering(fold.finding, finding)
        repository.update(connection, occurrences, fold.id, **row, finding=both, **time_span(both))
    else:
        new = {"alert": alert.id, "log": alert.log, "kind": alert.kind, "finding": finding}
        repository.insert(connection, occurrences, **row, **new, **time_span(finding))


def _covering(old: Finding, new: Finding) -> Finding:
    both = max(new, old, key=lambda finding: VERDICTS.index(finding["verdict"])).copy()
    if old["blocks"] and new["blocks"]:
        both["blocks"] = {
            "first": min(old["blocks"]["first"], new["blocks"]["first"]),
            "last": max(old["blocks"]["last"], new["blocks"]["last"]),
        }
    both["after"] = old["after"] and new["after"] and min(old["after"], new["after"])
    both["before"] = old["before"] and new["before"] and max(old["before"], new["before"])
    return both


@acting_as("server")
def _record(connection: Connection, alert: StoredAlert) -> None:
    blocks = alert.finding["blocks"]
    ledger.record(
        connection,
        "alert.raise",
        alert=alert.id,
        log=alert.log,
        host=alert.host,
        finding=alert.kind,
        verdict=alert.verdict,
        message=alert.finding["message"],
        blocks=[blocks["first"], blocks["last"]] if blocks else None,
    )
