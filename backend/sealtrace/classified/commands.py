from __future__ import annotations

from argparse import ArgumentParser
from typing import TYPE_CHECKING, cast

from sealtrace.classified import terminal
from sealtrace.classified.schemas import (
    Classification,
    ClassificationList,
    ClassificationTerms,
    CopyList,
    EscapeAlertList,
    NewClassification,
)
from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.errors import NotFound
from sealtrace.folder import DataFolder
from sealtrace.text import from_argument

if TYPE_CHECKING:
    from sealtrace.console.client import Client


def _add_number(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", type=int, help="as `classified list` gives it")


def _add_places(parser: ArgumentParser, by_default: str) -> None:
    folders = f"folders that may hold the data; by default {by_default}"
    parser.add_argument("--folders", metavar="PATH", type=from_argument, nargs="*", help=folders)
    peers = "IPs, CIDR ranges and Unix sockets that it may be sent to"
    parser.add_argument("--peers", metavar="PEER", type=from_argument, nargs="*", help=peers)


def _catch_up(folder: DataFolder) -> None:
    """Without a server, nothing else judges what was imported."""
    from sealtrace.classified.watch import look

    look(folder)


class AddClassification(Command[Classification]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument(
            "pattern", metavar="PATH", type=from_argument, help="or a pattern, with *, ? and **"
        )
        parser.add_argument("--label", required=True, help="what the data is, such as Payroll")
        parser.add_argument(
            "--host", metavar="NAME", type=from_argument, help="only the files on this host"
        )
        _add_places(parser, "the files' own")

    @property
    def request(self) -> NewClassification:
        args = self.args
        return NewClassification(
            pattern=args.pattern,
            label=args.label,
            host=args.host,
            folders=args.folders,
            peers=args.peers or [],
        )

    def run_here(self, folder: DataFolder) -> Classification:
        from sealtrace.classified.service import add

        return add(folder, self.request)

    def run_remote(self, client: Client) -> Classification:
        return cast(Classification, client.post("classified", json=self.request))

    def show(self, result: Classification) -> None:
        terminal.show_classifications([result])


class ChangeClassification(Command[Classification]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        _add_number(parser)
        parser.add_argument("--label", help="what the data is")
        _add_places(parser, "as before")

    def terms(self, listed: ClassificationList) -> ClassificationTerms:
        args = self.args
        for old in listed["classifications"]:
            if old["id"] == args.id:
                return ClassificationTerms(
                    label=old["label"] if args.label is None else args.label,
                    folders=old["folders"] if args.folders is None else args.folders,
                    peers=old["peers"] if args.peers is None else args.peers,
                )
        raise NotFound(f"There is no classification {args.id}; see `sealtrace classified list`.")

    def run_here(self, folder: DataFolder) -> Classification:
        from sealtrace.classified.service import change, list_classifications

        return change(folder, self.args.id, self.terms(list_classifications(folder)))

    def run_remote(self, client: Client) -> Classification:
        terms = self.terms(cast(ClassificationList, client.get("classified")))
        return cast(Classification, client.put(f"classified/{self.args.id}", json=terms))

    def show(self, result: Classification) -> None:
        terminal.show_classifications([result])


class ListClassifications(Command[ClassificationList]):
    def run_here(self, folder: DataFolder) -> ClassificationList:
        from sealtrace.classified.service import list_classifications

        _catch_up(folder)
        return list_classifications(folder)

    def run_remote(self, client: Client) -> ClassificationList:
        return cast(ClassificationList, client.get("classified"))

    def show(self, result: ClassificationList) -> None:
        terminal.show_classifications(result["classifications"])


class RemoveClassification(Command[ClassificationList]):
    add_arguments = staticmethod(_add_number)

    def run_here(self, folder: DataFolder) -> ClassificationList:
        from sealtrace.classified.service import remove

        return remove(folder, self.args.id)

    def run_remote(self, client: Client) -> ClassificationList:
        return cast(ClassificationList, client.delete(f"classified/{self.args.id}"))

    def show(self, result: ClassificationList) -> None:
        output.print_line(f"Removed classification {self.args.id}. Its alerts stay.")


class ListCopies(Command[CopyList]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument(
            "subject", metavar="ID|PATH", type=from_argument, help="a classification, or any file"
        )
        parser.add_argument("--view", choices=("ever", "current"), default="ever")
        parser.add_argument(
            "--host", metavar="NAME", type=from_argument, help="with a path: only on this host"
        )
        parser.add_argument("--steps", action="store_true", help="show how each copy got there")

    @property
    def subject(self) -> tuple[int | None, str | None]:
        text: str = self.args.subject
        return (int(text), None) if text.isdecimal() and len(text) < 19 else (None, text)

    def run_here(self, folder: DataFolder) -> CopyList:
        from sealtrace.classified.copies import list_copies

        return list_copies(folder, self.args.view, *self.subject, self.args.host)

    def run_remote(self, client: Client) -> CopyList:
        number, path = self.subject
        wanted = {"classification": number, "path": path, "host": self.args.host}
        return cast(CopyList, client.get("classified/copies", wanted | {"view": self.args.view}))

    def show(self, result: CopyList) -> None:
        (terminal.show_steps if self.args.steps else terminal.show_copies)(result)
        for note in result["notes"]:
            output.warn(note)


class ListEscapeAlerts(Command[EscapeAlertList]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("--acknowledged", action="store_true", help="add those dealt with")

    def run_here(self, folder: DataFolder) -> EscapeAlertList:
        from sealtrace.classified.alerts import list_alerts

        _catch_up(folder)
        return list_alerts(folder, self.args.acknowledged)

    def run_remote(self, client: Client) -> EscapeAlertList:
        wanted = {"acknowledged": self.args.acknowledged}
        return cast(EscapeAlertList, client.get("classified/alerts", wanted))

    def show(self, result: EscapeAlertList) -> None:
        terminal.show_alerts(result)


class AcknowledgeEscapes(Command[EscapeAlertList]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("alerts", metavar="ALERT", type=int, nargs="+", help="its number")
        parser.add_argument("--reason", required=True, help="why; it goes into the ledger")

    def run_here(self, folder: DataFolder) -> EscapeAlertList:
        from sealtrace.classified.alerts import acknowledge

        return acknowledge(folder, self.args.alerts, self.args.reason)

    def run_remote(self, client: Client) -> EscapeAlertList:
        body = {"alerts": self.args.alerts, "reason": self.args.reason}
        return cast(EscapeAlertList, client.post("classified/alerts/acknowledge", json=body))

    def show(self, result: EscapeAlertList) -> None:
        output.print_line(f"Acknowledged. Still open: {result['open']:,}.")
