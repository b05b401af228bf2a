"""Hits, rules and exceptions, for a person at a terminal."""

from collections import Counter
from collections.abc import Iterable

from sealtrace.console import output
from sealtrace.detections.schemas import (
    Detected,
    DetectionSummary,
    DetectResult,
    ExceptionList,
    Hit,
    HitPage,
    Installed,
    RuleList,
    RuleSummary,
    UnsupportedRule,
)
from sealtrace.evidence.wording import counted
from sealtrace.text import display

#: A checkout has thousands of rules for other products, which get a line for each reason.
_LISTED_ALIKE = 5


def warn_of(warnings: Iterable[str]) -> None:
    for warning in warnings:
        output.warn(warning)


def show_incidents(summary: DetectionSummary) -> None:
    warn_of(summary["warnings"])
    for incident in summary["incidents"]:
        who = f" as {display(incident['user'])}" if incident["user"] else ""
        output.print_line(f"{incident['level'].upper()} on {display(incident['host'])}{who}")
        output.print_line(f"  incident {incident['id']}, {incident['first']} to {incident['last']}")
        for rule in incident["rules"]:
            output.print_line(f"  {rule['level']:<14}{rule['title']} ({rule['hits']:,})")
        output.print_line(f"  sealtrace trace --event {incident['event']} --direction both")
        output.print_line()
    found = f"{counted(summary['hits'], 'hit')} in {counted(summary['incident_count'], 'incident')}"
    output.print_line(f"{found}, from {counted(summary['running'], 'running rule')}.")
    if len(summary["incidents"]) < summary["incident_count"]:
        output.warn("Only the worst incidents are shown; raise --limit to see more.")


def show_hits(page: HitPage) -> None:
    warn_of(page["warnings"])
    rows = [(*_cells(hit), hit["status"], display(hit["message"] or "")) for hit in page["hits"]]
    if rows:
        output.print_table(("Time", "Level", "Host", "Rule", "Event", "Status", "What"), rows)
    output.print_line(f"{len(rows):,} of {counted(page['total'], 'hit')}.")


def _cells(hit: Hit | Detected) -> tuple[str, ...]:
    event = hit["event"] + (f" ({hit['count']:,} reconstructed)" if hit["reconstructed"] else "")
    return hit["time"], hit["level"], display(hit["host"]), hit["title"], event


def show_detected(result: DetectResult) -> None:
    warn_of(result["warnings"])
    if result["hits"]:
        output.print_table(("Time", "Level", "Host", "Rule", "Event"), map(_cells, result["hits"]))
    _show_unsupported(result["unsupported"])
    found = f"{counted(result['rules'], 'rule')} ran and had {counted(len(result['hits']), 'hit')}"
    excepted = f", besides {result['excepted']:,} that exceptions cover" * bool(result["excepted"])
    output.print_line(f"{found}{excepted}.")


def _show_unsupported(rules: list[UnsupportedRule]) -> None:
    if not rules:
        return
    output.print_line(f"{counted(len(rules), 'rule')} cannot run:")
    alike = Counter(rule["reason"] for rule in rules)
    for rule in rules:
        if alike[rule["reason"]] <= _LISTED_ALIKE:
            output.print_line(f"  {rule['path']} ({rule['id']}): {rule['reason']}")
    for reason, count in alike.most_common():
        if count > _LISTED_ALIKE:
            output.print_line(f"  {count:,} rules (--json names them): {reason}")


def show_rules(listed: RuleList) -> None:
    warn_of(listed["warnings"])
    rows = [
        (rule["id"], rule["level"], rule["title"], rule["origin"], rule["hits"], _state(rule))
        for rule in listed["rules"]
    ]
    output.print_table(("Id", "Level", "Title", "Origin", "Hits", "State"), rows, right=["Hits"])
    _show_unsupported(listed["unsupported"])


def _state(rule: RuleSummary) -> str:
    if not rule["enabled"]:
        return "disabled"
    return f"failed: {rule['failure']}" if rule["failure"] else "noisy" if rule["noisy"] else "on"


def show_installed(result: Installed) -> None:
    _show_unsupported(result["unsupported"])
    output.print_line(
        f"Added {counted(result['added'], 'rule')}; {result['changed']:,} changed, and "
        f"{result['unchanged']:,} did not. They run over history and on new events."
    )


def show_exceptions(listed: ExceptionList) -> None:
    rows = [
        (
            it["id"],
            it["title"] or it["rule"] or "all rules",
            it["query"] or "(hidden, as it may hold a secret)",
            f"{it['hits']:,}{'+' * it['has_more']}",
            it["expires"] or "never",
            it["created_by"],
            it["reason"],
        )
        for it in listed["exceptions"]
    ]
    if not rows:
        return output.print_line("There are no exceptions.")
    headings = ("Id", "Rule", "Query", "Hits", "Expires", "By", "Reason")
    return output.print_table(headings, rows, right=["Id", "Hits"])
