"""Monitors, their alerts and the mutes, for a person at a terminal."""

from sealtrace.console import output
from sealtrace.evidence.wording import counted
from sealtrace.monitors.schemas import Monitor, MonitorAlertList, MonitorList, MuteList
from sealtrace.monitors.wording import owner_of
from sealtrace.text import display

_COUNTS = ("Hits", "Dropped", "Unsealed")


def show_monitors(answer: MonitorList) -> None:
    if not (monitors := answer["monitors"]):
        output.print_line(
            "No monitor matches. A host has them once its agent runs with --monitors."
        )
    else:
        headings = ["Host", "Owner", "Name", "State", "Hits are", *_COUNTS, "Watches"]
        output.print_table(headings, map(_row, monitors), right=_COUNTS)
    if len(monitors) < answer["total"]:
        output.warn(
            f"{len(monitors):,} of {answer['total']:,} are listed; --offset gives the rest."
        )
    for host in answer["unlisted"]:
        many = counted(host["monitors"], "earlier monitor")
        output.warn(f"The list lacks {many} of {display(host['host'])}.")


def _row(monitor: Monitor) -> list[object]:
    alerting = "sealed, muted" if monitor["muted"] else "sealed, alerting"
    watches = "; ".join(monitor["watches"])
    return [
        display(monitor["host"]),
        display(owner_of(monitor["owner"], monitor["owner_name"])),
        monitor["name"],
        monitor["state"],
        alerting if monitor["alert"] else "sealed" if monitor["seal"] else "counted",
        *(f"{count:,}" for count in (monitor["hits"], monitor["dropped"], monitor["unsealed"])),
        display(f"{monitor['processes']}: {watches}") if monitor["processes"] else "not known",
    ]


def show_alerts(answer: MonitorAlertList) -> None:
    if not answer["alerts"]:
        output.print_line("No alert on a monitor's hits is open.")
    for alert in answer["alerts"]:
        owner = alert["owner"]
        whose = "several users" if owner is None else display(owner_of(owner, alert["owner_name"]))
        heading = f"Alert {alert['id']} ({alert['status']}) on {display(alert['host'])}"
        output.print_line(f"{heading}: {counted(alert['count'], 'hit')} for {whose}")
        output.print_line(f"  latest: {alert['message']}  {alert['event']}")
        output.print_line(f"  search: {alert['query']}")
    if (unshown := answer["open"] - len(answer["alerts"])) > 0:
        output.warn(f"{unshown:,} more are open; acknowledge some to see them.")


def show_mutes(answer: MuteList) -> None:
    if not answer["mutes"]:
        output.print_line("No user's monitors are muted.")
        return
    output.print_table(
        ["ID", "Host", "Owner", "By", "Since", "Reason"],
        (
            [
                it["id"],
                "every host" if it["host"] is None else display(it["host"]),
                "every user but root" if it["owner"] is None else f"uid {it['owner']}",
                display(it["created_by"]),
                it["created_at"],
                it["reason"],
            ]
            for it in answer["mutes"]
        ),
    )
