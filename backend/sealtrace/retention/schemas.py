from typing import NotRequired

from typing_extensions import TypedDict

from sealtrace.cases.hold_schemas import CaseHold, Release
from sealtrace.evidence.models import Origin
from sealtrace.evidence.schemas import BlockSpan


class HoldRequest(TypedDict):
    """Give a `host` or a `log` (its id, or a start of it). Times are ISO 8601, UTC by default."""

    reason: str
    host: NotRequired[str | None]
    log: NotRequired[str | None]
    starts_at: NotRequired[str | None]
    ends_at: NotRequired[str | None]


class ReleaseRequest(TypedDict):
    reason: str


class Hold(TypedDict):
    """A null `starts_at` or `ends_at` leaves that end open."""

    id: int
    host: str | None
    log: str | None
    starts_at: str | None
    ends_at: str | None
    reason: str
    added_at: str
    added_by: str
    released: Release | None


class HoldList(TypedDict):
    holds: list[Hold]
    cases: list[CaseHold]


class Spared(BlockSpan):
    """Blocks that are old enough to prune, but are kept."""

    reason: str


class PrunedLog(TypedDict):
    log: str
    origin: Origin
    host: str | None
    pruned: list[BlockSpan]
    records: int
    bytes: int
    spared: list[Spared]


class Pruned(TypedDict):
    """What was deleted, or with `dry_run` would be, of the evidence received `before` a time."""

    dry_run: bool
    before: str
    blocks: int
    bytes: int
    logs: list[PrunedLog]
