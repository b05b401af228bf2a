from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from sealtrace.backup import saving
from sealtrace.backup.schemas import Backup, Restore
from sealtrace.console import output
from sealtrace.console.command import BaseCommand, Command
from sealtrace.console.target import data_path, open_target
from sealtrace.errors import BadInput, Conflict, NotFound
from sealtrace.evidence.wording import counted
from sealtrace.folder import FORMAT_FILE, DataFolder
from sealtrace.progress import Progress

if TYPE_CHECKING:
    from sealtrace.console.client import Client


class MakeBackup(Command[Backup]):
    def __init__(self, args: Namespace) -> None:
        super().__init__(args)
        self.path = saving.destination(args.out, None if args.server else data_path(args))

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument(
            "--out",
            metavar="FILE|DIR",
            required=True,
            help="a new file, a folder to put a dated one in, or - for standard output",
        )

    def run_here(self, folder: DataFolder) -> Backup:
        from sealtrace.backup.service import stream

        with closing(stream(folder)) as pieces:
            return saving.save(pieces, self.path)

    def run_remote(self, client: Client) -> Backup:
        return saving.save(client.download("backup", method="POST"), self.path)

    def show(self, result: Backup) -> None:
        tell = output.print_line if self.path else output.warn
        tell(
            f"Wrote {self.path or 'the backup'}: {counted(result['files'], 'file')}, "
            f"{counted(result['bytes'], 'byte')}, as of {result['taken_at']}."
        )
        tell(f"Digest: {result['digest']}")
        _warn_of_secrets()

    def show_json(self, result: Backup) -> None:
        print(json.dumps(result), file=sys.stdout if self.path else sys.stderr)
        _warn_of_secrets()


def _warn_of_secrets() -> None:
    output.warn(
        "The backup is not encrypted, and holds secrets: the server's private keys, password "
        "hashes, the alert channels' credentials and all evidence. Guard it as you do the server."
    )


class RestoreBackup(BaseCommand):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        source = parser.add_mutually_exclusive_group(required=True).add_argument
        source("backup", metavar="BACKUP", nargs="?", help="a backup, or - for standard input")
        source(
            "--declare",
            action="store_true",
            help="the folder was put back by other means, such as a file-system snapshot",
        )
        add = parser.add_argument
        add("--reason", metavar="TEXT", help="for the ledger; --declare needs it")
        add("--digest", metavar="HEX", help="refuse a backup without this digest")
        add(
            "--accept-tampered",
            action="store_true",
            help="restore even evidence that `verify` calls tampered",
        )

    def execute(self) -> int:
        if self.args.server is not None or self.args.token is not None:
            raise BadInput("A restore runs on the server's own machine; give --data, not --server.")
        result = self._declare() if self.args.declare else self._restore()
        if self.args.json:
            output.print_json(result)
        else:
            _show_restore(result)
        return 1 if result["verdict"] == "tampered" else 0

    def _restore(self) -> Restore:
        from sealtrace.backup import declaring, restoring

        args, progress = self.args, Progress()
        if args.reason is not None:
            declaring.check_reason(args.reason)
        piped = args.backup == saving.STANDARD_STREAM
        if not piped and Path(args.backup).is_dir():
            raise BadInput(f"{args.backup} is a folder; name one of the backups in it.")
        with (
            nullcontext(sys.stdin.buffer) if piped else Path(args.backup).open("rb") as backup,
            output.progress_bars(progress.snapshot),
        ):
            return restoring.restore(
                backup,
                "<standard input>" if piped else args.backup,
                data_path(args),
                progress,
                digest=args.digest,
                reason=args.reason,
                accept_tampered=args.accept_tampered,
            )

    def _declare(self) -> Restore:
        from sealtrace.backup.declaring import declare

        args = self.args
        if args.reason is None:
            raise BadInput("--declare goes into the ledger with a reason; add --reason TEXT.")
        if args.digest is not None or args.accept_tampered:
            raise BadInput("--digest and --accept-tampered are for a BACKUP; leave them out.")
        if not (data_path(args) / FORMAT_FILE).exists():
            raise NotFound(f"There is no data folder at {data_path(args)}; check --data.")
        with open_target(args, create=False) as folder:
            if not isinstance(folder, DataFolder):
                raise Conflict(f"The server at {folder.url} holds the data folder; stop it first.")
            with output.progress_bars(folder.progress.snapshot):
                return declare(folder, args.reason)


def _show_restore(result: Restore) -> None:
    done = "Restored" if result["digest"] else "Declared the restore of"
    as_of = f" as of {result['taken_at']}" if result["taken_at"] else ""
    more = "" if result["verdict"] == "intact" else " (`sealtrace verify` says why)"
    output.print_line(
        f"{done} {result['path']}{as_of}: {counted(result['logs'], 'log')}, "
        f"{counted(result['blocks'], 'block')}, {result['verdict']}{more}."
    )
    output.print_line(f"The ledger records this, and goes on in epoch {result['epoch']}.")
    output.print_line()
    for sentence in result["rolled_back"]:
        output.print_line(f"- {sentence}")
    output.print_line()
    output.print_line("Start the server at its old address, and never again on the old folder.")
