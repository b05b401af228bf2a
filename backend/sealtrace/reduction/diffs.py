"""The calls of one instance against a template, and what sets them apart in few words."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from sealtrace.reduction.instances import EXITS, Instance
from sealtrace.reduction.schemas import Change, DiffLine, MadeCall, Reason
from sealtrace.templates.schemas import TemplateStep
from sealtrace.text import display

_NAMED_CALLS = 3
_NAME_CHARACTERS = 120
#: Process ids and counters in names would make every deviation a group of its own.
_SERIAL_NUMBER = re.compile("[0-9]{3,}")

_WORDING: dict[Reason, str] = {
    "call": "Made a call that its template does not allow",
    "unfinished": "Stopped before its template's end",
    "object": "Used another object behind the same descriptor and name",
    "exit": "Ended, with no other unexpected call",
    "slow": "Took longer than its limit",
    "late": "Began later than its limit",
}


def compare(steps: Sequence[TemplateStep], instance: Instance) -> list[DiffLine]:
    calls = instance.calls
    expected = [(step["call"], step.get("fd")) for step in steps]
    made = [(call["call"], call["fd"]) for call in calls]
    lines: list[DiffLine] = []
    step_at = call_at = 0
    blocks = SequenceMatcher(None, expected, made, autojunk=False).get_matching_blocks()
    pairs = [(block.a + n, block.b + n) for block in blocks for n in range(block.size)]
    alike = [(step, call) for step, call in pairs if _allows(steps[step], calls[call])]
    has_wait = bool(steps) and instance.has_waited and instance.wait in (None, steps[-1]["call"])
    for step, call in [*alike, (len(steps) - has_wait, len(calls))]:
        lines += (_line("missing", steps, n, None) for n in range(step_at, step))
        lines += (_line("added", steps, None, added) for added in calls[call_at:call])
        if step < len(steps):
            lines.append(_line("same", steps, step, calls[call] if call < len(calls) else None))
        step_at, call_at = step + 1, call + 1
    return lines


def likeness(lines: Sequence[DiffLine]) -> list[str]:
    """The same for deviations that are alike: each unexpected call once, without sizes."""
    added = (line["made"] for line in lines if line["change"] == "added" and line["made"])
    return sorted({_SERIAL_NUMBER.sub("#", _named(call)) for call in added})


def only_exits(lines: Sequence[DiffLine]) -> bool:
    added = {line["made"]["call"] for line in lines if line["change"] == "added" and line["made"]}
    return not added.isdisjoint(EXITS) and added <= {*EXITS, "close"}


def summary(reason: Reason, step: int | None = None, lines: Sequence[DiffLine] = ()) -> str:
    added = [line["made"] for line in lines if line["change"] == "added" and line["made"]]
    if reason != "call" or not added:
        return _WORDING[reason] + ("" if step is None else f", at step {step + 1}")
    by_object: dict[tuple[str | None, bool], dict[str, None]] = {}
    usual = {line["expected"].get("path") for line in lines if line["expected"]}
    # Objects that the template never touches say the most.
    for call in sorted(added, key=lambda call: call["object"] in usual):
        by_object.setdefault((call["object"], _failed(call)), {})[call["call"]] = None
    named = [
        ("failed " if failed else "")
        + ", ".join(list(calls)[: 2 * _NAMED_CALLS])
        + (f" on {display(name[:_NAME_CHARACTERS])}" if name else "")
        for (name, failed), calls in by_object.items()
    ]
    more = "; and more" if len(named) > _NAMED_CALLS else ""
    return f"Unexpected {'; '.join(named[:_NAMED_CALLS])}{more}"


def _named(call: MadeCall) -> str:
    return f"{call['call']} {'failed' if _failed(call) else 'done'} {call['object'] or ''}"


def _failed(call: MadeCall) -> bool:
    return (call["result"] or 0) < 0


def _allows(step: TemplateStep, call: MadeCall) -> bool:
    """What the log does not show is no difference."""
    name, wanted, result = step.get("path"), step.get("result"), call["result"]
    if name and name.startswith("/") and call["object"] not in (None, name):
        return False
    if "size" in step and call["size"] not in (None, step["size"]):
        return False
    if wanted is None or result is None:
        return True
    return result > 0 if wanted == "positive" else result == wanted


def _line(
    change: Change, steps: Sequence[TemplateStep], step: int | None, made: MadeCall | None
) -> DiffLine:
    expected = None if step is None else steps[step]
    return DiffLine(change=change, step=step, expected=expected, made=made)
