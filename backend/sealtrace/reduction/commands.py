from __future__ import annotations

from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING, cast

from sealtrace import clock
from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.errors import BadInput
from sealtrace.evidence.wording import counted
from sealtrace.folder import DataFolder
from sealtrace.reduction import terminal
from sealtrace.reduction.deviation_commands import (
    Acknowledge,
    ListAlerts,
    ListDeviations,
    ShowDeviation,
    Watch,
)
from sealtrace.reduction.schemas import (
    NewSet,
    ReductionSummary,
    RolloutList,
    RolloutRequest,
    SetDetail,
    SetList,
)
from sealtrace.templates.schemas import History, LearnOptions

if TYPE_CHECKING:
    from sealtrace.console.client import Client

__all__ = ["Acknowledge", "ListAlerts", "ListDeviations", "ShowDeviation", "Watch"]

_MAX_FILE_BYTES = 4 << 20


class ShowSavings(Command[ReductionSummary]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("--host", metavar="NAME", help="only this host")
        parser.add_argument("--last", metavar="DURATION", type=clock.seconds, help="such as 12h")

    def run_here(self, folder: DataFolder) -> ReductionSummary:
        from sealtrace.reduction.savings import summarise

        return summarise(folder, self.args.host, self.args.last)

    def run_remote(self, client: Client) -> ReductionSummary:
        wanted = {"host": self.args.host, "seconds": self.args.last}
        return cast(ReductionSummary, client.get("reduction", wanted))

    def show(self, result: ReductionSummary) -> None:
        terminal.show_savings(result)


class AddSet(Command[SetDetail]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("--file", type=Path, help="a template file")
        source.add_argument("--host", metavar="NAME", help="learn from this host's history")
        parser.add_argument("--from", dest="start", metavar="TIME", help="as in a search")
        parser.add_argument("--to", dest="end", metavar="TIME", help="as in a search")
        parser.add_argument("--program", action="append", default=[], help="learn only this path")
        parser.add_argument("--name", help="by default, that of the file or the host")

    @property
    def request(self) -> NewSet:
        args = self.args
        if args.file is None:
            history = History(host=args.host, start=args.start, end=args.end)
            options = LearnOptions(programs=args.program)
            return NewSet(name=args.name or args.host, history=history, options=options)
        if args.start or args.end or args.program:
            raise BadInput("--from, --to and --program are for learning; leave them out.")
        with args.file.open("rb") as file:
            content = file.read(_MAX_FILE_BYTES + 1)
        if len(content) > _MAX_FILE_BYTES:
            raise BadInput(f"{args.file} is over the limit of 4 MiB; keep fewer templates.")
        try:
            return NewSet(name=args.name or args.file.stem, text=content.decode())
        except UnicodeDecodeError:
            raise BadInput(f"{args.file} is not UTF-8 text; give a template file.") from None

    def run_here(self, folder: DataFolder) -> SetDetail:
        from sealtrace.reduction.sets import add_set

        return add_set(folder, self.request)

    def run_remote(self, client: Client) -> SetDetail:
        return cast(SetDetail, client.post("reduction/sets", json=self.request))

    def show(self, result: SetDetail) -> None:
        for warning in result["warnings"]:
            output.warn(warning)
        number, size = result["id"], counted(result["template_count"], "template")
        output.print_line(
            f"Stored set {number}, with {size}. Read it with `sealtrace reduction set {number}`, "
            f"and approve it with `sealtrace reduction review {number}`."
        )


class ListSets(Command[SetList]):
    def run_here(self, folder: DataFolder) -> SetList:
        from sealtrace.reduction.sets import list_sets

        return list_sets(folder)

    def run_remote(self, client: Client) -> SetList:
        return cast(SetList, client.get("reduction/sets"))

    def show(self, result: SetList) -> None:
        terminal.show_sets(result)


class ShowSet(Command[SetDetail]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("set", metavar="SET", type=int, help="as `reduction sets` gives it")

    def run_here(self, folder: DataFolder) -> SetDetail:
        from sealtrace.reduction.sets import show_set

        return show_set(folder, self.args.set)

    def run_remote(self, client: Client) -> SetDetail:
        return cast(SetDetail, client.get(f"reduction/sets/{self.args.set}"))

    def show(self, result: SetDetail) -> None:
        terminal.show_file(result["text"])


class ReviewSet(Command[SetDetail]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        ShowSet.add_arguments(parser)
        meaning = "leave out the template whose id starts so; may be repeated"
        parser.add_argument("--drop", metavar="ID", action="append", default=[], help=meaning)

    def run_here(self, folder: DataFolder) -> SetDetail:
        from sealtrace.reduction.sets import review_set

        return review_set(folder, self.args.set, self.args.drop)

    def run_remote(self, client: Client) -> SetDetail:
        body = {"drop": self.args.drop}
        return cast(SetDetail, client.post(f"reduction/sets/{self.args.set}/review", json=body))

    def show(self, result: SetDetail) -> None:
        number, size = result["id"], counted(result["template_count"], "template")
        output.print_line(
            f"Set {number}, with {size}, is approved for `sealtrace reduction rollout {number}`."
        )


class Withdraw(Command[RolloutList]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("hosts", metavar="HOST", nargs="+", help="a name or a glob; '*' is all")

    @property
    def request(self) -> RolloutRequest:
        return RolloutRequest(set=None, hosts=self.args.hosts)

    def run_here(self, folder: DataFolder) -> RolloutList:
        from sealtrace.reduction.rollouts import roll_out

        return roll_out(folder, self.request)

    def run_remote(self, client: Client) -> RolloutList:
        return cast(RolloutList, client.post("reduction/rollouts", json=self.request))

    def show(self, result: RolloutList) -> None:
        terminal.show_rollouts(result)


class RollOut(Withdraw):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        ShowSet.add_arguments(parser)
        Withdraw.add_arguments(parser)
        parser.add_argument("--merge", action="store_true", help="merge consecutive matches")

    @property
    def request(self) -> RolloutRequest:
        return RolloutRequest(set=self.args.set, hosts=self.args.hosts, merge=self.args.merge)


class ListRollouts(Command[RolloutList]):
    def run_here(self, folder: DataFolder) -> RolloutList:
        from sealtrace.reduction.rollouts import list_rollouts

        return list_rollouts(folder)

    def run_remote(self, client: Client) -> RolloutList:
        return cast(RolloutList, client.get("reduction/hosts"))

    def show(self, result: RolloutList) -> None:
        terminal.show_rollouts(result)
