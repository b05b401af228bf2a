"""Where a command runs: in this process, on the server that holds the folder, or on --server."""

from __future__ import annotations

import json
import os
import time
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from sealtrace.errors import BadInput, NotFound
from sealtrace.folder import CLI_TOKEN_FILE, SERVER_FILE, DataFolder, FolderLocked

if TYPE_CHECKING:
    from sealtrace.cli.client import Client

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
    if args.token is not None:
        raise BadInput("--token is for a server; add --server URL, or leave it out.")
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


def _named_server(args: Namespace) -> Client:
    from sealtrace.cli.client import Client

    token = args.token or os.environ.get("SEALTRACE_TOKEN")
    if not token:
        raise BadInput(
            "--server needs a token; set SEALTRACE_TOKEN or --token to the contents of "
            f"{CLI_TOKEN_FILE} in the server's data folder."
        )
    return Client(args.server, token)


def _holding_server(path: Path) -> Client | None:
    try:
        server = json.loads((path / SERVER_FILE).read_bytes())
    except FileNotFoundError:
        return None
    from sealtrace.cli.client import Client

    token = (path / CLI_TOKEN_FILE).read_text()
    return Client(server["url"], token, local=True, certificate=server["certificate"])
