"""An entry's bytes: `"sealtrace ledger" (16) | version (1) | salt (16) | JSON`."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

JSON: TypeAlias = "str | int | float | bool | Sequence[JSON] | Mapping[str, object] | None"

PREFIX = b"sealtrace ledger\1"
SALT_BYTES = 16
MAX_TEXT = 16_384


@dataclass(frozen=True)
class Entry:
    #: Microseconds since 1970, by the server's clock.
    time: int
    kind: str
    actor: str
    details: dict[str, Any]

    @property
    def log(self) -> str | None:
        log = self.details.get("log")
        return log if isinstance(log, str) else None

    def encode(self) -> bytes:
        """The salt keeps a proof's hashes from confirming a guess about other entries."""
        text = json.dumps(vars(self), separators=(",", ":"), allow_nan=False)
        return PREFIX + os.urandom(SALT_BYTES) + text.encode()


def decode(encoded: bytes) -> Entry | None:
    """`None` for bytes that this version did not write."""
    if not encoded.startswith(PREFIX):
        return None
    try:
        entry = Entry(**json.loads(encoded[len(PREFIX) + SALT_BYTES :]))
    except (ValueError, TypeError, RecursionError):
        return None
    return entry if list(map(type, vars(entry).values())) == [int, str, str, dict] else None


def storable(value: object) -> Any:
    """`value` with each text bounded, and free of the lone surrogates that UTF-8 cannot hold."""
    if isinstance(value, str):
        text = value[:MAX_TEXT].encode(errors="backslashreplace").decode()
        return text if len(value) <= MAX_TEXT else f"{text}... (cut from {len(value)} characters)"
    if isinstance(value, Mapping):
        return {storable(name): storable(member) for name, member in value.items()}
    if isinstance(value, list | tuple):
        return [storable(member) for member in value]
    return value
