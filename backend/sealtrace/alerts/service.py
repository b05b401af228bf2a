"""What other features tell the alerts, and ask of them. Saying the same twice changes nothing.

Call the functions that take a folder outside any transaction. None fails on a full disk.
"""

import time
from collections.abc import Iterable
from typing import Literal

from sqlalchemy import Connection

from sealtrace.alerts import repository
from sealtrace.alerts.backlog import Backlog
from sealtrace.alerts.changes import Change, Raise, Settle
from sealtrace.alerts.health import Health
from sealtrace.alerts.maintenance import Calendar
from sealtrace.alerts.schemas import HealthWarning
from sealtrace.alerts.wording import bounded, bounded_finding
from sealtrace.clock import iso_second
from sealtrace.evidence.schemas import VERDICTS, Finding, Verdict
from sealtrace.folder import DataFolder


def raise_findings(
    folder: DataFolder,
    findings: Iterable[Finding],
    key: str | None = None,
    *,
    now: float | None = None,
) -> None:
    """An occurrence is a log, a kind, and `key` or else the first block. A known one changes
    nothing, even if acknowledged. A new one joins the open alert of its log and kind, or opens one.
    """
    at = time.time() if now is None else now
    asked: list[Change] = [
        Raise(action="raise", at=at, key=key, finding=bounded_finding(finding))
        for finding in findings
    ]
    if asked:
        folder.shared(Backlog).submit(asked)


def clear(
    folder: DataFolder,
    log: str | None,
    kind: str,
    explanation: str,
    *,
    now: float | None = None,
) -> None:
    """The occurrences that have not ended proved harmless."""
    _settle(folder, "clear", log, kind, explanation, None, now)


def end(
    folder: DataFolder,
    log: str | None,
    kind: str,
    explanation: str,
    before: str,
    *,
    now: float | None = None,
) -> None:
    """The condition was over at `before`, but still needs acknowledging. No `clear` undoes this."""
    _settle(folder, "end", log, kind, explanation, before, now)


def _settle(
    folder: DataFolder,
    action: Literal["clear", "end"],
    log: str | None,
    kind: str,
    explanation: str,
    before: str | None,
    now: float | None,
) -> None:
    at = time.time() if now is None else now
    change = Settle(
        action=action,
        at=at,
        log=log,
        kind=kind,
        explanation=bounded(explanation),
        before=before or iso_second(at),
    )
    folder.shared(Backlog).submit([change])


def warn(
    folder: DataFolder,
    kind: str,
    message: str,
    remedy: str,
    log: str | None = None,
    host: str | None = None,
) -> None:
    """A health warning stands until `unwarn`, or until this process ends."""
    folder.shared(Health).warn(kind, message, remedy, log, host, time.time())


def unwarn(folder: DataFolder, kind: str, log: str | None = None) -> None:
    folder.shared(Health).unwarn(kind, log)


def warnings(folder: DataFolder) -> list[HealthWarning]:
    return folder.shared(Health).current()


def in_maintenance(folder: DataFolder, host: str, now: float) -> bool:
    """Whether silence and unanswered challenges are excused. Nothing else ever is."""
    return folder.shared(Calendar).covers(host, now)


def standing(connection: Connection) -> dict[str, tuple[Verdict, int]]:
    """For each log with open alerts: their worst verdict, and their number."""
    found: dict[str, tuple[Verdict, int]] = {}
    for log, verdict, number in repository.count_open(connection):
        if log is not None:
            worst, others = found.get(log, (verdict, 0))
            found[log] = max(worst, verdict, key=VERDICTS.index), others + number
    return found
