"""Reads the records in which an agent speaks of itself. Their bytes are hostile."""

import json
from collections.abc import Iterator
from enum import IntEnum

from sealtrace.evidence.models import BlockNote
from sealtrace.fleet.schemas import GuestCoverage, ProbeCoverage, RulesSummary
from sealtrace.text import printable

MAX_RULES = 4096
MAX_RULE_CHARACTERS = 2048
MAX_HOOKS = 32
MAX_HOOK_CHARACTERS = 64
MAX_NAME_CHARACTERS = 64

_LIFECYCLE, _RULES = 9, 10
_LOCKED = 2


class Event(IntEnum):
    START = 1
    CLEAN_STOP = 2
    RECOVERY = 3
    CHALLENGE = 4


def details(block: BlockNote, event: Event) -> Iterator[bytes]:
    code = event.to_bytes(2)
    return (mark[2:] for kind, mark in block.marks if kind == _LIFECYCLE and mark[:2] == code)


def has(block: BlockNote, event: Event) -> bool:
    return next(details(block, event), None) is not None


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
