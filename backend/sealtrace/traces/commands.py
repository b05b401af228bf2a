from __future__ import annotations

import os
import re
from argparse import ArgumentParser, ArgumentTypeError
from typing import TYPE_CHECKING, get_args

from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.errors import BadInput
from sealtrace.folder import DataFolder
from sealtrace.text import lossless
from sealtrace.traces.exports import FORMATS
from sealtrace.traces.schemas import Direction, ExportFormat, Graph, View
from sealtrace.traces.tree import print_story, print_tree

if TYPE_CHECKING:
    from sealtrace.console.client import Client, Parameters

_SUBJECT = ("file", "pid", "socket", "event", "node", "host")


class _GraphCommand(Command[Graph | str]):
    @staticmethod
    def add_shared_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("--host", type=_logged, metavar="NAME", help="start only on this host")
        parser.add_argument(
            "--noise",
            action="store_true",
            help="list libraries and the like in the tree too; --json always has them",
        )
        shape = parser.add_mutually_exclusive_group().add_argument
        shape("--story", action="store_true", help="tell it in sentences, each with its events")
        shape(
            "--format", choices=get_args(ExportFormat), help="print Graphviz DOT or W3C PROV-JSON"
        )

    def execute(self) -> int:
        if self.args.json and self.args.format:
            raise BadInput("--json and --format ask for different outputs; give only one.")
        return super().execute()

    def fetch(self, client: Client, route: str, question: Parameters) -> Graph | str:
        if self.args.format:
            asked = {**question, "format": self.args.format}
            return b"".join(client.download(f"{route}/export", asked)).decode()
        graph: Graph = client.get(route, question)
        return graph

    def show(self, result: Graph | str) -> None:
        if isinstance(result, str):
            print(result, end="")
            return
        if self.args.format:
            print(FORMATS[self.args.format].write(result), end="")
        elif self.args.story:
            print_story(result)
        else:
            print_tree(result, self.args.noise)
        for note in result["notes"]:
            output.warn(note)

    def show_json(self, result: Graph | str) -> None:
        super().show_json(result)
        if not isinstance(result, str) and result["truncated"]:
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
            help="what led to it, what came of it, or its attack graph (default: %(default)s)",
        )
        _GraphCommand.add_shared_arguments(parser)

    def run_here(self, folder: DataFolder) -> Graph:
        from sealtrace.traces import service
        from sealtrace.traces.starts import Subject

        subject = Subject(**{name: getattr(self.args, name) for name in _SUBJECT})
        return service.trace(folder, subject, self.args.direction, self.args.format)

    def run_remote(self, client: Client) -> Graph | str:
        question = {name: getattr(self.args, name) for name in (*_SUBJECT, "direction")}
        return self.fetch(client, "trace", question)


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

        args = self.args
        return service.diffusion(folder, args.path, args.view, args.host, args.format)

    def run_remote(self, client: Client) -> Graph | str:
        question = {name: getattr(self.args, name) for name in ("path", "view", "host")}
        return self.fetch(client, "diffusion", question)


def _logged(argument: str) -> str:
    return lossless(os.fsencode(argument))


def _pid(text: str) -> int:
    if not re.fullmatch("[0-9]{1,10}", text) or int(text) >= 2**32:
        raise ArgumentTypeError(f"'{text}' is not a pid")
    return int(text)
