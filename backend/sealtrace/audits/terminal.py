"""Plans, reports and recoveries as a person reads them."""

from sealtrace.audits.schemas import (
    AuditReport,
    AuditSettings,
    HostName,
    Plan,
    RecoveredLog,
    Recovery,
    ReplicaMap,
    ResultList,
)
from sealtrace.console import output
from sealtrace.evidence.schemas import BlockSpan
from sealtrace.evidence.wording import counted, name_blocks
from sealtrace.text import display
from sealtrace.verification.commands import print_finding


def describe_settings(settings: AuditSettings) -> str:
    return (
        f"Every {settings['period']:g} s a host audits {counted(settings['challenges'], 'peer')}, "
        f"with a timeout of {settings['timeout']:g} s. "
        f"Each block gets {counted(settings['replicas'], 'replica')}."
    )


def print_plan(plan: Plan) -> None:
    detection, network, suggestion = plan["detection"], plan["network"], plan["suggestion"]
    output.print_line(
        f"An attacked host has {counted(plan['hosts'], 'peer')}, and {plan['compromised']:,} "
        f"of them collude with it. {describe_settings(plan['settings'])}"
    )
    output.print_line()
    chance, logarithm = _chance(plan["failure_probability"]), plan["log10_failure_probability"]
    if logarithm is not None and not plan["failure_probability"]:
        chance = f"about 1e{logarithm:.0f}"
    lines = {
        "A block reaches only colluders": chance,
        "The same, if the host reorders challenges": _chance(plan["reordering"]["total"]),
        "Audited again within the period": _share(plan["share_within_period"]),
        "Time until an honest peer notices": (
            "never, as none is honest"
            if detection["mean_seconds"] is None
            else f"{detection['mean_seconds']:,.1f} s on average, "
            f"and under {detection['p99_seconds']:,.1f} s in 99% of cases"
        ),
        "Network, besides the replicated blocks": (
            f"{network['protocol_bytes_per_second']:,.0f} bytes/s a host, "
            f"{_share(network['overhead'])} of its log's "
            f"{network['log_bytes_per_second']:,.0f}"
        ),
    }
    for label, text in lines.items():
        output.print_line(f"  {label:<42} {text}")
    output.print_line()
    if not suggestion:
        output.print_line(f"No settings bring the chance down to {plan['target']:g}.")
        return
    output.print_line(
        f"For a chance of at most {plan['target']:g} with reordering "
        f"(this gives {suggestion['total_probability']:.3g}):"
    )
    flags = " ".join(f"--{name} {value:g}" for name, value in suggestion["settings"].items())
    output.print_line(f"  sealtrace audits set {flags}")


def print_report(report: AuditReport) -> None:
    output.print_line(describe_settings(report["settings"]))
    if not report["hosts"]:
        output.print_line("No host takes part yet; set `peer_listen` in each agent's settings.")
        return
    rows = [
        (
            display(host["name"]),
            host["log"][:16],
            host["address"],
            host["status"],
            "never" if (ago := host["seconds_since_audit"]) is None else f"{ago:,.0f} s ago",
            *(f"{host[count]:,}" for count in ("passed", "failed", "performed")),
            _share(host["share_within_period"]),
            f"{host['replicated_blocks']:,}",
            f"{host['blocks']:,}",
        )
        for host in report["hosts"]
    ]
    numbers = ["Audited", "Passed", "Failed", "Performed", "Within T", "Replicated", "Stored"]
    output.print_line()
    output.print_table(["Host", "Log", "Address", "Status", *numbers], rows, right=numbers)
    output.print_line()
    intervals = report["intervals"]
    output.print_line(
        f"From {report['start']} to {report['end']}: {counted(report['passed'], 'audit')} passed, "
        f"and {report['failed']:,} failed."
    )
    if intervals["count"]:
        output.print_line(
            f"{_share(intervals['share_within_period'])} were followed by another in a period "
            f"(expected: {_share(intervals['expected_share'])}). "
            f"The longest wait was {intervals['longest']:,.1f} s."
        )
    if report["kept_since"] and report["kept_since"] > report["start"]:
        output.warn(f"Some results from before {report['kept_since']} are only in the evidence.")


def print_results(found: ResultList) -> None:
    if not found["results"]:
        output.print_line("There are no such results.")
        return
    rows = [
        (
            result["time"],
            display(result["auditor"]["name"]),
            display(result["audited"]["name"]),
            result["outcome"],
            _numbers(result["replicated"]),
            f"block {result['sealed']['block']}, record {result['sealed']['record']}",
            result["detail"],
        )
        for result in found["results"]
    ]
    output.print_table(["Time", "Auditor", "Audited", "Result", "Kept", "Sealed in", "Why"], rows)
    if found["next"] is not None:
        output.warn("There are older results; raise --limit to see them.")


def print_replicas(found: ReplicaMap) -> None:
    if not found["spans"]:
        output.print_line(f"No peer has confirmed a replica of {display(found['host']['name'])}.")
        return
    rows = [
        (
            _numbers([span["blocks"]]),
            f"{len(span['holders'])} of {found['replicas']}",
            _names(span["holders"]),
            _names(span["failed"]),
        )
        for span in found["spans"]
    ]
    output.print_table(["Blocks", "Replicas", "Held by", "Failed the audit of"], rows)
    if found["next"] is not None:
        output.warn("There are older blocks; raise --limit to see them.")


def print_recovery(recovery: Recovery) -> None:
    for log in recovery["logs"]:
        _print_recovered(log)
    output.print_line(
        f"{'complete' if recovery['complete'] else 'incomplete'}: "
        f"{counted(recovery['recovered_blocks'], 'block')} recovered in "
        f"{recovery['seconds']:.1f} s. The verdict is now {recovery['verdict']}."
    )


def _print_recovered(log: RecoveredLog) -> None:
    host = log["host"]
    output.print_line(
        f"{display(host['name'])}, log {host['log'][:16]}: {counted(log['blocks'], 'block')}, "
        f"{log['verdict']}"
    )
    lines = {
        "Added": _numbers(log["added"]),
        "Repaired": _numbers(log["repaired"]),
        "Missing": _numbers(log["missing"]),
        "Stranded": _numbers(log["stranded"]),
        "Pruned": _numbers(log["pruned"]),
        "Set aside": ", ".join(log["set_aside"]),
    }
    for label, text in lines.items():
        if text:
            output.print_line(f"  {label:<9} {text}")
    output.print_line()
    rows = [
        (
            display(source["peer"]["name"]),
            *(f"{source[count]:,}" for count in ("held_blocks", "fetched_blocks", "fetched_bytes")),
            f"{source['bad_replicas']:,}",
            _numbers(source["withheld"]),
            source["problem"],
        )
        for source in log["sources"]
    ]
    if rows:
        numbers = ["Holds", "Fetched", "Bytes", "Bad"]
        output.print_table(["Peer", *numbers, "Withheld", "Problem"], rows, right=numbers)
        output.print_line()
    for finding in log["findings"]:
        print_finding(finding)
    if log["stranded"]:
        output.warn(
            "Peers hold the stranded blocks, but they do not continue the stored log. If the host "
            "is gone, retire it and run this again, so that its log may go on past a hole."
        )


def _chance(chance: float) -> str:
    return f"{chance:.4g}" + (f" (1 in {1 / chance:,.0f})" if 1e-12 < chance <= 0.5 else "")


def _share(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def _numbers(spans: list[BlockSpan]) -> str:
    return name_blocks(*spans).partition(" ")[2] if spans else ""


def _names(hosts: list[HostName]) -> str:
    return ", ".join(display(host["name"]) for host in hosts)
