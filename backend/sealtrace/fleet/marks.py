"""Reads the records in which an agent speaks of itself. Their bytes are hostile."""

import json

from sealtrace.evidence.models import BlockNote
from sealtrace.fleet.schemas import GuestCoverage, ProbeCoverage, RulesSummary
from sealtrace.text import printable

MAX_RULES = 4096
MAX_RULE_CHARACTERS = 2048
MAX_HOOKS = 32
MAX_HOOK_CHARACTERS = 64
MAX_NAME_CHARACTERS = 64

_RULES = 10
_LOCKED = 2


def rules(block: BlockNote) -> tuple[RulesSummary, list[str]] | None:
    """The last rules that a block holds, with their lines made safe to show."""
    mark = next((mark for kind, mark in reversed(block.marks) if kind == _RULES), None)
    try:
        sealed = json.loads(mark) if mark else None
    except (ValueError, RecursionError):
        return None
    if not isinstance(sealed, dict):
        return None
    is_probe, is_guest = (sealed.get("source") == source for source in ("probe", "guest"))
    listed = "calls" if is_probe else "classified" if is_guest else "rules"
    if not isinstance(lines := sealed.get(listed), list):
        return None
    enabled = _count(sealed.get("enabled"))
    summary = RulesSummary(
        count=len(lines),
        enabled=None if enabled is None else enabled > 0,
        locked=None if enabled is None else enabled == _LOCKED,
        lost=_count(sealed.get("lost")),
        backlog_limit=_count(sealed.get("backlog_limit")),
    )
    if is_probe:
        summary["probe"] = ProbeCoverage(
            scope="".join(_texts([sealed.get("scope")])) or "unknown",
            missing_hooks=_texts(sealed.get("missing_hooks"), MAX_HOOKS, MAX_HOOK_CHARACTERS),
        )
    if is_guest:
        hypervisor, intercept, log = (
            "".join(_texts([sealed.get(key)], longest=MAX_NAME_CHARACTERS)) or "unknown"
            for key in ("hypervisor", "intercept", "log")
        )
        summary["guest"] = GuestCoverage(hypervisor=hypervisor, intercept=intercept, log=log)
    return summary, _texts(lines)


def _texts(lines: object, most: int = MAX_RULES, longest: int = MAX_RULE_CHARACTERS) -> list[str]:
    listed = lines[:most] if isinstance(lines, list) else []
    return [printable(line[:longest]) for line in listed if isinstance(line, str)]


def _count(value: object) -> int | None:
    return value if isinstance(value, int) and 0 <= value < 2**53 else None
