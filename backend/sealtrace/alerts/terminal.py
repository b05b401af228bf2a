"""Alerts and maintenance windows, for a person at a terminal."""

from sealtrace.alerts.schemas import Alert, AlertDetail, AlertList, MaintenanceWindow
from sealtrace.alerts.wording import facts
from sealtrace.console.output import print_line, print_table, warn


def name(alert: Alert) -> str:
    return f"alert {alert['id']} on {_place(alert['host'], alert['log'])}: {alert['title']}"


def _place(host: str | None, log: str | None) -> str:
    return host or (f"log {log[:16]}" if log else "the server")


def _status(alert: Alert) -> str:
    return "open, ended" if alert["status"] == "open" and alert["ended_at"] else alert["status"]


def _second(time: str) -> str:
    return f"{time[:19]}Z"


def print_alerts(listed: AlertList) -> None:
    rows = [
        (
            alert["id"],
            alert["verdict"],
            _place(alert["host"], alert["log"]),
            _status(alert),
            f"{alert['count']:,}",
            _second(alert["last_seen"]),
            alert["title"],
        )
        for alert in listed["alerts"]
    ]
    if rows:
        headings = ("ID", "Verdict", "Host", "Status", "Count", "Last seen", "What")
        print_table(headings, rows, right={"ID", "Count"})
        warn(f"{len(rows):,} of {listed['total']:,}. `sealtrace alerts show ID` says what to do.")
    elif not listed["unstored"]:
        print_line(f"None of {listed['total']:,} is listed." if listed["total"] else "No alerts.")
    for finding in listed["unstored"]:
        place = _place(finding["host"], finding["log"])
        print_line(f"Not stored yet: {finding['verdict']} on {place}: {finding['message']}")
    for warning in listed.get("warnings", []):
        place = _place(warning["host"], warning["log"])
        print_line(
            f"Warning on {place} since {warning['since']}: {warning['message']} {warning['remedy']}"
        )


def print_alert(alert: AlertDetail) -> None:
    print_line(f"{alert['verdict'].capitalize()}, {name(alert)} ({_status(alert)})")
    for label, text in {"What happened": alert["message"], **facts(alert)}.items():
        print_line(f"  {label}: {text}")
    if alert["count"] > 1:
        _print_occurrences(alert)
    print_line()
    print_table(
        ("When", "History", "By", "Note"),
        [(_second(e["at"]), e["action"], e["actor"], e["note"]) for e in alert["history"]],
    )
    if alert["deliveries"]:
        print_line()
        print_table(
            ("Channel", "Delivery", "Last sent", "Problem"),
            [(d["channel"], d["state"], d["sent_at"], d["error"]) for d in alert["deliveries"]],
        )
    if alert["status"] == "open":
        command = f"sealtrace alerts acknowledge {alert['id']}:{alert['count']} --reason TEXT"
        warn(f"When it is dealt with, run: {command}")


def _print_occurrences(alert: AlertDetail) -> None:
    rows = []
    for occurrence in alert["occurrences"]:
        finding, count = occurrence["finding"], occurrence["count"]
        known = facts(finding)
        what = finding["message"] if count == 1 else f"{count:,} more, too many to keep apart."
        place = known.get("Blocks"), known.get("Time span")
        rows.append((_second(occurrence["seen_at"]), occurrence["state"], *place, what))
    print_line()
    print_table(("Seen", "Occurrence", "Blocks", "Time span", "What"), rows)
    if alert["more_occurrences"]:
        warn(f"It has {alert['count']:,} occurrences; --offset shows earlier ones.")


def print_windows(windows: list[MaintenanceWindow]) -> None:
    if not windows:
        print_line("No maintenance windows.")
        return
    rows = [
        (
            window["id"],
            window["state"],
            " ".join(window["hosts"]),
            window["starts_at"],
            window["ended_at"] or window["ends_at"],
            window["created_by"],
            window["reason"],
        )
        for window in windows
    ]
    print_table(("ID", "State", "Hosts", "From", "Until", "By", "Reason"), rows, right={"ID"})
