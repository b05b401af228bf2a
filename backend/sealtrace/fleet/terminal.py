"""The fleet, as a person reads it in a terminal."""

from collections import Counter
from datetime import datetime

from sealtrace.anchors import terminal as anchors
from sealtrace.console import output
from sealtrace.evidence.wording import counted
from sealtrace.fleet.schemas import (
    Challenge,
    EnrolmentToken,
    Host,
    HostDetail,
    HostList,
    TokenSummary,
)


def show_token(token: EnrolmentToken) -> None:
    output.print_line(token["token"])
    agents = counted(token["uses"], "agent")
    output.warn(
        f"Token {token['id']} enrols {agents} until {token['expires_at']}. "
        "Where the agent is installed, run: sealtrace-agent enrol --server URL --token TOKEN"
    )
    if token["command"]:
        output.warn("To install it too, paste this into a root shell on the host:")
        output.warn(token["command"])
    if not token["command"] or "://127.0.0.1" in token["command"]:
        output.warn("For an install command that works on other machines, add --url URL.")


def show_tokens(tokens: list[TokenSummary]) -> None:
    if not tokens:
        output.print_line("There is no token; `sealtrace hosts token` makes one.")
        return
    rows = [
        (
            token["id"],
            token["status"],
            f"{token['used']:,} of {token['uses']:,}",
            token["expires_at"],
            token["created_by"],
            token["note"],
        )
        for token in tokens
    ]
    output.print_table(("Id", "Status", "Used", "Expires", "Made by", "Note"), rows, {"Id"})


def show_hosts(fleet: HostList) -> None:
    hosts = fleet["hosts"]
    if not hosts:
        output.print_line("No agent has enrolled; `sealtrace hosts token` lets one.")
        return
    has_guests = any(map(_observer, hosts))
    rows = [
        {
            "Host": host["name"],
            **({"Observed": _observer(host)} if has_guests else {}),
            "Log": host["log"][:8],
            "Assurance": host["assurance"],
            "Status": host["status"],
            "Alerts": _alerts(host),
            "Last block": _age(host["last_block_at"], fleet["now"]),
            **_measures(host),
        }
        for host in hosts
    ]
    output.print_table(list(rows[0]), (list(row.values()) for row in rows), _measures(hosts[0]))
    statuses = Counter(host["status"] for host in hosts).most_common()
    output.print_line(
        f"{counted(len(hosts), 'host')}: {', '.join(f'{n} {status}' for status, n in statuses)}."
    )


def show_host(host: HostDetail) -> None:
    challenge = host["last_challenge"]
    facts = {
        "Host": host["name"],
        "Log": host["log"],
        "Assurance": host["assurance"],
        "Observed": _observer(host),
        "TPM anchor": anchors.describe(host["anchor"]),
        "Status": host["status"],
        "Service": service_of(host),
        "Alerts": _alerts(host) or "none open",
        "Evidence": f"{counted(host['blocks'], 'block')}, {counted(host['records'], 'record')}",
        "Last block": host["last_block_at"] or "never",
        "Last contact": host["last_contact"] or "never",
        "Last challenge": challenge and f"{challenge['issued_at']}: {_result(challenge)}",
        **_measures(host),
        "Source": host["source"],
        "Agent": host["version"],
        "Same name": ", ".join(log[:16] for log in host["other_enrolments"]),
        _capture(host): _rules(host),
    }
    for label, text in facts.items():
        if text:
            output.print_line(f"{label + ':':16}{text}")
    for line in host["rule_lines"]:
        output.print_line(f"  {line}")
    for incident in host["incidents"]:
        output.print_line(f"{incident['verdict']}: {incident['message']}")


def show_challenges(challenges: list[Challenge]) -> None:
    if not challenges:
        output.print_line("No host is in service.")
    for challenge in sorted(challenges, key=lambda it: (it["status"] != "passed", it["host"])):
        output.print_line(f"{challenge['host']} ({challenge['log'][:8]}): {_result(challenge)}")


def service_of(host: Host) -> str:
    if not (revocation := host["revocation"]):
        return f"enrolled at {host['enrolled_at']}, with token {host['token_id']}"
    first = revocation["from_block"]
    action = "retired" if first is None else f"revoked from block {first} on,"
    return f"{action} by {revocation['by']} at {revocation['at']} ({revocation['reason']})"


def _result(challenge: Challenge) -> str:
    match challenge["status"]:
        case "passed":
            return f"passed with block {challenge['block']}, in {challenge['seconds']:.2f} s."
        case "failed":
            return f"FAILED. {challenge['reason']}"
    return "pending. The host is sending a backlog, or has had no time to reconnect."


def _alerts(host: Host) -> str:
    return f"{host['open_alerts']} ({host['verdict']})" if host["open_alerts"] else ""


def _measures(host: Host) -> dict[str, str]:
    lag, offset = host["lag_seconds"], host["clock_offset_seconds"]
    spool, limit = host["spool_bytes"], host["spool_limit"]
    return {
        "Lag": "" if lag is None else f"{lag:,.1f} s",
        "Spool": f"{spool / limit:.0%}" if spool is not None and limit else "",
        "Events/s": f"{host['events_per_second']:,.1f}",
        "Clock": "" if offset is None else f"{offset:+z,.1f} s",
    }


def _observer(host: Host) -> str:
    guest = host["rules"] and host["rules"].get("guest")
    return f"from outside, by {guest['hypervisor']}" if guest else ""


def _capture(host: Host) -> str:
    if _observer(host):
        return "Tracer"
    return "Probe" if host["rules"] and "probe" in host["rules"] else "Audit rules"


def _rules(host: Host) -> str:
    if not (rules := host["rules"]):
        return "not sealed"
    if probe := rules.get("probe"):
        lacks = f", without {', '.join(probe['missing_hooks'])}" if probe["missing_hooks"] else ""
        return f"{rules['count']:,} calls in scope {probe['scope']}{lacks}"
    if guest := rules.get("guest"):
        logged = "every call" if guest["log"] == "calls" else "only changes"
        paths = counted(rules["count"], "classified path")
        return f"{guest['intercept']} interception; logs {logged}; {paths}"
    if rules["enabled"] is False:
        return f"{rules['count']:,}, but auditing is off"
    state = {True: ", locked", False: ", not locked", None: ""}[rules["locked"]]
    return f"{rules['count']:,}{state}"


def _age(time: str | None, now: str) -> str:
    if time is None:
        return "never"
    seconds = max((datetime.fromisoformat(now) - datetime.fromisoformat(time)).total_seconds(), 0)
    for size, unit in ((86400, "d"), (3600, "h"), (60, "min")):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit} ago"
    return f"{seconds:.0f} s ago"
