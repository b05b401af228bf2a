from __future__ import annotations

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import TYPE_CHECKING, cast, get_args

from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.delivery.flags import read_file, read_secret_file
from sealtrace.errors import BadInput
from sealtrace.feeds.schemas import check_name
from sealtrace.folder import DataFolder
from sealtrace.forwarding.schemas import (
    Forwarder,
    ForwarderChange,
    ForwarderList,
    ForwarderRequest,
    ForwarderTest,
    LogstashTarget,
    Sends,
)

if TYPE_CHECKING:
    from sealtrace.console.client import Client


def _add_arguments(parser: ArgumentParser, *, required: bool) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--url", required=required, help="that of a Logstash http input")
    parser.add_argument(
        "--ca-file", metavar="FILE", help="trust this PEM certificate, not the system's"
    )
    parser.add_argument("--user", metavar="NAME", help="sign in; the password is asked for")
    parser.add_argument(
        "--password-file", metavar="FILE", help="or read from here; - is standard input"
    )
    parser.add_argument(
        "--mask", action=BooleanOptionalAction, help="hide secrets in command lines (at first: yes)"
    )


def _target(args: Namespace) -> LogstashTarget:
    signs_in = args.user or args.password_file
    return LogstashTarget(
        url=args.url,
        username=args.user,
        password=signs_in and read_secret_file(args.password_file, "password", "--password-file"),
        ca_certificate=read_file(args.ca_file),
    )


def _path(args: Namespace) -> str:
    return f"forwarding/{check_name(args.name, 'forwarder')}"


def _print_forwarders(forwarders: list[Forwarder]) -> None:
    counts = ("Sent", "Waiting", "Unreadable")
    rows = [
        (
            it["name"],
            it["destination"],
            it["sends"] if it["enabled"] else "(disabled)",
            "masked" if it["masked"] else "shown",
            *(f"{count:,}" for count in (it["sent"], it["waiting"], it["unreadable"])),
            it["last_sent_at"] or "never",
            it["error"],
        )
        for it in forwarders
    ]
    headings = ("Name", "Destination", "Sends", "Secrets", *counts, "Last sent", "Problem")
    output.print_table(headings, rows, right=counts)


class ListForwarders(Command[ForwarderList]):
    def run_here(self, folder: DataFolder) -> ForwarderList:
        from sealtrace.forwarding.service import list_forwarders

        return list_forwarders(folder)

    def run_remote(self, client: Client) -> ForwarderList:
        return cast(ForwarderList, client.get("forwarding"))

    def show(self, result: ForwarderList) -> None:
        if result["forwarders"]:
            _print_forwarders(result["forwarders"])
        else:
            output.print_line("Nothing is forwarded; `sealtrace forwarding add` begins that.")


class AddForwarder(Command[Forwarder]):
    creates_folder = True

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        _add_arguments(parser, required=True)
        parser.add_argument(
            "--sends", choices=get_args(Sends), default="all", help="(default: all)"
        )
        parser.add_argument(
            "--history", action="store_true", help="begin with all that is stored, not from now"
        )

    def __init__(self, args: Namespace) -> None:
        super().__init__(args)
        self.request = ForwarderRequest(
            name=check_name(args.name, "forwarder"),
            target=_target(args),
            sends=args.sends,
            masked=args.mask is not False,
            history=args.history,
        )

    def run_here(self, folder: DataFolder) -> Forwarder:
        from sealtrace.forwarding.service import add_forwarder

        return add_forwarder(folder, self.request)

    def run_remote(self, client: Client) -> Forwarder:
        return cast(Forwarder, client.post("forwarding", json=self.request))

    def show(self, result: Forwarder) -> None:
        _print_forwarders([result])
        name = result["name"]
        output.warn(
            f"A running server does the sending. To try it: sealtrace forwarding test {name}"
        )


class ChangeForwarder(Command[Forwarder]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        _add_arguments(parser, required=False)
        switch = parser.add_mutually_exclusive_group()
        switch.add_argument("--enable", action="store_true")
        switch.add_argument("--disable", action="store_true", help="pause it, and keep its place")

    def __init__(self, args: Namespace) -> None:
        super().__init__(args)
        self.change = ForwarderChange()
        if args.url:
            self.change["target"] = _target(args)
        elif args.ca_file or args.user or args.password_file:
            raise BadInput("A target is replaced whole; give --url too, with all that it needs.")
        if args.mask is not None:
            self.change["masked"] = args.mask
        if args.enable or args.disable:
            self.change["enabled"] = args.enable

    def run_here(self, folder: DataFolder) -> Forwarder:
        from sealtrace.forwarding.service import change_forwarder

        return change_forwarder(folder, self.args.name, self.change)

    def run_remote(self, client: Client) -> Forwarder:
        return cast(Forwarder, client.patch(_path(self.args), json=self.change))

    def show(self, result: Forwarder) -> None:
        _print_forwarders([result])


class RemoveForwarder(Command[Forwarder]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")

    def run_here(self, folder: DataFolder) -> Forwarder:
        from sealtrace.forwarding.service import remove_forwarder

        return remove_forwarder(folder, self.args.name)

    def run_remote(self, client: Client) -> Forwarder:
        return cast(Forwarder, client.delete(_path(self.args)))

    def show(self, result: Forwarder) -> None:
        output.print_line(f"Removed the forwarder {result['name']}.")


class TryForwarder(Command[ForwarderTest]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")

    def run_here(self, folder: DataFolder) -> ForwarderTest:
        from sealtrace.forwarding.service import try_forwarder

        return try_forwarder(folder, self.args.name)

    def run_remote(self, client: Client) -> ForwarderTest:
        return cast(ForwarderTest, client.post(f"{_path(self.args)}/test"))

    def show(self, result: ForwarderTest) -> None:
        output.print_line(result["message"])

    def exit_code(self, result: ForwarderTest) -> int:
        return 0 if result["delivered"] else 2
