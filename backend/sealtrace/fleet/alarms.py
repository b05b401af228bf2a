"""Alerts that last until a host is back. Callers hold `Fleet.judging`."""

from sealtrace.alerts import service as alerts
from sealtrace.alerts.incidents import MISSING_BLOCKS, UNANSWERED
from sealtrace.clock import iso_millisecond
from sealtrace.evidence.schemas import Finding
from sealtrace.fleet.live import Fleet, LiveHost
from sealtrace.folder import DataFolder
from sealtrace.settings.service import current


def sound(folder: DataFolder, host: LiveHost, finding: Finding) -> None:
    if finding["kind"] not in host.alarms:
        alerts.raise_findings(folder, [finding], now=folder.shared(Fleet).clock.now())
        host.note_alarm(finding)


def settle(folder: DataFolder, host: LiveHost) -> None:
    """Clear what proved a partition or a reboot, and end what is over but was not harmless."""
    fleet, log_id = folder.shared(Fleet), host.log.id
    for kind, expected in list(host.alarms.items()):
        grace = current(folder)["stop_grace_seconds"]
        with fleet.lock:
            outcome = _outcome(host, kind, expected, grace)
        if outcome is None:
            continue
        (is_harmless, explanation), now = outcome, fleet.clock.now()
        if is_harmless:
            alerts.clear(folder, log_id, kind, explanation, now=now)
        else:
            alerts.end(folder, log_id, kind, explanation, iso_millisecond(now), now=now)
        del host.alarms[kind]


def _outcome(host: LiveHost, kind: str, expected: int, grace: int) -> tuple[bool, str] | None:
    """Whether it was harmless, and why it is over. `None` while it lasts."""
    coverage = host.seen.coverage
    if kind == MISSING_BLOCKS:
        return (False, "The host's log has continued.") if host.blocks > expected else None
    if host.revocation:
        action = "revoked" if host.is_revoked else "retired"
        return False, f"{host.revocation['by']} {action} the host ({host.revocation['reason']})."
    if coverage is None or coverage.last < expected:
        return None
    if kind == UNANSWERED and host.seen.answered < expected:
        return None
    if expected == 0:
        return False, "The host has sent its first block."
    if coverage.broken >= expected:
        return False, "The host is back, but its agent did not run and seal throughout."
    if coverage.away >= grace:
        return False, f"The host is back, but its agent was stopped for {coverage.away:,.0f} s."
    if coverage.is_behind:
        return None
    if coverage.away:
        return True, "The host is back with an unbroken log, after a clean stop. Nothing is lost."
    return True, "The host is back with an unbroken log, so it was only cut off. Nothing is lost."
