"""Templates, and what was learned and tried, for a person."""

from sealtrace.console.output import print_line, print_table
from sealtrace.templates.advice import wording
from sealtrace.templates.schemas import (
    Learning,
    TemplateDescription,
    TemplateFile,
    TemplateStep,
    Trial,
)
from sealtrace.text import display

_ID_DIGITS = 12
_LISTED_TASKS = 10
_LISTED_OMISSIONS = 5


def print_learning(learning: Learning, path: str) -> None:
    by_id = {template["id"]: template for template in learning["templates"]}
    tasks = learning["tasks"]
    listed = [task for rank, task in enumerate(tasks) if task["templates"] or rank < _LISTED_TASKS]
    for task in listed:
        print_line(
            f"{display(task['program'])} ({display(task['thread'])}): "
            f"{_some(task['iterations'], 'iteration')} of {_some(task['sequences'], 'sequence')}, "
            f"and {_some(task['other_events'], 'other event')}"
        )
        if task["templates"]:
            headings = ["  template", "steps", "probability", "instances", "duration", "interval"]
            print_table(headings, [_row(by_id[id_]) for id_ in task["templates"]], headings[1:])
        for left in task["left_out"][:_LISTED_OMISSIONS]:
            iterations = _some(left["instances"], "iteration")
            print_line(f"  left out: {iterations} whose sequence {wording(left)}")
        if rest := sum(left["instances"] for left in task["left_out"][_LISTED_OMISSIONS:]):
            print_line(f"  left out: {rest:,} more, which --json lists")
        print_line()
    if len(tasks) > len(listed):
        print_line(
            f"--json lists {_some(len(tasks) - len(listed), 'more task')} without templates."
        )
    if not by_id:
        return
    it = learning["predicted"]
    size = _shrink(it["bytes"], it["bytes"] - it["bytes_saved"])
    print_line(
        f"Predicted: {it['events']:,} events become {it['records']:,} records, or at best "
        f"{it['records_merged']:,} with merging; {size}"
    )
    print_line(
        f"Wrote {_some(len(by_id), 'template')} to {path}, which take {learning['memory']:,} bytes "
        "in the kernel. Review them with `sealtrace templates show`."
    )


def print_trial(trial: Trial, file: TemplateFile) -> None:
    instances = {hits["id"]: hits["instances"] for hits in trial["templates"]}
    rows = [
        (it["id"][:_ID_DIGITS], display(it["program"]), it["steps"], f"{instances[it['id']]:,}")
        for it in file["templates"]
    ]
    print_table(["template", "program", "steps", "matched"], rows, ["steps", "matched"])
    print_line()
    print_line(
        f"{trial['events']:,} events become {trial['records']:,} records, "
        f"{trial['matches']:,} of them matches; {_some(trial['deviations'], 'deviation')}."
    )
    print_line(_shrink(trial["bytes_before"], trial["bytes_after"]))


def print_templates(file: TemplateFile) -> None:
    for it in file["templates"]:
        thread = "any thread" if it["thread"] is None else f"thread {display(it['thread'])}"
        print_line(f"{it['id'][:_ID_DIGITS]}  {display(it['program'])}, {thread}")
        facts = [f"duration {_duration(it)}", f"interval {_time(it['interval_ns'])}"]
        if it["probability"] is not None:
            facts.append(f"probability {it['probability']:.2%} ({it['instances']:,} instances)")
        print_line(f"  {', '.join(facts)}")
        headings = ["  step", "call", "fd", "object", "size", "result"]
        steps = [(number, *_cells(step)) for number, step in enumerate(it["sequence"], 1)]
        print_table(headings, steps, ["  step", "fd", "size", "result"])
        print_line()
    print_line(
        f"{_some(len(file['templates']), 'template')}, {file['memory']:,} bytes in the kernel."
    )


def _row(it: TemplateDescription) -> list[object]:
    learned = [f"{it['probability']:.2%}", f"{it['instances']:,}"]
    limits = [_duration(it), _time(it["interval_ns"])]
    return [f"  {it['id'][:_ID_DIGITS]}", it["steps"], *learned, *limits]


def _cells(step: TemplateStep) -> list[object]:
    if "fd" not in step:
        return [step["call"]]
    name = step.get("path") or step.get("peer") or f"({step['object']})"
    return [step["call"], step["fd"], display(name), step.get("size", "any"), step["result"]]


def _duration(template: TemplateDescription) -> str:
    return _time(template["duration_ns"] or 10**9)


def _time(nanoseconds: int | None) -> str:
    if nanoseconds is None:
        return "any"
    return f"{nanoseconds / 1e9:g} s" if nanoseconds >= 10**9 else f"{nanoseconds / 1e6:g} ms"


def _shrink(before: int, after: int) -> str:
    change = f"{abs(before - after) / max(before, 1):.1%} {'less' if after <= before else 'more'}"
    return f"{before:,} bytes become {after:,} ({change})."


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
