from __future__ import annotations

import re
from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING, cast

from sealtrace.anchors.schemas import AnchorFiles
from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.errors import BadInput
from sealtrace.fleet.naming import log_of
from sealtrace.folder import DataFolder

if TYPE_CHECKING:
    from sealtrace.console.client import Client


class HostsAnchor(Command[AnchorFiles]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument(
            "host", metavar="HOST", help="a host's name, or the start of its log's id"
        )
        parser.add_argument(
            "--out", metavar="DIR", type=Path, required=True, help="a new or empty folder"
        )
        parser.add_argument(
            "--block",
            metavar="N",
            type=int,
            help="the first anchor that covers this block (default: the latest anchor)",
        )

    def run_here(self, folder: DataFolder) -> AnchorFiles:
        from sealtrace.anchors.service import export
        from sealtrace.fleet.hosts import list_hosts

        log = log_of(list_hosts(folder)["hosts"], self.args.host)
        return self._write(export(folder, log, self._block()))

    def run_remote(self, client: Client) -> AnchorFiles:
        log, block = log_of(client.get("hosts")["hosts"], self.args.host), self._block()
        anchor = client.get(f"hosts/{log}/anchor", None if block is None else {"block": block})
        return self._write(cast(AnchorFiles, anchor))

    def show(self, result: AnchorFiles) -> None:
        output.print_line(
            f"The anchor in block {result['block']} covers blocks 0-{result['blocks'] - 1}, with "
            f"the counter at {result['counter']}. To check it, run this in {self.args.out}:"
        )
        output.print_line(
            "tpm2_checkquote -u key.pub -m quote.msg -s quote.sig -g sha256 "
            f"-q {result['qualifying_data']}"
        )

    def _block(self) -> int | None:
        block: int | None = self.args.block
        if block is not None and block < 0:
            raise BadInput(f"There is no block {block}; they count from 0.")
        return block

    def _write(self, anchor: AnchorFiles) -> AnchorFiles:
        out: Path = self.args.out
        if out.exists() and not (out.is_dir() and not any(out.iterdir())):
            raise BadInput(f"{out} is in use; give --out a new or empty folder.")
        # Whoever checks an anchor does not trust the server, and neither does this.
        if not all(re.fullmatch(r"[a-z]+\.[a-z]+", name) for name in anchor["files"]):
            raise BadInput("The server named a file that no anchor has; check its address.")
        out.mkdir(parents=True, exist_ok=True)
        for name, content in anchor["files"].items():
            (out / name).write_bytes(bytes.fromhex(content))
        return anchor
