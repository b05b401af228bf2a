"""Alerts that last until a host is back. Callers hold `Fleet.judging`."""

from sealtrace.alerts import service as alerts
from sealtrace.evidence.schemas import Finding
from sealtrace.fleet import incidents
from sealtrace.fleet.incidents import MISSING_BLOCKS, UNANSWERED
from sealtrace.fleet.live import Fleet, LiveHost
from sealtrace.fleet.wording import moment
from sealtrace.folder import DataFolder


def sound(folder: DataFolder, host: LiveHost, finding: Finding) -> None:
    kind, blocks = finding["kind"], finding["blocks"]
    assert blocks, "an alarm names the block that we expect"
    if kind in host.alarms:
        return
    # The alert comes first, as it works on a full disk.
    alerts.raise_findings(folder, [finding], now=folder.shared(Fleet).clock.now())
    with folder.transaction() as connection:
        incidents.add(connection, host.log.id, finding)
    host.alarms[kind] = blocks["first"]


def settle(folder: DataFolder, host: LiveHost) -> None:
    """Clear what turned out to be a partition, and end what is over but was not harmless."""
    fleet, log_id = folder.shared(Fleet), host.log.id
    for kind, expected in list(host.alarms.items()):
        with fleet.lock:
            outcome = _outcome(host, kind, expected)
        if outcome is None:
            continue
        (is_harmless, explanation), now = outcome, fleet.clock.now()
        if is_harmless:
            alerts.clear(folder, log_id, kind, explanation, now=now)
        else:
            alerts.end(folder, log_id, kind, explanation, moment(now), now=now)
        with folder.transaction() as connection:
            incidents.remove(connection, log_id, kind)
        del host.alarms[kind]


def _outcome(host: LiveHost, kind: str, expected: int) -> tuple[bool, str] | None:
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
    if coverage.first >= expected:
        return False, "The host is back, but its agent did not run and seal throughout."
    if coverage.is_behind:
        return None
    return True, "The host is back with an unbroken log, so it was only cut off. Nothing is lost."
