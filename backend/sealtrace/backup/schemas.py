from typing_extensions import TypedDict

from sealtrace.evidence.schemas import Verdict


class Backup(TypedDict):
    """`digest` is the SHA-256 of the backup's list of hashes, and so stands for all of it."""

    path: str
    taken_at: str
    files: int
    bytes: int
    digest: str


class Restore(TypedDict):
    """`rolled_back` says what may have been undone, and what to do about it.

    A restore that was only declared has no `digest` and no `taken_at`.
    """

    path: str
    taken_at: str | None
    digest: str | None
    epoch: int
    verdict: Verdict
    logs: int
    blocks: int
    rolled_back: list[str]
