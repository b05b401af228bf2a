from __future__ import annotations

import os
import re
from argparse import ArgumentParser, ArgumentTypeError
from typing import TYPE_CHECKING, get_args

from sealtrace.cli import output
from sealtrace.cli.command import Command
from sealtrace.folder import DataFolder
from sealtrace.text import lossless
from sealtrace.traces.schemas import Direction, Graph, View
from sealtrace.traces.tree import print_tree

if TYPE_CHECKING:
    from sealtrace.cli.client import Client

_SUBJECT = ("file", "pid", "socket", "event", "node", "host")


class _GraphCommand(Command[Graph]):
    @staticmethod
    def add_shared_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("--host", type=_logged, metavar="NAME", help="start only on this host")
        parser.add_argument(
            "--noise",
            action="store_true",
            help="list libraries and the like in the tree too; --json always has them",
        )

    def show(self, result: Graph) -> None:
        print_tree(result, self.args.noise)
        for note in result["notes"]:
            output.warn(note)

    def show_json(self, result: Graph) -> None:
        super().show_json(result)
        if result["truncated"]:
            output.warn(result["notes"][0])


class Trace(_GraphCommand):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        start = parser.add_mutually_exclusive_group(required=True).add_argument
        start("--file", type=_logged, metavar="PATH", help="every file that ever had this path")
        start("--pid", type=_pid, metavar="N", help="every process that ever had this pid")
        start("--socket", type=_logged, metavar="IP:PORT", help="or an IP alone, or a Unix path")
        start("--event", type=_logged, metavar="ID", help="the event's process, at that moment")
        start("--node", type=_logged, metavar="ID", help="one node of an earlier answer")
        parser.add_argument(
            "--direction",
            choices=get_args(Direction),
            default="backward",
            help="what led to it, or what came of it (default: %(default)s)",
        )
        _GraphCommand.add_shared_arguments(parser)

    def run_here(self, folder: DataFolder) -> Graph:
        from sealtrace.traces import service
        from sealtrace.traces.starts import Subject

        subject = Subject(**{name: getattr(self.args, name) for name in _SUBJECT})
        return service.trace(folder, subject, self.args.direction)

    def run_remote(self, client: Client) -> Graph:
        question = {name: getattr(self.args, name) for name in (*_SUBJECT, "direction")}
        graph: Graph = client.get("trace", question)
        return graph


class Diffusion(_GraphCommand):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("path", type=_logged, metavar="PATH", help="the classified file")
        parser.add_argument(
            "--view",
            choices=get_args(View),
            default="ever",
            help="all that ever held its data, or all that holds it now (default: %(default)s)",
        )
        _GraphCommand.add_shared_arguments(parser)

    def run_here(self, folder: DataFolder) -> Graph:
        from sealtrace.traces import service

        return service.diffusion(folder, self.args.path, self.args.view, self.args.host)

    def run_remote(self, client: Client) -> Graph:
        question = {name: getattr(self.args, name) for name in ("path", "view", "host")}
        graph: Graph = client.get("diffusion", question)
        return graph


def _logged(argument: str) -> str:
    return lossless(os.fsencode(argument))


def _pid(text: str) -> int:
    if not re.fullmatch("[0-9]{1,10}", text) or int(text) >= 2**32:
        raise ArgumentTypeError(f"'{text}' is not a pid")
    return int(text)
