"""The fleet at a glance."""

from sealtrace.alerts import incidents
from sealtrace.alerts.service import in_maintenance, standing
from sealtrace.anchors import judging
from sealtrace.anchors.service import summary
from sealtrace.assurance import levels
from sealtrace.clock import iso_millisecond, iso_second
from sealtrace.evidence.schemas import Verdict
from sealtrace.fleet import repository
from sealtrace.fleet.coverage import LATE_SECONDS
from sealtrace.fleet.findings import noted_findings
from sealtrace.fleet.live import Fleet, LiveHost
from sealtrace.fleet.schemas import Host, HostDetail, HostList, HostStatus
from sealtrace.folder import DataFolder

Standing = dict[str, tuple[Verdict, int]]


def list_hosts(folder: DataFolder) -> HostList:
    fleet = folder.shared(Fleet)
    with folder.reading() as connection:
        alerts = standing(connection)
    hosts = [_describe(folder, host, alerts) for host in in_order(fleet)]
    return {"now": iso_millisecond(fleet.clock.now()), "hosts": hosts}


def show_host(folder: DataFolder, log_id: str) -> HostDetail:
    fleet = folder.shared(Fleet)
    host = fleet.host(log_id)
    lines = host.unsaved.rule_lines
    judging.catch_up(folder, log_id)
    with folder.reading() as connection:
        alerts, found = standing(connection), noted_findings(connection, host.log)
        anchor = summary(connection, log_id)
        if lines is None:
            lines = repository.rule_lines(connection, log_id)
    namesakes = [other for other in in_order(fleet) if other.name.lower() == host.name.lower()]
    return {
        **_describe(folder, host, alerts),
        "rule_lines": lines,
        "other_enrolments": [other.log.id for other in namesakes if other is not host],
        "incidents": found,
        "anchor": anchor,
    }


def in_order(fleet: Fleet) -> list[LiveHost]:
    return sorted(fleet.hosts(), key=lambda host: (host.name, host.log.number))


def _describe(folder: DataFolder, host: LiveHost, alerts: Standing) -> Host:
    clock = folder.shared(Fleet).clock
    log, seen, coverage, report = host.log, host.seen, host.seen.coverage, host.seen.report
    verdict, open_alerts = alerts.get(log.id, ("intact", 0))
    # An agent polls no more after its last block, so its last report is out of date.
    spool = report if host.is_running else None
    return Host(
        name=host.name,
        log=log.id,
        assurance=levels.newest(folder, log),
        status=_status(folder, host, clock.now()),
        verdict=verdict,
        open_alerts=open_alerts,
        token_id=host.token,
        enrolled_at=iso_second(log.created_at),
        last_contact=iso_millisecond(seen.contact) if seen.contact else None,
        last_block_at=iso_millisecond(coverage.arrived) if coverage else None,
        blocks=host.blocks,
        records=log.records,
        stored_bytes=log.stored_bytes,
        lag_seconds=None if seen.lag is None else round(seen.lag, 3),
        unshipped_blocks=max(spool.blocks - host.blocks, 0) if spool else None,
        spool_bytes=spool.spool_bytes if spool else None,
        spool_limit=report.spool_limit if report else None,
        events_per_second=round(host.rate(clock.steady()), 1),
        clock_offset_seconds=report.clock_offset if report else None,
        source=report.source if report else None,
        version=report.version if report else None,
        rules=seen.rules,
        last_challenge=seen.last_challenge,
        revocation=host.revocation,
    )


def _status(folder: DataFolder, host: LiveHost, now: float) -> HostStatus:
    coverage = host.seen.coverage
    if host.revocation:
        return "revoked" if host.is_revoked else "retired"
    if host.alarms.get(incidents.SILENT, -1) >= host.blocks:
        return "silent"
    if coverage and not coverage.stopped and now - coverage.arrived <= LATE_SECONDS:
        return "behind" if coverage.is_behind else "live"
    if incidents.SILENT in host.alarms:
        return "silent"
    if in_maintenance(folder, host.name, now):
        return "maintenance"
    if coverage is None:
        return "waiting"
    return "stopped" if coverage.stopped else "late"
