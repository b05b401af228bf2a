"""Putting pins and notes into a case."""

from __future__ import annotations

import sys
from argparse import ArgumentParser
from typing import TYPE_CHECKING, cast

from sealtrace.cases import terminal
from sealtrace.cases.addresses import Address
from sealtrace.cases.arguments import add_case, add_pin, add_tag_changes, tag_change
from sealtrace.cases.schemas import Case, NewNote, NewPin, Note, Pin
from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.folder import DataFolder
from sealtrace.ledger.entries import storable

if TYPE_CHECKING:
    from sealtrace.console.client import Client


class AddPin(Command[Pin]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        add_case(parser)
        what = parser.add_mutually_exclusive_group(required=True)
        what.add_argument("--event", metavar="ID", help="one event")
        what.add_argument("--graph", metavar="ID", help="the attack graph of this event")
        what.add_argument("--search", metavar="QUERY", help="what this query finds now")
        what.add_argument("--address", metavar="PATH", help="a page of the app, such as /trace?...")
        parser.add_argument("--title", default="", help="for a graph or a search")
        parser.add_argument("--tag", action="append", default=[], help="may be repeated")

    @property
    def request(self) -> NewPin:
        args = self.args
        if args.event is not None:
            return NewPin(kind="event", event=args.event, tags=args.tag)
        if args.graph is not None:
            address = Address("/trace", {"direction": "both", "event": storable(args.graph)})
        elif args.search is not None:
            address = Address("/search", {"query": storable(args.search)})
        else:
            address = Address.parse(args.address)
        title = storable(args.title)
        return NewPin(kind=address.kind, address=str(address), title=title, tags=args.tag)

    def run_here(self, folder: DataFolder) -> Pin:
        from sealtrace.cases import pins

        return pins.add_pin(folder, self.args.case, self.request)

    def run_remote(self, client: Client) -> Pin:
        return cast(Pin, client.post(f"cases/{self.args.case}/pins", json=self.request))

    def show(self, result: Pin) -> None:
        terminal.print_pins([result])
        for caveat in result["caveats"]:
            output.warn(caveat)


class TagPin(Command[Pin]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        add_pin(parser)
        add_tag_changes(parser)

    def run_here(self, folder: DataFolder) -> Pin:
        from sealtrace.cases.pins import tag_pin

        return tag_pin(folder, self.args.case, self.args.pin, tag_change(self.args))

    def run_remote(self, client: Client) -> Pin:
        path = f"cases/{self.args.case}/pins/{self.args.pin}"
        return cast(Pin, client.patch(path, json=tag_change(self.args)))

    def show(self, result: Pin) -> None:
        terminal.print_pins([result])


class RemovePin(Command[Case]):
    add_arguments = staticmethod(add_pin)

    def run_here(self, folder: DataFolder) -> Case:
        from sealtrace.cases.pins import remove_pin

        return remove_pin(folder, self.args.case, self.args.pin)

    def run_remote(self, client: Client) -> Case:
        return cast(Case, client.delete(f"cases/{self.args.case}/pins/{self.args.pin}"))

    def show(self, result: Case) -> None:
        output.print_line(f"Removed pin {self.args.pin}. Its notes stay in case {result['id']}.")


class AddNote(Command[Note]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        add_case(parser)
        parser.add_argument("text", help="- reads it from standard input")
        parser.add_argument("--pin", type=int, help="put it on this pin")

    @property
    def request(self) -> NewNote:
        text = self.args.text
        if text == "-":
            text = sys.stdin.buffer.read().decode(errors="backslashreplace")
        return NewNote(text=text, pin=self.args.pin)

    def run_here(self, folder: DataFolder) -> Note:
        from sealtrace.cases.notes import add_note

        return add_note(folder, self.args.case, self.request)

    def run_remote(self, client: Client) -> Note:
        return cast(Note, client.post(f"cases/{self.args.case}/notes", json=self.request))

    def show(self, result: Note) -> None:
        output.print_line(f"Added note {result['id']} to case {self.args.case}.")
