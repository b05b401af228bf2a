"""Alerts and warnings as the notices that `delivery` sends."""

from sealtrace.alerts.repository import StoredAlert
from sealtrace.alerts.schemas import HealthWarning
from sealtrace.alerts.wording import facts, title
from sealtrace.clock import iso_second
from sealtrace.delivery.schemas import Event, Notice
from sealtrace.evidence.schemas import Finding


def subject(alert: int) -> str:
    return f"alert/{alert}"


def of_alert(alert: StoredAlert, event: Event, now: float, outcome: str | None = None) -> Notice:
    notice = _of_finding(alert.finding, subject(alert.id), event, alert.occurred, now)
    notice["page"] = f"/alerts/{alert.id}"
    if event == "cleared":
        notice["facts"] = {}
    if outcome:
        notice["facts"] = {"Outcome": outcome, **notice["facts"]}
    return notice


def of_unstored(finding: Finding, count: int, now: float) -> Notice:
    name = f"unstored/{finding['log'] or 'server'}/{finding['kind']}"
    return _of_finding(finding, name, "raised" if count == 1 else "repeated", count, now)


def _of_finding(finding: Finding, name: str, event: Event, count: int, now: float) -> Notice:
    verdict = finding["verdict"]
    assert verdict != "intact"
    return Notice(
        subject=name,
        event=event,
        verdict=verdict,
        kind=finding["kind"],
        title=title(finding["kind"]),
        host=finding["host"],
        log=finding["log"],
        message=finding["message"],
        facts=facts(finding),
        count=count,
        time=iso_second(now),
        page="/alerts",
    )


def of_warning(warning: HealthWarning, event: Event, now: float) -> Notice:
    return Notice(
        subject=f"warning/{warning['log'] or 'server'}/{warning['kind']}",
        event=event,
        verdict="warning",
        kind=warning["kind"],
        title=warning["title"],
        host=warning["host"],
        log=warning["log"],
        message=warning["message"],
        facts={} if event == "resolved" else {"What to do": warning["remedy"]},
        count=1,
        time=iso_second(now),
        page="/alerts",
    )
