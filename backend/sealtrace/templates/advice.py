"""Says why a log taught nothing, or less than it might have."""

from collections import Counter
from typing import Any

from sealtrace.templates.schemas import LeftOut, Omission, TemplateDescription

RULES = "/usr/share/sealtrace-agent"

_WORDING: dict[Omission, tuple[str, str]] = {
    "unsafe-call": ("holds a call that is never folded", "only reads and writes can be"),
    "too-long": ("has more steps than a template may", "the limit is 512 with the wait"),
    "too-slow": ("takes more than a second", "events may not stay unsealed for longer"),
    "too-rare": ("is too rare", "give a longer log, or lower --min-instances"),
    "threaded": ("is of a threaded process", "auditd names no thread, so record it with the probe"),
    "over-budget": ("does not fit the memory budget", "raise --memory"),
    "over-limit": ("does not fit the limits", "choose fewer programs with --program"),
    "unnamed": ("uses an object without a usable name", "a path may have 255 bytes"),
}


def wording(left: LeftOut) -> str:
    """Continues 'the sequence ...'."""
    return _WORDING[left["reason"]][0] + (f" ({left['detail']})" if left["detail"] else "")


def warnings(report: dict[str, Any], templates: list[TemplateDescription]) -> list[str]:
    """`report` is `Report` in `kernel-reducer/templates/src/learn/report.rs`."""
    found = [] if templates else [f"Nothing was learned: {_lack(report)}."]
    if report["overflowed"]:
        found.append("The log has more variety than learning remembers, so some counts are low.")
    if any(step.get("object") == "unknown" for it in templates for step in it["sequence"]):
        found.append(
            "Some descriptors were opened before the log began, so their steps say `unknown` and "
            "never match in the probe; learn from a log that holds the program's start."
        )
    return found


def _lack(report: dict[str, Any]) -> str:
    if not report["has_calls"]:
        return (
            "the log holds no system call of the chosen programs; check --program, "
            "or record them with `sealtrace-agent record`"
        )
    if not report["has_transfers"]:
        return (
            "the log holds no reads or writes; record with `sealtrace-agent record`, "
            f"or load provenance.rules and waits.rules from {RULES}"
        )
    if not report["has_waits"]:
        return (
            "the log holds no sleeps or waits, at which loops are split; "
            f"add the audit rules of {RULES}/waits.rules, or record with `sealtrace-agent record`"
        )
    events: Counter[Omission] = Counter()
    for task in report["tasks"]:
        for left in task["left_out"]:
            events[left["reason"]] += left["events"]
    if not events:
        return "no thread made a call between two waits; give a longer log"
    cause, advice = _WORDING[events.most_common(1)[0][0]]
    return f"the typical sequence {cause}; {advice}"
