from __future__ import annotations

from argparse import ArgumentParser
from typing import TYPE_CHECKING, get_args

from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.folder import DataFolder
from sealtrace.index.schemas import Reindexed, Store

if TYPE_CHECKING:
    from sealtrace.console.client import Client


class Reindex(Command[Reindexed]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument(
            "--skip-damaged",
            action="store_true",
            help="leave out blocks that cannot be read, instead of keeping the old index",
        )
        parser.add_argument(
            "--to",
            choices=get_args(Store),
            help="move the index into the data folder, or to $SEALTRACE_ELASTICSEARCH",
        )

    def run_here(self, folder: DataFolder) -> Reindexed:
        from sealtrace.index import service

        return service.reindex(folder, skip_damaged=self.args.skip_damaged, to=self.args.to)

    def run_remote(self, client: Client) -> Reindexed:
        moved = {"to": self.args.to} if self.args.to else {}
        options = {"skip_damaged": self.args.skip_damaged, **moved}
        result: Reindexed = client.post("reindex", params=options)
        return result

    def show(self, result: Reindexed) -> None:
        output.print_line(f"Indexed {result['events']:,} events from {result['blocks']:,} blocks.")
        for warning in result["warnings"]:
            output.warn(warning)
