"""The calls of one instance against a template, and what sets them apart in few words."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from sealtrace import _engine
from sealtrace.reduction.instances import EXITS, Deviation, Instance
from sealtrace.reduction.schemas import Change, DiffLine, MadeCall, Reason
from sealtrace.templates.schemas import TemplateStep
from sealtrace.text import display

_NAMED_CALLS = 3
_NAME_CHARACTERS = 120
#: Process ids and counters in names would make every deviation a group of its own.
_SERIAL_NUMBER = re.compile("[0-9]{3,}")
_PEER = re.compile(r"([0-9.]+|\[[^/]+\]):[0-9]+")

_WORDING: dict[Reason, str] = {
    "call": "Made a call that its template does not allow",
    "unfinished": "Stopped before its template's end",
    "object": "Used another object behind the same descriptor and name",
    "exit": "Ended, with no other unexpected call",
    "slow": "Took longer than its limit",
    "late": "Began later than its limit",
}


def compare(steps: Sequence[TemplateStep], it: Deviation, instance: Instance) -> list[DiffLine]:
    calls = instance.calls
    expected = [(step["call"], step.get("fd")) for step in steps]
    made = [(call["call"], call["fd"]) for call in calls]
    lines: list[DiffLine] = []
    step_at = call_at = 0
    blocks = SequenceMatcher(None, expected, made, autojunk=False).get_matching_blocks()
    pairs = [(block.a + n, block.b + n) for block in blocks for n in range(block.size)]
    alike = [(step, call) for step, call in pairs if _allows(steps[step], calls[call])]
    # The host saw more than the log shows, so its word on the step that failed stands.
    if it.reason in ("call", "object") and (it.step, it.step) in alike:
        alike.remove((it.step, it.step))
    has_wait = bool(steps) and instance.has_waited and instance.wait in (None, steps[-1]["call"])
    for step, call in [*alike, (len(steps) - has_wait, len(calls))]:
        # The last steps may be among the calls that were not read.
        if not (instance.is_cut and call == len(calls)):
            lines += (_line("missing", steps, n, None) for n in range(step_at, step))
        lines += (_line("added", steps, None, added) for added in calls[call_at:call])
        if step < len(steps):
            lines.append(_line("same", steps, step, calls[call] if call < len(calls) else None))
        step_at, call_at = step + 1, call + 1
    return lines


def likeness(lines: Sequence[DiffLine]) -> list[str]:
    """The same for deviations that are alike: each unexpected call once, without sizes."""
    return sorted({_named(call) for call in _added(lines)})


def only_exits(lines: Sequence[DiffLine]) -> bool:
    added = {call["call"] for call in _added(lines)}
    return not added.isdisjoint(EXITS) and added <= {*EXITS, "close"}


def has_foreign_call(lines: Sequence[DiffLine]) -> bool:
    """One that no template can hold. Any other may belong to a template that is not the nearest."""
    added = {call["call"] for call in _added(lines)}
    return any(not (_engine.is_foldable(name) or _engine.is_wait(name, 0)) for name in added)


def first_change(lines: Sequence[DiffLine]) -> int:
    return next(step for step, line in enumerate(lines) if line["change"] != "same")


def summary(reason: Reason, step: int | None = None, lines: Sequence[DiffLine] = ()) -> str:
    added = _added(lines)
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


def _added(lines: Sequence[DiffLine]) -> list[MadeCall]:
    return [line["made"] for line in lines if line["change"] == "added" and line["made"]]


def _named(call: MadeCall) -> str:
    name = call["object"] or ""
    name = peer[1] if (peer := _PEER.fullmatch(name)) else _SERIAL_NUMBER.sub("#", name)
    return f"{call['call']} {'failed' if _failed(call) else 'done'} {name}"


def _failed(call: MadeCall) -> bool:
    return (call["result"] or 0) < 0


def _allows(step: TemplateStep, call: MadeCall) -> bool:
    """What the log does not show is no difference."""
    name, wanted, result = step.get("path"), step.get("result"), call["result"]
    if name and name.startswith("/") and call["object"] not in (None, name):
        return False
    if "peer" in step and _PEER.fullmatch(call["object"] or "") and call["object"] != step["peer"]:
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
