from __future__ import annotations

import io
import ssl
import sys
import zipfile
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, cast

from sealtrace.clock import seconds
from sealtrace.console import output
from sealtrace.console.arguments import whole_number
from sealtrace.console.command import Command
from sealtrace.errors import BadInput, NotFound
from sealtrace.evidence.wording import counted
from sealtrace.folder import DataFolder
from sealtrace.stamps import terminal
from sealtrace.stamps.schemas import (
    MAX_PAGE,
    SAVED_FILES,
    AuthorityChange,
    AuthorityTest,
    Stamp,
    Stamping,
    StampPage,
)

if TYPE_CHECKING:
    from sealtrace.console.client import Client

_AUTHORITY = "stamps/authority"
# More than the server takes, so that it is the one to name the limit.
_MAX_FILE = 128 << 10


class ShowAuthority(Command[Stamping]):
    def run_here(self, folder: DataFolder) -> Stamping:
        from sealtrace.stamps.authority import describe

        return describe(folder)

    def run_remote(self, client: Client) -> Stamping:
        return cast(Stamping, client.get(_AUTHORITY))

    def show(self, result: Stamping) -> None:
        terminal.show_authority(result["authority"])


class SetAuthority(ShowAuthority):
    creates_folder = True

    def __init__(self, args: Namespace) -> None:
        super().__init__(args)
        self.changes = _changes(args)

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        _add_settings(parser)

    def run_here(self, folder: DataFolder) -> Stamping:
        from sealtrace.stamps.authority import change

        return change(folder, self.changes)

    def run_remote(self, client: Client) -> Stamping:
        return cast(Stamping, client.patch(_AUTHORITY, json=self.changes))

    def show(self, result: Stamping) -> None:
        super().show(result)
        output.warn("A server now stamps by itself. Without one, run `sealtrace stamps now`.")


class RemoveAuthority(ShowAuthority):
    def run_here(self, folder: DataFolder) -> Stamping:
        from sealtrace.stamps.authority import remove

        return remove(folder)

    def run_remote(self, client: Client) -> Stamping:
        return cast(Stamping, client.delete(_AUTHORITY))

    def show(self, result: Stamping) -> None:
        output.print_line("Nothing more is stamped. The stamps stay, and so do their roots.")


class TryAuthority(Command[AuthorityTest]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        _add_settings(parser)

    def run_here(self, folder: DataFolder) -> AuthorityTest:
        from sealtrace.stamps.service import try_authority

        return try_authority(folder, _changes(self.args))

    def run_remote(self, client: Client) -> AuthorityTest:
        return cast(AuthorityTest, client.post(f"{_AUTHORITY}/test", json=_changes(self.args)))

    def show(self, result: AuthorityTest) -> None:
        output.print_line(result["message"])

    def exit_code(self, result: AuthorityTest) -> int:
        return 0 if result["passed"] else 2


class StampNow(Command[Stamp]):
    def run_here(self, folder: DataFolder) -> Stamp:
        from sealtrace.stamps.service import stamp_now

        return stamp_now(folder)

    def run_remote(self, client: Client) -> Stamp:
        return cast(Stamp, client.post("stamps"))

    def show(self, result: Stamp) -> None:
        terminal.show_stamps([result])


class ListStamps(Command[StampPage]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument(
            "--limit", metavar="N", type=whole_number, default=20, help="0 is all (default: 20)"
        )

    def run_here(self, folder: DataFolder) -> StampPage:
        from sealtrace.stamps.audit import page

        return self._joined(lambda before, limit: page(folder, before, limit))

    def run_remote(self, client: Client) -> StampPage:
        return self._joined(lambda at, limit: client.get("stamps", {"before": at, "limit": limit}))

    def _joined(self, page: Callable[[int | None, int], StampPage]) -> StampPage:
        wanted = self.args.limit or sys.maxsize
        result = page(None, min(wanted, MAX_PAGE))
        while result["next"] is not None and (left := wanted - len(result["stamps"])):
            older = page(result["next"], min(left, MAX_PAGE))
            result["stamps"] += older["stamps"]
            result["next"] = older["next"]
        return result

    def show(self, result: StampPage) -> None:
        terminal.show_page(result)


class SavedStamp(TypedDict):
    entry: int
    files: list[str]


class SaveStamp(Command[SavedStamp]):
    def __init__(self, args: Namespace) -> None:
        super().__init__(args)
        self.path = Path(args.out)
        if not args.out or (self.path.exists() and any(self.path.iterdir())):
            raise BadInput(f"{self.path} is in use; give --out a new or empty folder.")

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("entry", metavar="ENTRY", nargs="?", type=whole_number, help="(default: the newest)")
        add("--out", metavar="DIR", required=True, help="a new or empty folder")

    def run_here(self, folder: DataFolder) -> SavedStamp:
        from sealtrace.stamps import audit, saving

        entry = self._chosen(audit.page(folder, None, 1))
        return self._unpack(entry, saving.archive(folder, entry))

    def run_remote(self, client: Client) -> SavedStamp:
        entry = self._chosen(client.get("stamps", {"limit": 1}))
        return self._unpack(entry, b"".join(client.download(f"stamps/{entry}/file")))

    def _chosen(self, newest: StampPage) -> int:
        if not newest["stamps"]:
            raise NotFound("There is no time stamp yet; `sealtrace stamps now` makes one.")
        return newest["stamps"][0]["entry"] if self.args.entry is None else int(self.args.entry)

    def _unpack(self, entry: int, archive: bytes) -> SavedStamp:
        self.path.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(io.BytesIO(archive)) as files:
            written = [files.extract(name, self.path) for name in SAVED_FILES]
        return SavedStamp(entry=entry, files=written)

    def show(self, result: SavedStamp) -> None:
        output.print_line(
            f"Wrote the stamp of entry {result['entry']} to {self.path}, as "
            f"{counted(len(result['files']), 'file')}. README.txt says how OpenSSL checks it."
        )


def _add_settings(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--url", metavar="URL", help="where the authority takes RFC 3161 requests")
    add("--root", metavar="FILE", help="its root certificate, in PEM or DER")
    add("--certificates", metavar="FILE", help="those between, if its stamps lack them")
    add("--interval", metavar="TIME", type=seconds, help="such as 1h (at first: 10m)")


def _changes(args: Namespace) -> AuthorityChange:
    given = {
        "url": args.url,
        "roots": args.root and _pem(args.root),
        "certificates": args.certificates and _pem(args.certificates),
        "interval_seconds": args.interval,
    }
    return cast(AuthorityChange, {name: it for name, it in given.items() if it is not None})


def _pem(path: str) -> str:
    with Path(path).open("rb") as file:
        content = file.read(_MAX_FILE)
    is_der = content.startswith((b"\x30\x81", b"\x30\x82"))
    return ssl.DER_cert_to_PEM_cert(content) if is_der else content.decode(errors="replace")
