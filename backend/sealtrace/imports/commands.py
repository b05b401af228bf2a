from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, cast, get_args
from urllib.parse import quote

from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.errors import BadInput
from sealtrace.folder import DataFolder
from sealtrace.imports import terminal
from sealtrace.imports.paths import STDIN, Selection
from sealtrace.imports.schemas import (
    MAX_UNPARSED_PAGE,
    DateOrder,
    ImportList,
    ImportOptions,
    ImportReport,
    UnparsedPage,
)
from sealtrace.index.schemas import UnparsedLine
from sealtrace.text import lossless

if TYPE_CHECKING:
    from sealtrace.console.client import Client


class Import(Command[ImportReport]):
    creates_folder = True

    def __init__(self, args: Namespace) -> None:
        super().__init__(args)
        self.selection = Selection(args.paths)
        self.options = ImportOptions(
            host=args.host, timezone=args.timezone, date_order=args.date_order
        )
        if STDIN in args.paths and os.isatty(0):
            output.warn("Paste the log, then press Ctrl-D on an empty line.")

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument(
            "paths",
            metavar="PATH",
            nargs="+",
            help="a log, an archive or compressed file, a folder, or - for standard input",
        )
        parser.add_argument(
            "--host", metavar="NAME", type=_text, help="the machine that wrote the logs"
        )
        parser.add_argument(
            "--timezone",
            metavar="ZONE",
            type=_text,
            help="the zone of times that have none, as from `ausearch -i`: Europe/Berlin, +02:00",
        )
        parser.add_argument(
            "--date-order",
            choices=get_args(DateOrder),
            type=str.lower,
            help="the order of month, day and year in such times",
        )

    def run_here(self, folder: DataFolder) -> ImportReport:
        from sealtrace.imports.sealing import stage

        staged = stage(folder, self.selection.offers(), self.options, self.selection.total_bytes)
        # Only now: it takes long to load, which is done meanwhile.
        from sealtrace.imports.service import complete

        return _warned(complete(folder, staged, self.options["host"]))

    def run_remote(self, client: Client) -> ImportReport:
        from sealtrace.imports import upload

        content_type, body = upload.encode(self.selection.offers())
        options = cast(dict[str, str | None], self.options)
        headers = {"Content-Type": content_type}
        return _warned(client.post("imports", options, content=body, headers=headers))

    def show(self, result: ImportReport) -> None:
        terminal.print_report(result, whole=False)


def _warned(report: ImportReport) -> ImportReport:
    if "pending" in report:
        output.warn(report["pending"])
    return report


class Export(Command[Iterator[bytes]]):
    def __init__(self, args: Namespace) -> None:
        super().__init__(args)
        if sys.stdout.isatty():
            raise BadInput("A log's raw bytes could steer the terminal; add `> FILE`.")

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument(
            "--original",
            metavar="ID",
            type=_text,
            required=True,
            help="the file's id, from the import report",
        )

    def run_here(self, folder: DataFolder) -> Iterator[bytes]:
        from sealtrace.imports.originals import open_original

        return open_original(folder, self.args.original)

    def run_remote(self, client: Client) -> Iterator[bytes]:
        return client.download(f"files/{_segment(self.args.original)}/original")

    def show(self, result: Iterator[bytes]) -> None:
        sys.stdout.buffer.writelines(result)

    def show_json(self, result: Iterator[bytes]) -> None:
        self.show(result)


class ListImports(Command[ImportList]):
    def run_here(self, folder: DataFolder) -> ImportList:
        from sealtrace.imports import reports

        return reports.list_imports(folder)

    def run_remote(self, client: Client) -> ImportList:
        return cast(ImportList, client.get("imports"))

    def show(self, result: ImportList) -> None:
        terminal.print_imports(result["imports"])


class ShowImport(Command[ImportReport]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        _add_id(parser)

    def run_here(self, folder: DataFolder) -> ImportReport:
        from sealtrace.imports import reports

        return reports.report(folder, self.args.id)

    def run_remote(self, client: Client) -> ImportReport:
        return cast(ImportReport, client.get(f"imports/{_segment(self.args.id)}"))

    def show(self, result: ImportReport) -> None:
        terminal.print_report(result, whole=True)


class ListUnparsed(Command[Iterator[UnparsedLine]]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        _add_id(parser)

    def run_here(self, folder: DataFolder) -> Iterator[UnparsedLine]:
        from sealtrace.imports.reports import unparsed_page

        return _all_lines(lambda at: unparsed_page(folder, self.args.id, at, MAX_UNPARSED_PAGE))

    def run_remote(self, client: Client) -> Iterator[UnparsedLine]:
        route = f"imports/{_segment(self.args.id)}/unparsed"
        return _all_lines(lambda at: client.get(route, {"offset": at, "limit": MAX_UNPARSED_PAGE}))

    def show(self, result: Iterator[UnparsedLine]) -> None:
        for line in result:
            output.print_line(terminal.describe_line(line))

    def show_json(self, result: Iterator[UnparsedLine]) -> None:
        for line in result:
            output.print_json(line)


def _all_lines(page_at: Callable[[int], UnparsedPage]) -> Iterator[UnparsedLine]:
    offset = 0
    while lines := page_at(offset)["lines"]:
        yield from lines
        offset += len(lines)


def _add_id(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", type=_text, help="the import's id, or its start")


def _text(argument: str) -> str:
    return lossless(os.fsencode(argument))


def _segment(argument: str) -> str:
    return quote(argument, safe="").replace(".", "%2E")
