"""The key that signs checkpoints, receipts and challenges. Hosts pin it, so it never changes."""

import os
import re

from sealtrace.durable import write_private_file
from sealtrace.errors import StorageFailure
from sealtrace.folder import DataFolder
from sealtrace.ledger import anchor, repository
from sealtrace.ledger.ed25519 import ServerKey

__all__ = ["KEY_FILE", "KeyUnusable", "ServerKey", "read_key", "server_key"]

KEY_FILE = "server-key"
REMEDY = f"put back the file {KEY_FILE} from a backup of this data folder"

_PREFIX = "sealtrace-server-key 1 ed25519 "


class KeyUnusable(StorageFailure):
    status = 503

    def __init__(self, fault: str) -> None:
        self.cause = f"The server's signing key {fault}"
        super().__init__(f"{self.cause}; {REMEDY}.")


def server_key(folder: DataFolder) -> ServerKey:
    """Made on first use, but never in place of one that has signed a checkpoint."""
    return folder.shared(_read_or_make)


def read_key(folder: DataFolder) -> ServerKey | None:
    """The key as it is on disk now. `None` if the folder has never needed one."""
    expected = _fingerprint_in_use(folder)
    try:
        stored = (folder.path / KEY_FILE).read_bytes()
    except FileNotFoundError:
        if expected:
            raise KeyUnusable("is missing") from None
        return None
    found = re.fullmatch(f"{_PREFIX}([0-9a-f]{{64}})\n?".encode(), stored)
    if not found:
        raise KeyUnusable("is damaged")
    key = ServerKey(bytes.fromhex(found[1].decode()))
    if expected and key.fingerprint not in expected:
        raise KeyUnusable("is not the one that signed the ledger's checkpoints")
    return key


def _read_or_make(folder: DataFolder) -> ServerKey:
    if key := read_key(folder):
        return key
    seed = os.urandom(32)
    write_private_file(folder.path / KEY_FILE, f"{_PREFIX}{seed.hex()}\n")
    return ServerKey(seed)


def _fingerprint_in_use(folder: DataFolder) -> set[str]:
    """Two if the database and the anchor disagree, which is for the audit to report."""
    with folder.reading() as connection:
        stored = repository.newest_checkpoints(connection, 1)
    return {checkpoint.key for checkpoint in (*stored, anchor.read(folder)) if checkpoint}
