"""Health warnings and metrics: nothing is lost yet, but it could be."""

from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily, Metric

from sealtrace.alerts.service import unwarn, warn
from sealtrace.audits import replicas, wording
from sealtrace.audits.contradictions import contradictions
from sealtrace.audits.live import QUORUM, Accusers, Audits
from sealtrace.evidence.wording import counted
from sealtrace.fleet.coverage import LATE_SECONDS
from sealtrace.fleet.live import Fleet, LiveHost
from sealtrace.folder import DataFolder
from sealtrace.text import printable

FEW_REPLICAS, UNREACHABLE = "few-replicas", "peer-unreachable"
#: No finding: a partition looks the same, and so does a host that snubs an honest auditor.
CONTRADICTED = "contradicted-auditor"

MORE_PEERS = "Set `peer_listen` on more hosts, or lower --replicas with `sealtrace audits set`."
_EITHER_SIDE = (
    "Check the network between them. If nothing is in the way, one side lies: examine both."
)
_OPEN_PORT = "Let the other hosts reach its `peer_address`, and check `sealtrace-agent status`."


def check(
    folder: DataFolder, hosts: dict[int, LiveHost], accusers: Accusers, patience: float, now: float
) -> None:
    audits = folder.shared(Audits)
    roster, wanted = audits.roster, audits.roster.settings["replicas"]
    _set(folder, FEW_REPLICAS, None, too_small(audits), MORE_PEERS)
    disputes = contradictions(audits, hosts, patience)
    for number, host in hosts.items():
        dispute = disputes.get(number) if host.log.id in roster.members else None
        _set(folder, CONTRADICTED, host, dispute and wording.contradicted(*dispute), _EITHER_SIDE)
        standing, coverage = audits.standing(host), host.seen.coverage
        is_sending = host.is_running and coverage and now - coverage.arrived <= LATE_SECONDS
        unreachable = few = None
        if is_sending and host.log.id in roster.members:
            waited = now - audits.expected_since(host, standing.last_answered)
            accused_by = len(accusers.get(host.log.number, ()))
            if waited > roster.overdue_seconds and accused_by >= max(
                min(len(roster.members) - 1, QUORUM), 1
            ):
                unreachable = (
                    f"The host sends its blocks here, but its peers get no answer from "
                    f"{standing.address}, so nobody audits it or keeps its replicas."
                )
            elif not too_small(audits) and _lacks_replicas(folder, host, now):
                few = f"None of the host's recent blocks has {counted(wanted, 'replica')}."
        _set(folder, UNREACHABLE, host, unreachable, _OPEN_PORT)
        _set(folder, FEW_REPLICAS, host, few, "Check its peers' disks, and their `replica_mib`.")


def too_small(audits: Audits) -> str | None:
    members, wanted = len(audits.roster.members), audits.roster.settings["replicas"]
    if not 0 < members <= wanted:
        return None
    hosts = counted(members, "host")
    return f"With {hosts} on the roster, no block can get {counted(wanted, 'replica')}."


def _lacks_replicas(folder: DataFolder, host: LiveHost, now: float) -> bool:
    audits = folder.shared(Audits)
    wanted = audits.roster.settings["replicas"]
    since = now - audits.roster.overdue_seconds * wanted
    if audits.expected_since(host, None) > since:
        return False
    with folder.reading() as connection:
        return not replicas.replicated_blocks(connection, host.log.number, wanted, since)


def _set(
    folder: DataFolder, kind: str, host: LiveHost | None, message: str | None, remedy: str
) -> None:
    log = host.log.id if host else None
    if message:
        warn(folder, kind, message, remedy, log, host.name if host else None)
    else:
        unwarn(folder, kind, log)


def metrics(folder: DataFolder) -> Iterator[Metric]:
    audits = folder.shared(Audits)
    members = [it for it in folder.shared(Fleet).hosts() if it.log.id in audits.roster.members]
    yield GaugeMetricFamily("sealtrace_audit_peers", "Hosts on the roster.", len(members))
    behind = sum(
        max(it.blocks - audits.standing(it).next_block, 0) for it in folder.shared(Fleet).hosts()
    )
    yield GaugeMetricFamily(
        "sealtrace_audit_lag_blocks", "Blocks not read for results yet.", behind
    )
    meanings = {
        "audited_timestamp_seconds": "When an audit of the host last passed.",
        "auditing_timestamp_seconds": "When the host last audited a peer.",
        "witnessed_unshipped_blocks": "Blocks that peers have seen, and the server has not.",
    }
    families = [
        GaugeMetricFamily(f"sealtrace_host_{name}", meaning, labels=["host", "log"])
        for name, meaning in meanings.items()
    ]
    for host in members:
        standing = audits.standing(host)
        values = (
            standing.last_passed,
            standing.last_auditing,
            max(standing.witnessed - host.blocks, 0),
        )
        for family, value in zip(families, values, strict=True):
            if value is not None:
                family.add_metric([printable(host.name), host.log.id[:16]], value)
    yield from families
