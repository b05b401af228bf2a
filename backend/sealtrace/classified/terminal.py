"""Classifications, copies and alerts, for a person at a terminal."""

from sealtrace.classified.schemas import Classification, Copy, CopyList, EscapeAlertList
from sealtrace.console import output
from sealtrace.text import display

_COMMAND_CHARACTERS = 80


def show_classifications(classifications: list[Classification]) -> None:
    if not classifications:
        output.print_line("No file is classified; `sealtrace classified add PATH` does that.")
        return
    output.print_table(
        ["ID", "Label", "Files", "Host", "Permitted", "Spread", "Open alerts"],
        (
            [
                it["id"],
                it["label"],
                display(it["pattern"]),
                display(it["host"] or "any"),
                ", ".join(map(display, it["folders"] + it["peers"])) or "nothing else",
                _spread(it),
                it["open_alerts"],
            ]
            for it in classifications
        ),
        right=["ID", "Open alerts"],
    )


def _spread(classification: Classification) -> str:
    if not (tally := classification["tally"]):
        return "not followed yet"
    if not tally["originals"]:
        return "the log has no such file yet"
    return (
        f"{'at least ' if tally['truncated'] else ''}copies: {tally['copies']:,} ever, "
        f"{tally['current']:,} now; remote peers: {tally['remote_peers']:,}"
    )


def show_copies(answer: CopyList) -> None:
    if not answer["copies"]:
        output.print_line("Nothing in the log holds this data.")
        return
    output.print_table(
        ["Since", "Host", "Kind", "What", "Inode", "PID", "Command", "Notes"],
        (
            [
                copy["step"]["time"] if copy["step"] else "",
                display(copy["host"]),
                copy["kind"],
                _name(copy),
                copy["inode"],
                copy["pid"],
                _shortened(copy["command"] or ""),
                ", ".join(_remarks(copy)),
            ]
            for copy in answer["copies"]
        ),
        right=["Inode", "PID"],
    )


def show_steps(answer: CopyList) -> None:
    by_node = {copy["node"]: copy for copy in answer["copies"] + answer["through"]}
    for copy in answer["copies"]:
        if copy["kind"] in ("process", "pipe"):
            continue
        output.print_line(f"{_name(copy)} on {display(copy['host'])} ({', '.join(_remarks(copy))})")
        lines, target = [], copy
        while step := target["step"]:
            source = by_node[step["source"]]
            doubt = "" if step["certainty"] == "observed" else f" ({step['certainty']})"
            flow = f"{step['action']}{doubt}: {_name_then(source)} -> {_name_then(target)}"
            lines.append(f"  {step['time']}  {flow}  {step['event'] or ''}".rstrip())
            target = source
        for line in reversed(lines):
            output.print_line(line)
        for naming in copy["namings"]:
            by = f"by {_shortened(naming['command'] or '?')} [{naming['pid']}]"
            what = f"{naming['action']}: {display(naming['path'])} {by}"
            output.print_line(f"  {naming['time']}  {what}  {naming['event']}")


def _name(copy: Copy) -> str:
    name = ", ".join(map(display, copy["paths"] or [copy["label"]]))
    return f"{name} [{copy['pid']}]" if copy["kind"] == "process" else name


def _name_then(copy: Copy) -> str:
    return display(copy["first_path"]) if copy["first_path"] else _name(copy)


def _shortened(command: str) -> str:
    is_cut = len(command) > _COMMAND_CHARACTERS
    return display(command[:_COMMAND_CHARACTERS]) + ("..." if is_cut else "")


def _remarks(copy: Copy) -> list[str]:
    remarks = {
        "original": not copy["step"],
        "remote": copy["is_remote"],
        "escape": copy["escape"] is not None,
        "holds it": copy["holds"],
        "gone": not copy["holds"],
        copy["certainty"]: copy["certainty"] != "observed",
    }
    return [remark for remark, applies in remarks.items() if applies]


def show_alerts(answer: EscapeAlertList) -> None:
    if not answer["alerts"]:
        output.print_line("No alert on classified data is open.")
    for alert in answer["alerts"]:
        heading = f"Alert {alert['id']} ({alert['status']}) on {display(alert['host'])}"
        output.print_line(f"{heading}: {alert['message']}")
        for escape in alert["escapes"]:
            doubt = "" if escape["certainty"] == "observed" else f" ({escape['certainty']})"
            output.print_line(
                f"  {escape['time']}  {escape['action']}{doubt} to {display(escape['destination'])}"
                f" by {display(escape['program'] or '?')} [{escape['pid'] or '?'}]"
                f"  {escape['event'] or ''}"
            )
        if earlier := alert["count"] - len(alert["escapes"]):
            output.print_line(f"  and {earlier:,} earlier")
