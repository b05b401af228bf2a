"""Ends or clears occurrences. An alert is cleared only when every one of its occurrences is:
a harmless silence must not wipe out an earlier one that was not.
"""

from sqlalchemy import Connection

from sealtrace.alerts import notices, repository
from sealtrace.alerts.raising import time_span
from sealtrace.alerts.repository import StoredOccurrence, alerts, in_group, occurrences
from sealtrace.delivery import outbox
from sealtrace.delivery.schemas import Event
from sealtrace.ledger import service as ledger


def unsettled(connection: Connection, log: str | None, kind: str) -> list[StoredOccurrence]:
    where = in_group(occurrences, log, kind), occurrences.c.state == "standing"
    return repository.select_occurrences(connection, *where)


def settle(
    connection: Connection,
    found: list[StoredOccurrence],
    harmless: bool,
    explanation: str,
    before: str,
    now: float,
) -> None:
    for occurrence in found:
        finding = occurrence.finding.copy()
        finding["before"] = finding["before"] or before
        # Nothing excuses tampering, and a fold stands for more than the one that proved harmless.
        cleared = harmless and finding["verdict"] != "tampered" and occurrence.folded <= 1
        repository.update(
            connection,
            occurrences,
            occurrence.id,
            state="cleared" if cleared else "ended",
            explanation=explanation,
            finding=finding,
            **time_span(finding),
        )
    for alert in sorted({occurrence.alert for occurrence in found}):
        _settle_alert(connection, alert, explanation, now)


def _settle_alert(connection: Connection, number: int, explanation: str, now: float) -> None:
    earlier = repository.get_alert(connection, number)
    own = repository.select_occurrences(connection, occurrences.c.alert == number)
    remaining = [occurrence for occurrence in own if occurrence.state != "cleared"]
    shown = (remaining or own)[0].finding
    shown = next((o.finding for o in remaining if o.finding["verdict"] == earlier.verdict), shown)
    standing = any(occurrence.state == "standing" for occurrence in remaining)
    repository.update(
        connection,
        alerts,
        number,
        finding=shown,
        verdict=shown["verdict"],
        status=earlier.status if remaining else "cleared",
        ended_at=None if standing else now,
    )
    repository.add_history(
        connection, number, now, "ended" if remaining else "cleared", explanation
    )
    if not remaining:
        details = {"log": earlier.log, "host": earlier.host, "explanation": explanation}
        ledger.record(connection, "alert.clear", alert=number, **details)
    if not remaining or (earlier.status == "open" and not standing):
        event: Event = "ended" if remaining else "cleared"
        notice = notices.of_alert(repository.get_alert(connection, number), event, now, explanation)
        outbox.enqueue(connection, notice, now)
