"""Where a command runs: in this process, on the server that holds the folder, or on --server."""

from __future__ import annotations

import json
import os
import time
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from sealtrace.errors import BadInput, NotFound
from sealtrace.folder import CLI_TOKEN_FILE, SERVER_FILE, DataFolder, FolderLocked

if TYPE_CHECKING:
    from sealtrace.console.client import Client

LOCK_WAIT_SECONDS = 5.0
LOCK_RETRY_SECONDS = 0.05


def data_path(args: Namespace) -> Path:
    if args.data == "":
        raise BadInput("--data is empty; give it a folder.")
    if chosen := args.data or os.environ.get("SEALTRACE_DATA"):
        return Path(chosen)
    base = Path(os.environ.get("XDG_DATA_HOME", ""))
    return (base if base.is_absolute() else Path.home() / ".local/share") / "sealtrace"


def open_target(args: Namespace, create: bool) -> DataFolder | Client:
    if args.server is not None:
        return _named_server(args)
    for flag in ("token", "tls-pin", "tls-ca"):
        if getattr(args, flag.replace("-", "_"), None) is not None:
            raise BadInput(f"--{flag} is for a server; add --server URL, or leave it out.")
    path = data_path(args)
    if not create and not path.exists():
        raise NotFound(
            f"There is no data folder at {path}; check --data, or run `sealtrace import` first."
        )
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while True:
        try:
            return DataFolder(path)
        except FolderLocked:
            if client := _holding_server(path):
                return client
            if time.monotonic() > deadline:
                raise
            time.sleep(LOCK_RETRY_SECONDS)


def path_segment(argument: str) -> str:
    """An argument as one part of a route's path, whatever it holds."""
    return quote(os.fsencode(argument), safe="").replace(".", "%2E")


def _named_server(args: Namespace) -> Client:
    from sealtrace.console import trust
    from sealtrace.console.client import Client

    token = args.token or os.environ.get("SEALTRACE_TOKEN")
    if not token:
        raise BadInput(
            "--server needs a token; set SEALTRACE_TOKEN or --token to an API token, or to "
            f"the contents of {CLI_TOKEN_FILE} in the server's data folder."
        )
    if args.tls_ca is not None:
        return Client(args.server, token, trust=trust.authority(args.tls_ca))
    pin = os.environ.get("SEALTRACE_TLS_PIN") or None if args.tls_pin is None else args.tls_pin
    return Client(args.server, token, trust=None if pin is None else trust.pinned(args.server, pin))


def _holding_server(path: Path) -> Client | None:
    try:
        server = json.loads((path / SERVER_FILE).read_bytes())
    except FileNotFoundError:
        return None
    from sealtrace.console import trust
    from sealtrace.console.client import Client

    token = (path / CLI_TOKEN_FILE).read_text()
    return Client(server["url"], token, local=True, trust=trust.only(server["certificate"]))
