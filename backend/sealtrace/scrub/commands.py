from __future__ import annotations

from typing import TYPE_CHECKING, cast

from sealtrace.evidence.schemas import Verification
from sealtrace.folder import DataFolder
from sealtrace.verification.commands import Verify

if TYPE_CHECKING:
    from sealtrace.console.client import Client


class Scrub(Verify):
    def run_here(self, folder: DataFolder) -> Verification:
        from sealtrace.scrub.service import scrub

        return scrub(folder)

    def run_remote(self, client: Client) -> Verification:
        return cast(Verification, client.post("scrub"))
