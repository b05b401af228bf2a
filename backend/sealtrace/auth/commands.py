from __future__ import annotations

from typing import TYPE_CHECKING, cast

from sealtrace.auth.schemas import OneTimeLink
from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.folder import DataFolder
from sealtrace.network.address import DEFAULT_LISTEN

if TYPE_CHECKING:
    from sealtrace.console.client import Client


class SignIn(Command[OneTimeLink]):
    def run_here(self, folder: DataFolder) -> OneTimeLink:
        from sealtrace.auth import service

        link = service.create_sign_in_link(folder, f"http://{DEFAULT_LISTEN}")
        output.warn("No server is running; this link works once `sealtrace serve` is.")
        return link

    def run_remote(self, client: Client) -> OneTimeLink:
        return cast(OneTimeLink, client.post("sign-in-links"))

    def show(self, result: OneTimeLink) -> None:
        output.print_line(result["url"])
