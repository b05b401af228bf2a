"""Making, reading and changing cases. What goes into one is in `pin_commands`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser
from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from sealtrace.cases import terminal
from sealtrace.cases.arguments import add_case, add_scope, add_tag_changes
from sealtrace.cases.hold_schemas import CaseHold
from sealtrace.cases.pin_commands import AddNote, AddPin, RemovePin, TagPin
from sealtrace.cases.schemas import (
    MAX_PAGE,
    STATUSES,
    Case,
    CaseChange,
    CaseDetail,
    CaseEvidence,
    CaseList,
    CaseTimeline,
    NewCase,
)
from sealtrace.cases.wording import describe_hold
from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.evidence.wording import name_blocks
from sealtrace.folder import DataFolder
from sealtrace.text import display

if TYPE_CHECKING:
    from sealtrace.console.client import Client

__all__ = ["AddNote", "AddPin", "RemovePin", "TagPin"]


class ListCases(Command[CaseList]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("text", nargs="?", help="in a title, summary or note; or an event's id")
        parser.add_argument("--status", choices=STATUSES)
        parser.add_argument("--tag")

    def run_here(self, folder: DataFolder) -> CaseList:
        from sealtrace.cases.service import list_cases

        statuses = [self.args.status] if self.args.status else None
        return list_cases(folder, statuses, self.args.tag, self.args.text, MAX_PAGE)

    def run_remote(self, client: Client) -> CaseList:
        wanted = {name: getattr(self.args, name) for name in ("text", "status", "tag")}
        return cast(CaseList, client.get("cases", {**wanted, "limit": MAX_PAGE}))

    def show(self, result: CaseList) -> None:
        if not result["cases"]:
            return output.warn("No case matches; `sealtrace cases new TITLE` opens one.")
        terminal.print_cases(result["cases"])
        if result["total"] > len(result["cases"]):
            output.warn(f"Showing the latest {len(result['cases']):,} of {result['total']:,}.")
        return None


class CreateCase(Command[Case]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("title")
        parser.add_argument("--summary", default="")
        parser.add_argument("--tag", action="append", default=[], help="may be repeated")

    @property
    def request(self) -> NewCase:
        return NewCase(title=self.args.title, summary=self.args.summary, tags=self.args.tag)

    def run_here(self, folder: DataFolder) -> Case:
        from sealtrace.cases.service import create_case

        return create_case(folder, self.request)

    def run_remote(self, client: Client) -> Case:
        return cast(Case, client.post("cases", json=self.request))

    def show(self, result: Case) -> None:
        terminal.print_cases([result])


class ShowCase(Command[CaseDetail]):
    add_arguments = staticmethod(add_case)

    def run_here(self, folder: DataFolder) -> CaseDetail:
        from sealtrace.cases.service import get_case

        return get_case(folder, self.args.case)

    def run_remote(self, client: Client) -> CaseDetail:
        return cast(CaseDetail, client.get(f"cases/{self.args.case}"))

    def show(self, result: CaseDetail) -> None:
        terminal.print_case(result)


class EditCase(Command[Case]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        add_case(parser)
        parser.add_argument("--title")
        parser.add_argument("--summary")
        parser.add_argument("--status", choices=STATUSES, help="closing releases no evidence")
        add_tag_changes(parser)

    def change_of(self, old: Case) -> CaseChange:
        change = CaseChange(add_tags=self.args.tag, remove_tags=self.args.untag)
        if self.args.title is not None:
            change["title"] = {"old": old["title"], "new": self.args.title}
        if self.args.summary is not None:
            change["summary"] = {"old": old["summary"], "new": self.args.summary}
        if self.args.status:
            change["status"] = self.args.status
        return change

    def run_here(self, folder: DataFolder) -> Case:
        from sealtrace.cases.service import change_case, get_case

        return change_case(folder, self.args.case, self.change_of(get_case(folder, self.args.case)))

    def run_remote(self, client: Client) -> Case:
        path = f"cases/{self.args.case}"
        return cast(Case, client.patch(path, json=self.change_of(client.get(path))))

    def show(self, result: Case) -> None:
        terminal.print_cases([result])


class ShowTimeline(Command[CaseTimeline]):
    add_arguments = staticmethod(add_scope)

    def run_here(self, folder: DataFolder) -> CaseTimeline:
        from sealtrace.cases.timeline import get_timeline

        case, scope = self.args.case, self.args.scope
        return _whole(lambda limit, at: get_timeline(folder, case, scope, limit=limit, offset=at))

    def run_remote(self, client: Client) -> CaseTimeline:
        path, scope = f"cases/{self.args.case}/timeline", {"scope": self.args.scope}
        return _whole(lambda limit, at: client.get(path, {**scope, "limit": limit, "offset": at}))

    def show(self, result: CaseTimeline) -> None:
        terminal.print_timeline(result)


class ExportCase(Command[bytes]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        add_scope(parser)
        parser.add_argument("--format", choices=("markdown", "csv"), default="markdown")

    def run_here(self, folder: DataFolder) -> bytes:
        from sealtrace.cases.export import export_case

        return export_case(folder, self.args.case, self.args.format, self.args.scope)

    def run_remote(self, client: Client) -> bytes:
        wanted = {"format": self.args.format, "scope": self.args.scope}
        return b"".join(client.download(f"cases/{self.args.case}/export", wanted))

    def show(self, result: bytes) -> None:
        sys.stdout.buffer.write(result)

    def show_json(self, result: bytes) -> None:
        output.print_json({"format": self.args.format, "text": result.decode()})


class ListEvidence(Command[CaseEvidence]):
    add_arguments = staticmethod(add_case)

    def run_here(self, folder: DataFolder) -> CaseEvidence:
        from sealtrace.cases.evidence import list_evidence

        return list_evidence(folder, self.args.case)

    def run_remote(self, client: Client) -> CaseEvidence:
        return cast(CaseEvidence, client.get(f"cases/{self.args.case}/evidence"))

    def show(self, result: CaseEvidence) -> None:
        rows = [
            (
                log["log"][:16],
                display(log["host"] or log["origin"]),
                f"{len(log['records']):,}",
                name_blocks(*log["blocks"]),
                name_blocks(*log["pruned"]) if log["pruned"] else "",
            )
            for log in result["logs"]
        ]
        output.print_table(["Log", "Host", "Records", "Spans", "Pruned"], rows, right=["Records"])


class HoldCase(Command[CaseHold]):
    add_arguments = staticmethod(add_case)

    def run_here(self, folder: DataFolder) -> CaseHold:
        from sealtrace.cases.holding import hold_again

        return hold_again(folder, self.args.case)

    def run_remote(self, client: Client) -> CaseHold:
        return cast(CaseHold, client.post(f"cases/{self.args.case}/hold"))

    def show(self, result: CaseHold) -> None:
        output.print_line(f"Case {result['case']}: {describe_hold(result)}.")


class ReleaseCase(Command[CaseHold]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        add_case(parser)
        parser.add_argument("--reason", required=True, help="why; it goes into the ledger")

    def run_here(self, folder: DataFolder) -> CaseHold:
        from sealtrace.cases.holding import release

        return release(folder, self.args.case, self.args.reason)

    def run_remote(self, client: Client) -> CaseHold:
        body = {"reason": self.args.reason}
        return cast(CaseHold, client.post(f"cases/{self.args.case}/release", json=body))

    def show(self, result: CaseHold) -> None:
        output.print_line(f"Released case {result['case']}. What it spared can now be pruned.")


def _whole(fetch: Callable[[int, int], CaseTimeline]) -> CaseTimeline:
    timeline = fetch(MAX_PAGE, 0)
    for offset in range(MAX_PAGE, timeline["total"], MAX_PAGE):
        timeline["entries"] += fetch(MAX_PAGE, offset)["entries"]
    return timeline
