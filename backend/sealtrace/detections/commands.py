"""Commands for hits. The registry finds those for rules and exceptions here too."""

from __future__ import annotations

from argparse import ArgumentParser
from typing import TYPE_CHECKING, Any, cast, get_args

from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.detections import terminal
from sealtrace.detections.exception_commands import AddException, ListExceptions, RemoveException
from sealtrace.detections.rule_commands import (
    Detect,
    DisableRules,
    EnableRules,
    InstallRules,
    ListRules,
    RemoveRules,
    ShowRule,
)
from sealtrace.detections.schemas import (
    DEFAULT_LIMIT,
    DetectionSummary,
    HitFilter,
    HitPage,
    Judgement,
    StatusFilter,
    Triaged,
    TriageRequest,
)
from sealtrace.evidence.wording import counted
from sealtrace.folder import DataFolder
from sealtrace.rule_levels import LEVELS

if TYPE_CHECKING:
    from sealtrace.console.client import Client

__all__ = [
    "AddException",
    "Detect",
    "DisableRules",
    "EnableRules",
    "InstallRules",
    "ListExceptions",
    "ListHits",
    "ListIncidents",
    "ListRules",
    "RemoveException",
    "RemoveRules",
    "ShowRule",
    "TriageHits",
]


def _add_filters(parser: ArgumentParser, *, of_hits: bool) -> None:
    if of_hits:
        parser.add_argument("--event", metavar="ID", help="only the hits on this event")
    parser.add_argument("--incident", metavar="ID", help="only the hits of this incident")
    parser.add_argument("--rule", metavar="ID", help="only this rule")
    parser.add_argument("--host", metavar="NAME", help="only this host")
    parser.add_argument("--level", choices=LEVELS, help="the lowest level")
    parser.add_argument("--tactic", help="an ATT&CK tactic, such as credential-access")
    statuses = get_args(StatusFilter)
    parser.add_argument("--status", choices=statuses, default="open", help="by default: open")
    parser.add_argument("--from", dest="start", metavar="T", help="the earliest time")
    parser.add_argument("--to", dest="end", metavar="T", help="the latest time")


def _wanted(command: Command[Any]) -> HitFilter:
    given = vars(command.args)
    return cast(HitFilter, {it: given[it] for it in HitFilter.__annotations__ if given.get(it)})


def _parameters(command: Command[Any]) -> dict[str, Any]:
    names = {"start": "from", "end": "to"}
    return {names.get(name, name): value for name, value in _wanted(command).items()}


class ListIncidents(Command[DetectionSummary]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        _add_filters(parser, of_hits=False)
        parser.add_argument("--limit", type=int, default=DEFAULT_LIMIT, metavar="N")

    def run_here(self, folder: DataFolder) -> DetectionSummary:
        from sealtrace.detections.summary import summarise

        return summarise(folder, _wanted(self), self.args.limit)

    def run_remote(self, client: Client) -> DetectionSummary:
        wanted = _parameters(self) | {"limit": self.args.limit}
        return cast(DetectionSummary, client.get("detections/summary", wanted))

    def show(self, result: DetectionSummary) -> None:
        terminal.show_incidents(result)


class ListHits(Command[HitPage]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        _add_filters(parser, of_hits=True)
        parser.add_argument("--limit", type=int, default=DEFAULT_LIMIT, metavar="N")
        parser.add_argument("--offset", type=int, default=0, metavar="N", help="skip so many")

    def run_here(self, folder: DataFolder) -> HitPage:
        from sealtrace.detections.hits import list_hits

        return list_hits(folder, _wanted(self), self.args.limit, self.args.offset)

    def run_remote(self, client: Client) -> HitPage:
        page = {"limit": self.args.limit, "offset": self.args.offset}
        return cast(HitPage, client.get("detections", _parameters(self) | page))

    def show(self, result: HitPage) -> None:
        terminal.show_hits(result)


class TriageHits(Command[Triaged]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("judgement", choices=get_args(Judgement), help="their new status")
        parser.add_argument("--note", default="", help="why; it goes into the ledger")
        _add_filters(parser, of_hits=True)

    @property
    def request(self) -> TriageRequest:
        return TriageRequest(hits=_wanted(self), status=self.args.judgement, note=self.args.note)

    def run_here(self, folder: DataFolder) -> Triaged:
        from sealtrace.detections.hits import judge

        return judge(folder, self.request)

    def run_remote(self, client: Client) -> Triaged:
        return cast(Triaged, client.post("detections/triage", json=self.request))

    def show(self, result: Triaged) -> None:
        output.print_line(f"Now {self.args.judgement}: {counted(result['hits'], 'hit')}.")
