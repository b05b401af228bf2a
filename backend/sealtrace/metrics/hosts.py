"""One series a host for each figure. What is not known yet is left out, never 0."""

from collections.abc import Callable, Iterator
from typing import get_args

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from sealtrace.clock import moment
from sealtrace.evidence.schemas import VERDICTS
from sealtrace.fleet.schemas import Host, HostStatus
from sealtrace.text import printable

# A host that enrolled twice has one name and two logs.
_LABELS = ["host", "log"]


def timestamp(iso: str | None) -> float | None:
    return moment(iso) if iso else None


_FIGURES: dict[str, tuple[str, Callable[[Host], float | None]]] = {
    "verdict": (
        "Worst open alert: 0 none, 1 gaps, 2 suspicious, 3 tampered.",
        lambda host: VERDICTS.index(host["verdict"]),
    ),
    "open_alerts": ("Open alerts.", lambda host: host["open_alerts"]),
    "last_block_timestamp_seconds": (
        "When the newest block arrived.",
        lambda host: timestamp(host["last_block_at"]),
    ),
    "lag_seconds": ("How long the newest block took to arrive.", lambda host: host["lag_seconds"]),
    "spool_bytes": ("Sealed, but not acknowledged.", lambda host: host["spool_bytes"]),
    "spool_limit_bytes": ("The most that the spool holds.", lambda host: host["spool_limit"]),
    "events_per_second": ("The recent rate of events.", lambda host: host["events_per_second"]),
    "clock_offset_seconds": (
        "How far the host's clock is ahead of the server's.",
        lambda host: host["clock_offset_seconds"],
    ),
    "stored_bytes": ("Evidence on the server.", lambda host: host["stored_bytes"]),
    "blocks_total": ("Blocks in the log.", lambda host: host["blocks"]),
    "records_total": ("Records in the log.", lambda host: host["records"]),
}


def families(hosts: list[Host]) -> Iterator[Metric]:
    by_status = GaugeMetricFamily("sealtrace_hosts", "Enrolled hosts.", labels=["status"])
    for status in get_args(HostStatus):
        by_status.add_metric([status], sum(host["status"] == status for host in hosts))
    yield by_status

    labelled = [([printable(host["name"]), host["log"][:16]], host) for host in hosts]
    info = GaugeMetricFamily(
        "sealtrace_host_info", "Always 1.", labels=[*_LABELS, "status", "assurance"]
    )
    for labels, host in labelled:
        info.add_metric([*labels, host["status"], host["assurance"]], 1)
    yield info

    for name, (meaning, read) in _FIGURES.items():
        kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
        family = kind(f"sealtrace_host_{name}", meaning, labels=_LABELS)
        for labels, host in labelled:
            if (value := read(host)) is not None:
                family.add_metric(labels, value)
        yield family
