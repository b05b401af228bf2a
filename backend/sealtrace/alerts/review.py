"""What people do with alerts: list them, read one, and acknowledge them."""

from sqlalchemy import Connection

from sealtrace.actor import current_actor
from sealtrace.alerts import notices, repository, service
from sealtrace.alerts.backlog import Backlog
from sealtrace.alerts.repository import StoredAlert, alerts, history, occurrences
from sealtrace.alerts.schemas import (
    DEFAULT_ALERTS,
    LISTED_OCCURRENCES,
    AcknowledgedAlerts,
    Alert,
    AlertDetail,
    AlertFilter,
    AlertList,
    HistoryEntry,
    Occurrence,
    SeenAlert,
)
from sealtrace.alerts.wording import bounded, checked_reason, title
from sealtrace.clock import iso_millisecond
from sealtrace.delivery import outbox
from sealtrace.errors import BadInput, Conflict, NotFound
from sealtrace.evidence.schemas import VERDICTS, Verdict
from sealtrace.folder import DataFolder
from sealtrace.ledger import service as ledger

MAX_ALERTS = 10_000
MAX_ACKNOWLEDGED = 1000
_MAX_NUMBER = 2**63 - 1


def list_alerts(
    folder: DataFolder,
    status: AlertFilter = "current",
    *,
    host: str | None = None,
    log: str | None = None,
    verdict: Verdict | None = None,
    limit: int = DEFAULT_ALERTS,
    offset: int = 0,
    warnings: bool = False,
) -> AlertList:
    if not (0 <= limit <= MAX_ALERTS and 0 <= offset <= _MAX_NUMBER):
        raise BadInput(f"Give a limit from 0 to {MAX_ALERTS:,}, and an offset of 0 or more.")
    wanted = {"host": host, "log": log, "verdict": verdict}
    where = [alerts.c[name] == bounded(value) for name, value in wanted.items() if value]
    if status != "all":
        statuses = ["open", "acknowledged"] if status == "current" else [status]
        where.append(alerts.c.status.in_(statuses))
    backlog = folder.shared(Backlog)
    if backlog.failure is None:
        backlog.store([])  # What an earlier process had to leave.
    with folder.reading() as connection:
        found = repository.select_alerts(connection, *where, limit=limit, offset=offset)
        listed = AlertList(
            alerts=[_shown(alert) for alert in found],
            total=repository.count(connection, alerts, *where),
            open=count_open(connection),
            unstored=backlog.findings(),
        )
    if warnings:
        listed["warnings"] = service.warnings(folder)
    return listed


def count_open(connection: Connection) -> dict[str, int]:
    counts: dict[str, int] = dict.fromkeys(VERDICTS[1:], 0)
    for _, verdict, number in repository.count_open(connection):
        counts[verdict] += number
    return counts


def show_alert(folder: DataFolder, number: int, offset: int = 0) -> AlertDetail:
    """`offset` skips the newest occurrences."""
    if not 0 <= offset <= _MAX_NUMBER:
        raise BadInput("Give an offset of 0 or more.")
    with folder.reading() as connection:
        alert = _find(connection, number)
        found = repository.select_occurrences(
            connection, occurrences.c.alert == number, limit=LISTED_OCCURRENCES + 1, offset=offset
        )
        past = history.select().where(history.c.alert == number).order_by(history.c.id)
        return {
            **_shown(alert),
            "occurrences": [
                Occurrence(
                    finding=occurrence.finding,
                    seen_at=iso_millisecond(occurrence.seen_at),
                    count=occurrence.folded or 1,
                    state=occurrence.state,
                    explanation=occurrence.explanation,
                )
                for occurrence in found[:LISTED_OCCURRENCES]
            ],
            "more_occurrences": len(found) > LISTED_OCCURRENCES,
            "history": [
                HistoryEntry(at=iso_millisecond(r.at), action=r.action, actor=r.actor, note=r.note)
                for r in connection.execute(past)
            ],
            "deliveries": outbox.deliveries(connection, notices.subject(number)),
        }


def acknowledge(
    folder: DataFolder, seen: list[SeenAlert], reason: str, now: float
) -> AcknowledgedAlerts:
    """All of them, or none."""
    reason, actor = checked_reason(reason), current_actor()
    if not 1 <= len(seen) <= MAX_ACKNOWLEDGED:
        raise BadInput(f"Name from 1 to {MAX_ACKNOWLEDGED:,} alerts to acknowledge.")
    with folder.transaction() as connection:
        chosen = {one["id"]: _as_seen(connection, one) for one in seen}
        for alert in chosen.values():
            change = {"acknowledged_at": now, "acknowledged_by": actor, "reason": reason}
            repository.update(connection, alerts, alert.id, status="acknowledged", **change)
            repository.add_history(connection, alert.id, now, "acknowledged", reason, actor)
            ledger.record(
                connection,
                "alert.acknowledge",
                alert=alert.id,
                log=alert.log,
                host=alert.host,
                count=alert.occurred,
                reason=reason,
            )
        return {"alerts": [_shown(repository.get_alert(connection, number)) for number in chosen]}


def _as_seen(connection: Connection, seen: SeenAlert) -> StoredAlert:
    alert, count = _find(connection, seen["id"]), seen.get("count")
    if alert.status != "open":
        by = f" by {alert.acknowledged_by}" if alert.status == "acknowledged" else ""
        raise Conflict(
            f"Alert {alert.id} was {alert.status}{by} already; leave it out.",
            code="not-open",
            alert=alert.id,
        )
    if count is not None and count != alert.occurred:
        raise Conflict(
            f"The count of alert {alert.id} is now {alert.occurred:,}, not {count:,}; "
            "read it again before you acknowledge it.",
            code="unseen-occurrences",
            alert=alert.id,
        )
    return alert


def _find(connection: Connection, number: int) -> StoredAlert:
    if 0 < number <= _MAX_NUMBER:
        for alert in repository.select_alerts(connection, alerts.c.id == number):
            return alert
    raise NotFound(f"There is no alert {number}; `sealtrace alerts list` shows them.")


def _shown(alert: StoredAlert) -> Alert:
    finding = alert.finding
    return Alert(
        id=alert.id,
        host=alert.host,
        log=alert.log,
        verdict=alert.verdict,
        kind=alert.kind,
        title=title(alert.kind),
        message=finding["message"],
        blocks=finding["blocks"],
        after=finding["after"],
        before=finding["before"],
        still_provable=finding["still_provable"],
        remedy=finding["remedy"],
        status=alert.status,
        count=alert.occurred,
        first_seen=iso_millisecond(alert.first_seen),
        last_seen=iso_millisecond(alert.last_seen),
        ended_at=iso_millisecond(alert.ended_at) if alert.ended_at else None,
        acknowledged_at=iso_millisecond(alert.acknowledged_at) if alert.acknowledged_at else None,
        acknowledged_by=alert.acknowledged_by,
        reason=alert.reason,
    )
