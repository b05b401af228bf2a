"""What the engine reads in a block: `News` in `backend/engine/src/monitors.rs`."""

import json
from typing import TypedDict, cast

from sealtrace import _engine
from sealtrace.evidence.models import Log
from sealtrace.folder import DataFolder


class Tag(TypedDict, total=False):
    """Only `owner_name` may be absent."""

    id: str
    name: str
    owner: int
    owner_name: str
    alert: bool


class Report(TypedDict, total=False):
    """Only `reason` may be absent."""

    time: int
    state: str
    started: int
    pid: int
    executable: str
    seal: bool
    enabled: bool
    hits: int
    dropped: int
    unsealed: int
    reason: str


class LastHit(TypedDict):
    record: int
    time: int
    message: str


class OfMonitor(TypedDict):
    tag: Tag
    report: Report | None
    processes: str | None
    watches: list[str] | None
    hits: int
    first_hit: int
    last_hit: LastHit | None


class News(TypedDict):
    block: int
    is_recovery: bool
    time: int
    unlisted: int
    monitors: dict[str, OfMonitor]


def read(folder: DataFolder, log: Log, blocks: list[int]) -> list[News]:
    """Leaves out the blocks that are damaged or gone, which `verify` reports."""
    listed = _engine.monitor_news(folder.evidence_path, log.id, log.head, blocks)
    return cast(list[News], json.loads(listed))
