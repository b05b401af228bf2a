"""Checkpoints as signed notes: c2sp.org/tlog-checkpoint and c2sp.org/signed-note. No I/O."""

import re
from base64 import b64decode, b64encode
from dataclasses import dataclass
from hashlib import sha256

from sealtrace.ledger.ed25519 import PublicKey, ServerKey

MAX_NOTE_BYTES = 128 * 1024

_ED25519 = b"\1"
_NUMBER = "0|[1-9][0-9]{0,17}"
_NOTE = re.compile(
    rf"(?P<text>(?P<origin>sealtrace/(?P<key>[0-9a-f]{{16}})/(?P<epoch>{_NUMBER}))\n"
    rf"(?P<size>{_NUMBER})\n(?P<root>[A-Za-z0-9+/]{{43}}=)\n)\n"
    r"(?P<signatures>(?:— [^\s+\x00-\x1f]+ [A-Za-z0-9+/=]+\n)+)"
)


@dataclass(frozen=True)
class Checkpoint:
    note: str
    origin: str
    #: The signing key's fingerprint, as the origin gives it.
    key: str
    epoch: int
    size: int
    root: bytes

    def is_signed_by(self, key: PublicKey) -> bool:
        """Signatures by others, such as witnesses, are ignored."""
        text, _, signatures = self.note.rpartition("\n\n")
        for line in signatures.splitlines():
            _, name, encoded = line.split(" ")
            try:
                signature = b64decode(encoded, validate=True)
            except ValueError:
                return False
            if name == self.origin and signature[:4] == _key_id(name, key):
                return key.verifies(f"{text}\n".encode(), signature[4:])
        return False


def origin(key: PublicKey, epoch: int) -> str:
    return f"sealtrace/{key.fingerprint}/{epoch}"


def verifier_key(key: PublicKey, epoch: int) -> str:
    """The form in which other tools take a note's key."""
    name = origin(key, epoch)
    return f"{name}+{_key_id(name, key).hex()}+{base64(_ED25519 + key.public)}"


def sign(key: ServerKey, epoch: int, size: int, root: bytes) -> Checkpoint:
    name = origin(key, epoch)
    text = f"{name}\n{size}\n{base64(root)}\n"
    signature = base64(_key_id(name, key) + key.sign(text.encode()))
    return Checkpoint(f"{text}\n— {name} {signature}\n", name, key.fingerprint, epoch, size, root)


def parse(note: bytes) -> Checkpoint | None:
    """What a note claims. Its signature is not checked."""
    try:
        found = _NOTE.fullmatch(note.decode()) if len(note) <= MAX_NOTE_BYTES else None
    except UnicodeDecodeError:
        return None
    if not found:
        return None
    epoch, size, root = int(found["epoch"]), int(found["size"]), b64decode(found["root"])
    return Checkpoint(found[0], found["origin"], found["key"], epoch, size, root)


def base64(raw: bytes) -> str:
    return b64encode(raw).decode()


def _key_id(name: str, key: PublicKey) -> bytes:
    return sha256(f"{name}\n".encode() + _ED25519 + key.public).digest()[:4]
