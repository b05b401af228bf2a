"""Hashes and entries' bytes are in base64, as in a checkpoint."""

from typing import Any

from typing_extensions import TypedDict

MAX_PAGE = 1000


class LedgerFilter(TypedDict):
    """`kind` is a whole kind, or the noun before its dot. `start` and `end` are both included."""

    kind: str | None
    actor: str | None
    log: str | None
    start: str | None
    end: str | None
    heads: bool


class LedgerEntry(TypedDict):
    """`actor` and `details` hold what people and hosts typed: show them as text.

    An entry whose bytes cannot be read has the kind `damaged`, and no time.
    """

    number: int
    time: str | None
    kind: str
    actor: str
    details: dict[str, Any]


class LedgerPage(TypedDict):
    """Newest first. While `next` is not null, repeat the request with `before` set to it.

    `size` counts all entries, and `kinds` lists those in use, whatever the filter.
    """

    entries: list[LedgerEntry]
    next: int | None
    size: int
    kinds: list[str]


class SignedCheckpoint(TypedDict):
    """`note` is the signed text. The other members repeat it."""

    note: str
    origin: str
    epoch: int
    size: int
    root: str


class LedgerKey(TypedDict):
    """`public` (hex) is the same for good. `verifier_key` is its form for this epoch's notes."""

    algorithm: str
    public: str
    epoch: int
    verifier_key: str


class InclusionProof(TypedDict):
    """`proof` leads from the leaf hash of `bytes` to the root of `checkpoint`."""

    entry: LedgerEntry
    bytes: str
    proof: list[str]
    checkpoint: SignedCheckpoint


class ConsistencyProof(TypedDict):
    """`proof` shows that the tree of `old_size` entries is the start of that of `new_size`."""

    old_size: int
    new_size: int
    proof: list[str]
