from __future__ import annotations

from typing import TYPE_CHECKING

from sealtrace.cli import output
from sealtrace.cli.command import Command
from sealtrace.folder import DataFolder
from sealtrace.index.schemas import Reindexed

if TYPE_CHECKING:
    from sealtrace.cli.client import Client


class Reindex(Command[Reindexed]):
    def run_here(self, folder: DataFolder) -> Reindexed:
        from sealtrace.index import service

        return service.reindex(folder)

    def run_remote(self, client: Client) -> Reindexed:
        result: Reindexed = client.post("reindex")
        return result

    def show(self, result: Reindexed) -> None:
        output.print_line(f"Indexed {result['events']:,} events from {result['blocks']:,} blocks.")
