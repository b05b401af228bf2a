"""A case's hold on evidence, as `retention` also shows it."""

from typing_extensions import TypedDict


class Release(TypedDict):
    reason: str
    at: str
    by: str


class CaseHold(TypedDict):
    """What a case keeps from pruning: so many `blocks`, of so many `logs`."""

    case: int
    title: str
    is_closed: bool
    logs: int
    blocks: int
    released: Release | None
