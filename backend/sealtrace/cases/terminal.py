"""Cases for a person at a terminal."""

from sealtrace.cases.schemas import Case, CaseDetail, CaseTimeline, Pin
from sealtrace.cases.wording import describe_hold, name_seal
from sealtrace.console import output
from sealtrace.text import display


def print_cases(cases: list[Case]) -> None:
    rows = [
        (
            case["id"],
            case["status"],
            case["pin_count"],
            "yes" if case["holds_evidence"] else "no",
            case["updated_at"],
            case["title"],
            ", ".join(case["tags"]),
        )
        for case in cases
    ]
    output.print_table(["Case", "Status", "Pins", "Holds", "Changed", "Title", "Tags"], rows)


def print_case(case: CaseDetail) -> None:
    output.print_line(f"Case {case['id']} ({case['status']}): {case['title']}")
    output.print_line(f"Opened {case['created_at']} by {display(case['created_by'])}")
    if case["tags"]:
        output.print_line(f"Tags: {', '.join(case['tags'])}")
    output.print_line(f"Evidence: {describe_hold(case['hold'])}")
    if case["summary"]:
        output.print_line()
        _print_indented(case["summary"])
    if case["pins"]:
        output.print_line()
        print_pins(case["pins"])
    for note in case["notes"]:
        where = f" on pin {note['pin']}" if note["pin"] else ""
        output.print_line()
        output.print_line(
            f"Note {note['id']}{where}, {note['written_at']} by {display(note['written_by'])}"
        )
        _print_indented(note["text"])


def print_pins(pins: list[Pin]) -> None:
    rows = [
        (
            pin["id"],
            pin["kind"],
            pin["first"],
            f"{pin['kept']:,} of {pin['total']:,}",
            pin["event"] or display(pin["title"]),
            ", ".join(pin["tags"]),
        )
        for pin in pins
    ]
    output.print_table(["Pin", "Kind", "From", "Events", "What", "Tags"], rows)


def print_timeline(timeline: CaseTimeline) -> None:
    rows = [
        (
            # The mark leads the line, where no logged text can imitate it.
            f"~{entry['time']}" if entry["reconstructed"] else entry["time"],
            display(entry["host"]),
            entry["event"],
            name_seal(entry).partition(",")[0].partition(".")[0],
            (f"[reconstructed: by {entry['end']}] " if entry["reconstructed"] else "")
            + (entry["problem"] or display(entry["message"] or "")),
        )
        for entry in timeline["entries"]
    ]
    if rows:
        output.print_table(["Time", "Host", "Event", "Seal", "Summary"], rows)
    else:
        output.warn("It has no such events; --all adds those of graphs, searches and sessions.")


def _print_indented(text: str) -> None:
    for line in text.split("\n"):
        output.print_line(f"    {line}")
