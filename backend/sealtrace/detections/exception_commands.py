from __future__ import annotations

from argparse import ArgumentParser
from typing import TYPE_CHECKING, cast

from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.detections import terminal
from sealtrace.detections.schemas import (
    ExceptionList,
    ExceptionPreview,
    NewException,
    RuleException,
)
from sealtrace.evidence.wording import counted
from sealtrace.folder import DataFolder

if TYPE_CHECKING:
    from sealtrace.console.client import Client


class AddException(Command[RuleException | ExceptionPreview]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("query", metavar="QUERY", help="the events that are harmless")
        which = parser.add_mutually_exclusive_group(required=True)
        which.add_argument("--rule", metavar="ID", help="the rule that it is for")
        which.add_argument("--all-rules", action="store_true", help="it is for every rule")
        why = parser.add_mutually_exclusive_group(required=True)
        why.add_argument("--reason", help="why; it goes into the ledger")
        why.add_argument("--dry-run", action="store_true", help="only count what it would cover")
        parser.add_argument("--expires", metavar="TIME", help="it covers no later event")

    @property
    def request(self) -> NewException:
        args = self.args
        return NewException(
            query=args.query, rule=args.rule, expires=args.expires, reason=args.reason or ""
        )

    def run_here(self, folder: DataFolder) -> RuleException | ExceptionPreview:
        from sealtrace.detections.exceptions import add, preview

        return preview(folder, self.request) if self.args.dry_run else add(folder, self.request)

    def run_remote(self, client: Client) -> RuleException | ExceptionPreview:
        route = "exceptions/preview" if self.args.dry_run else "exceptions"
        return cast(RuleException | ExceptionPreview, client.post(route, json=self.request))

    def show(self, result: RuleException | ExceptionPreview) -> None:
        if self.args.dry_run:
            preview = cast(ExceptionPreview, result)
            terminal.warn_of(preview["warnings"])
            total = counted(preview["total"], "hit")
            output.print_line(f"It would cover {preview['hits']:,} of {total}.")
        else:
            number = cast(RuleException, result)["id"]
            output.print_line(f"Exception {number} covers {counted(result['hits'], 'hit')}.")


class ListExceptions(Command[ExceptionList]):
    def run_here(self, folder: DataFolder) -> ExceptionList:
        from sealtrace.detections.exceptions import list_exceptions

        return list_exceptions(folder)

    def run_remote(self, client: Client) -> ExceptionList:
        return cast(ExceptionList, client.get("exceptions"))

    def show(self, result: ExceptionList) -> None:
        terminal.show_exceptions(result)


class RemoveException(Command[ExceptionList]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("number", metavar="ID", type=int, help="as `exceptions list` gives it")

    def run_here(self, folder: DataFolder) -> ExceptionList:
        from sealtrace.detections.exceptions import remove

        return remove(folder, self.args.number)

    def run_remote(self, client: Client) -> ExceptionList:
        return cast(ExceptionList, client.delete(f"exceptions/{self.args.number}"))

    def show(self, result: ExceptionList) -> None:
        output.print_line(f"Removed exception {self.args.number}. Its hits count again.")
