from __future__ import annotations

from argparse import ArgumentParser
from typing import TYPE_CHECKING, cast

from sealtrace.cases.hold_schemas import CaseHold
from sealtrace.cases.wording import describe_hold
from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.evidence.wording import counted, name_blocks
from sealtrace.folder import DataFolder
from sealtrace.retention.schemas import Hold, HoldList, HoldRequest, Pruned
from sealtrace.text import display

if TYPE_CHECKING:
    from sealtrace.console.client import Client


class Prune(Command[Pruned]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("--dry-run", action="store_true", help="only say what would be deleted")

    def run_here(self, folder: DataFolder) -> Pruned:
        from sealtrace.retention.service import prune

        return prune(folder, self.args.dry_run)

    def run_remote(self, client: Client) -> Pruned:
        return cast(Pruned, client.post("prune", {"dry_run": self.args.dry_run}))

    def show(self, result: Pruned) -> None:
        verb = "Would delete" if result["dry_run"] else "Deleted"
        for log in result["logs"]:
            name = f"{display(log['host'] or log['origin'])} ({log['log'][:16]})"
            if log["pruned"]:
                records = counted(log["records"], "record")
                output.print_line(
                    f"{name}: {verb.lower()} {name_blocks(*log['pruned'])}, {records}."
                )
            for spared in log["spared"]:
                output.print_line(
                    f"{name}: spared {name_blocks(spared)}. {display(spared['reason'])}"
                )
        output.print_line(
            f"{verb} {counted(result['blocks'], 'block')} ({counted(result['bytes'], 'byte')}) "
            f"received before {result['before']}."
        )


class AddHold(Command[Hold]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        subject = parser.add_mutually_exclusive_group(required=True)
        subject.add_argument("--host", metavar="NAME", help="all of its logs, and every import")
        subject.add_argument("--log", metavar="ID", help="one enrolment or import")
        parser.add_argument("--reason", required=True, help="why; it goes into the ledger")
        parser.add_argument("--from", dest="start", metavar="TIME", help="ISO 8601; UTC if no zone")
        parser.add_argument("--to", dest="end", metavar="TIME", help="a bare date means its start")

    @property
    def request(self) -> HoldRequest:
        args = self.args
        return HoldRequest(
            host=args.host, log=args.log, reason=args.reason, starts_at=args.start, ends_at=args.end
        )

    def run_here(self, folder: DataFolder) -> Hold:
        from sealtrace.retention.holds import add_hold

        return add_hold(folder, self.request)

    def run_remote(self, client: Client) -> Hold:
        return cast(Hold, client.post("holds", json=self.request))

    def show(self, result: Hold) -> None:
        _print_holds([result])


class ReleaseHold(Command[Hold]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("id", metavar="ID", type=int, help="as `holds list` gives it")
        parser.add_argument("--reason", required=True, help="why; it goes into the ledger")

    def run_here(self, folder: DataFolder) -> Hold:
        from sealtrace.retention.holds import release_hold

        return release_hold(folder, self.args.id, self.args.reason)

    def run_remote(self, client: Client) -> Hold:
        body = {"reason": self.args.reason}
        return cast(Hold, client.post(f"holds/{self.args.id}/release", json=body))

    def show(self, result: Hold) -> None:
        output.print_line(f"Released hold {result['id']}. What it spared can now be pruned.")


class ListHolds(Command[HoldList]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("--released", action="store_true", help="add those that were released")

    def run_here(self, folder: DataFolder) -> HoldList:
        from sealtrace.retention.holds import list_holds

        return list_holds(folder, self.args.released)

    def run_remote(self, client: Client) -> HoldList:
        return cast(HoldList, client.get("holds", {"released": self.args.released}))

    def show(self, result: HoldList) -> None:
        if result["holds"]:
            _print_holds(result["holds"])
        else:
            output.print_line("No legal hold is in force.")
        if result["cases"]:
            output.print_line()
            _print_case_holds(result["cases"])


def _print_case_holds(holds: list[CaseHold]) -> None:
    rows = [
        (hold["case"], hold["title"], "yes" if hold["is_closed"] else "no", describe_hold(hold))
        for hold in holds
    ]
    output.print_table(["Case", "Title", "Closed", "Evidence"], rows)


def _print_holds(holds: list[Hold]) -> None:
    rows = [
        (
            str(hold["id"]),
            f"host {display(hold['host'])}" if hold["host"] else f"log {(hold['log'] or '')[:16]}",
            hold["starts_at"] or "the start",
            hold["ends_at"] or "no end",
            display(hold["added_by"]),
            f"released {hold['released']['at']}" if hold["released"] else "in force",
            display(hold["reason"]),
        )
        for hold in holds
    ]
    output.print_table(["Hold", "Covers", "From", "To", "By", "State", "Reason"], rows)
