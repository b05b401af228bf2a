from __future__ import annotations

import codecs
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.folder import DataFolder
from sealtrace.search.arguments import add_period, criteria_of, parameters
from sealtrace.sweeps.reading import check_size
from sealtrace.sweeps.schemas import MAX_LIST_BYTES, Sweep, SweptIndicator
from sealtrace.text import display

if TYPE_CHECKING:
    from sealtrace.console.client import Client

_NAMED_HOSTS = 3
_NAMED_LINES = 10


class SweepList(Command[Sweep]):
    def __init__(self, args: Namespace) -> None:
        super().__init__(args)
        self.criteria = criteria_of(args.query, args.start, args.end)
        self.text = _read(args.file)

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument(
            "file", metavar="FILE", help="a list of indicators or a report; - is standard input"
        )
        parser.add_argument("--query", default="", help="look only at the events that match this")
        add_period(parser)

    def run_here(self, folder: DataFolder) -> Sweep:
        from sealtrace.sweeps import service

        return service.sweep(folder, self.criteria, self.text)

    def run_remote(self, client: Client) -> Sweep:
        sweep: Sweep = client.post("sweeps", parameters(self.criteria), json={"text": self.text})
        return sweep

    def show(self, result: Sweep) -> None:
        findings = result["findings"]
        if seen := [each for each in findings if each["outcome"] == "seen"]:
            headings = ["Seen", "Kind", "Events", "First (UTC)", "Last (UTC)", "Hosts", "Query"]
            output.print_table(headings, map(_seen_row, seen), right=["Events"])
            output.print_line()
        for outcome, heading in (("cannot-tell", "Cannot tell"), ("not-seen", "Not seen")):
            if some := [each for each in findings if each["outcome"] == outcome]:
                rows = ([display(each["value"]), each["kind"], each["note"]] for each in some)
                output.print_table([heading, "Kind", "Note"], rows)
                output.print_line()
        counts = Counter(each["outcome"] for each in findings)
        output.print_line(
            f"Seen: {counts['seen']:,}. Not seen: {counts['not-seen']:,}. "
            f"Cannot tell: {counts['cannot-tell']:,}."
        )
        _warn(result)

    def show_json(self, result: Sweep) -> None:
        output.print_json({"findings": result["findings"], "skipped": result["skipped"]})
        _warn(result)


def _read(path: str) -> str:
    with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as file:
        content = file.read(4 * MAX_LIST_BYTES)
    # Windows programs save text so.
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_wide else "utf-8", errors="replace")
    check_size(text)
    return text


def _seen_row(finding: SweptIndicator) -> list[str]:
    hosts = [display(each["host"]) for each in finding["hosts"]]
    others = len(hosts) - _NAMED_HOSTS
    reconstructed = finding["reconstructed"]
    return [
        display(finding["value"]),
        finding["kind"],
        f"{finding['count']:,}" + f" ({reconstructed:,} reconstructed)" * bool(reconstructed),
        *((time or "")[:19].replace("T", " ") for time in (finding["first"], finding["last"])),
        ", ".join(hosts[:_NAMED_HOSTS]) + f" and {others:,} more" * (others > 0),
        finding["query"],
    ]


def _warn(sweep: Sweep) -> None:
    for warning in sweep["warnings"]:
        output.warn(warning)
    if lines := [str(each["line"]) for each in sweep["skipped"]]:
        more = " and others" * (len(lines) > _NAMED_LINES)
        output.warn(f"Lines without an indicator: {', '.join(lines[:_NAMED_LINES])}{more}.")
