from __future__ import annotations

from typing import TYPE_CHECKING, cast

from sealtrace.evidence.commands import Verify
from sealtrace.evidence.schemas import Verification
from sealtrace.folder import DataFolder

if TYPE_CHECKING:
    from sealtrace.cli.client import Client


class Scrub(Verify):
    def run_here(self, folder: DataFolder) -> Verification:
        from sealtrace.scrub.service import scrub

        return scrub(folder)

    def run_remote(self, client: Client) -> Verification:
        return cast(Verification, client.post("scrub"))
