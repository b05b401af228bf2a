"""Reduction's answers, for a person at a terminal."""

import sys

from sealtrace.console import output
from sealtrace.reduction.schemas import (
    DeviationAlertList,
    DeviationDetail,
    DeviationList,
    DiffLine,
    ReductionSummary,
    RolloutList,
    Savings,
    SetList,
)
from sealtrace.text import display

_SIGNS = {"same": " ", "missing": "-", "added": "+"}
_FIGURES = ["Hit rate", "Events", "Deviations", "Bytes saved"]


def show_savings(summary: ReductionSummary) -> None:
    for warning in summary["warnings"]:
        output.warn(warning)
    if not summary["templates"]:
        output.print_line("Nothing was folded; `sealtrace reduction add --host NAME` learns how.")
        return
    rows = [
        (
            it["id"][:12],
            display(it["program"] or "(not defined)"),
            it["steps"],
            _percent(it["share"]),
            _percent(it["predicted_share"]),
            *_figures(it),
        )
        for it in summary["templates"]
    ]
    headings = ["Template", "Program", "Steps", "Share", "Predicted", *_FIGURES]
    output.print_table(headings, rows, right=headings[2:])
    output.print_line()
    hosts = [(display(it["host"]), *_figures(it)) for it in summary["hosts"]]
    output.print_table(["Host", *_FIGURES], hosts, right=_FIGURES)
    if summary["total"]["is_estimate"]:
        output.print_line("~ An estimate: instances times their size in the log learned from.")


def show_sets(listed: SetList) -> None:
    if not listed["sets"]:
        output.print_line("No set is stored; `sealtrace reduction add` stores one.")
        return
    rows = [
        (it["id"], it["name"], it["template_count"], it["reviewed_by"] or "nobody", it["hosts"])
        for it in listed["sets"]
    ]
    output.print_table(["Set", "Name", "Templates", "Reviewed by", "Hosts"], rows)


def show_file(text: str) -> None:
    """Byte for byte, unless a terminal would act on its control characters."""
    if sys.stdout.isatty():
        for line in text.splitlines():
            output.print_line(line)
    else:
        sys.stdout.buffer.write(text.encode())


def show_rollouts(listed: RolloutList) -> None:
    rows = []
    for it in listed["hosts"]:
        offer, sealed = it["offer"], it["sealed"]
        offered = offer and (_set(offer["set"], offer["merge"]) if offer["set"] else "withdrawal")
        loaded = (
            _set(sealed["set"], sealed["merge"]) if sealed and sealed["act"] != "unload" else ""
        )
        rows.append((it["host"], it["state"], offered, loaded, it["error"]))
    if rows:
        output.print_table(["Host", "State", "Offered", "Sealed as loaded", "Error"], rows)
    else:
        output.print_line("No host is enrolled; `sealtrace hosts token` begins that.")


def show_deviations(listed: DeviationList) -> None:
    for warning in listed["warnings"]:
        output.warn(warning)
    rows = [
        (
            it["id"],
            display(it["hosts"][0]) if len(it["hosts"]) == 1 else f"{len(it['hosts'])} hosts",
            display(it["program"] or ""),
            f"{it['count']:,}",
            it["last"],
            it["summary"],
        )
        for it in listed["groups"]
    ]
    if rows:
        output.print_table(["Id", "Host", "Program", "Times", "Last", "What"], rows, ["Times"])
    else:
        output.print_line("No task has left its templates.")


def show_deviation(group: DeviationDetail) -> None:
    output.print_line(f"{display(group['program'] or 'A task')}: {group['summary']}.")
    if not (diff := group["diff"]):
        output.print_line("Its events are no longer in the index.")
        return
    if (overrun := diff["overrun"]) and overrun["limit_ns"]:
        measured, bound = overrun["measured_ns"], "at least " if overrun["at_least"] else ""
        took = "not in the log" if measured is None else f"{bound}{measured / 1e6:g} ms"
        output.print_line(f"Limit: {overrun['limit_ns'] / 1e6:g} ms. Measured: {took}.")
    output.print_line(f"--- template {group['template'][:12]}")
    output.print_line(f"+++ {display(diff['host'])}, pid {diff['pid']}, at {diff['time']}")
    for line in diff["lines"]:
        output.print_line(f"{_SIGNS[line['change']]} {_call(line)}")
    if diff["is_cut"]:
        output.print_line("  ... and more calls")


def show_alerts(listed: DeviationAlertList) -> None:
    rows = [
        (it["id"], it["status"], it["host"], it["group"], f"{it['count']:,}", it["message"])
        for it in listed["alerts"]
    ]
    if rows:
        output.print_table(["Alert", "Status", "Host", "Deviation", "Times", "What"], rows)
    else:
        output.print_line("No alert on a deviation is open.")


def _call(line: DiffLine) -> str:
    if made := line["made"]:
        known = {"fd": made["fd"], "size": made["size"], "result": made["result"]}
        words = [made["call"], display(made["object"] or "")]
        words += [f"{name}={value}" for name, value in known.items() if value is not None]
        return " ".join([*filter(None, words), f"[{made['event']}]"])
    assert line["expected"]
    return " ".join(
        display(str(value)) if name in ("call", "path", "peer", "object") else f"{name}={value}"
        for name, value in line["expected"].items()
    )


def _set(number: int | None, merge: bool) -> str:
    return (f"set {number}" if number else "a file of its own") + (", merging" if merge else "")


def _percent(fraction: float | None) -> str:
    return "" if fraction is None else f"{fraction:.1%}"


def _figures(it: Savings) -> tuple[str, ...]:
    saved, mark = it["bytes_saved"], "~" if it["is_estimate"] else ""
    bytes_saved = "unknown" if saved is None else f"{mark}{saved:,}"
    return _percent(it["hit_rate"]), f"{it['events']:,}", f"{it['deviations']:,}", bytes_saved
