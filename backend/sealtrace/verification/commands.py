from __future__ import annotations

from typing import TYPE_CHECKING, cast

from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.evidence.schemas import Finding, Verdict, Verification
from sealtrace.evidence.wording import counted
from sealtrace.folder import DataFolder
from sealtrace.text import display

if TYPE_CHECKING:
    from sealtrace.console.client import Client

_EXIT_CODES: dict[Verdict, int] = {"intact": 0, "gaps": 3, "suspicious": 1, "tampered": 1}
_MEANINGS: dict[Verdict, str] = {
    "intact": "everything that was sealed is present and unaltered",
    "gaps": "everything that was sealed is unaltered, but some events may never have been sealed",
    "suspicious": "no sealed block was found altered, but something needs explaining",
    "tampered": "sealed evidence was changed, removed or damaged",
}


class Verify(Command[Verification]):
    def run_here(self, folder: DataFolder) -> Verification:
        from sealtrace.verification.service import verify

        return verify(folder)

    def run_remote(self, client: Client) -> Verification:
        return cast(Verification, client.post("verify"))

    def exit_code(self, result: Verification) -> int:
        return _EXIT_CODES[result["verdict"]]

    def show(self, result: Verification) -> None:
        if result["logs"]:
            _print_logs(result)
        for finding in result["findings"]:
            print_finding(finding)
        for note in result["notes"]:
            output.warn(display(note))
        if not result["logs"] and not result["findings"]:
            output.print_line("intact: this data folder holds no evidence yet.")
            return
        output.print_line(
            f"{result['verdict']}: {_MEANINGS[result['verdict']]} "
            f"({counted(len(result['logs']), 'log')}, {counted(result['blocks'], 'block')}, "
            f"{counted(result['records'], 'record')})."
        )


def _print_logs(result: Verification) -> None:
    rows = [
        (
            log["id"][:16],
            log["origin"],
            display(log["host"] or ""),
            log["assurance"],
            f"{log['blocks']:,}",
            f"{log['records']:,}",
            log["verdict"],
        )
        for log in result["logs"]
    ]
    headings = ["Log", "Origin", "Host", "Assurance", "Blocks", "Records", "Verdict"]
    output.print_table(headings, rows, right={"Blocks", "Records"})
    output.print_line()


def print_finding(finding: Finding) -> None:
    output.print_line(f"{finding['verdict'].upper()}  {display(finding['message'])}")
    place = finding["segment"]
    if place and finding["offset"] is not None:
        place += f", from byte {finding['offset']}"
    bounds = {"after": finding["after"], "by": finding["before"]}
    details = {
        "Host": finding["host"],
        "Log": finding["log"],
        "Where": place,
        "Sealed": ", ".join(f"{word} {time}" for word, time in bounds.items() if time),
        "Provable": finding["still_provable"],
        "Next": finding["remedy"],
    }
    for label, text in details.items():
        if text:
            output.print_line(f"  {label:<9} {display(text)}")
    output.print_line()
