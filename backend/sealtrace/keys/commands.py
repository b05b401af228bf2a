from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, Namespace
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, cast

from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.console.target import data_path
from sealtrace.errors import BadInput
from sealtrace.evidence.wording import counted
from sealtrace.fingerprints import fingerprint
from sealtrace.folder import DataFolder
from sealtrace.keys.schemas import PublicKeys, TrustFile
from sealtrace.text import display

if TYPE_CHECKING:
    from sealtrace.console.client import Client


class ExportKeys(Command[bytes]):
    def __init__(self, args: Namespace) -> None:
        super().__init__(args)
        self.path = None if args.out == "-" else _checked_destination(args)

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument(
            "--out", metavar="FILE", required=True, help="such as trust.json; - is standard output"
        )

    def run_here(self, folder: DataFolder) -> bytes:
        from sealtrace.keys.service import export

        return self._written(export(folder))

    def run_remote(self, client: Client) -> bytes:
        return self._written(b"".join(client.download("keys/export")))

    def _written(self, content: bytes) -> bytes:
        if self.path:
            self.path.write_bytes(content)
        else:
            sys.stdout.buffer.write(content)
        return content

    def show(self, result: bytes) -> None:
        trust: TrustFile = json.loads(result)
        tell = output.print_line if self.path else output.warn
        tell(
            f"Wrote {self.path or 'the trust file'}: the server's key, "
            f"{counted(len(trust['logs']), 'host key')}, "
            f"{counted(len(trust['timestamp_roots']), 'time-stamp root')} and a checkpoint."
        )
        tell("It holds no secret. Hand it over apart from any exhibit, and read these aloud:")
        tell(f"  This file   {fingerprint(sha256(result).digest())}")
        for key in trust["server_keys"]:
            tell(f"  Server key  {fingerprint(sha256(bytes.fromhex(key)).digest())}")

    def show_json(self, result: bytes) -> None:
        if self.path:
            output.print_json(json.loads(result))


class ShowKeys(Command[PublicKeys]):
    def run_here(self, folder: DataFolder) -> PublicKeys:
        from sealtrace.keys.service import describe

        return describe(folder)

    def run_remote(self, client: Client) -> PublicKeys:
        return cast(PublicKeys, client.get("keys"))

    def show(self, result: PublicKeys) -> None:
        rows = [("Server key", result["server_fingerprint"], "")]
        for log in result["logs"]:
            name, first = display(log["host"] or log["id"][:12]), log["revoked_from"]
            revoked = "" if first is None else f" (revoked from block {first:,})"
            rows.append(("Host", log["fingerprint"], name + revoked))
        for root in result["timestamp_roots"]:
            earlier = "" if root["in_use"] else " (an earlier authority)"
            rows.append(("Time-stamp root", root["fingerprint"], root["name"] + earlier))
        for export in result["exports"]:
            rows.append(("Trust file", export["fingerprint"], f"exported {export['exported_at']}"))
        # Not a table, which would fold a fingerprint in a narrow terminal.
        for kind, digits, name in rows:
            output.print_line(f"{kind:<17}{digits}  {name}".rstrip())


def _checked_destination(args: Namespace) -> Path:
    path = Path(args.out)
    if path.is_dir():
        raise BadInput(f"{path} is a folder; give --out a file, such as trust.json.")
    if not path.parent.is_dir():
        raise BadInput(f"There is no folder {path.parent}; make it, or check --out.")
    if not args.server and path.resolve().is_relative_to(data_path(args).resolve()):
        raise BadInput(f"{path} is inside the data folder; give --out another place.")
    return path
