import json
from dataclasses import dataclass
from typing import Literal

Origin = Literal["import", "agent"]
Assurance = Literal["server", "software"]


@dataclass(frozen=True)
class Log:
    """One import, or one enrolled agent."""

    #: Counts from 1 in order of creation, and is never used again.
    number: int
    #: 64 hex digits.
    id: str
    origin: Origin
    host: str | None
    assurance: Assurance
    #: Seconds since 1970.
    created_at: int
    #: Where the log ends: the store's `Head` as JSON, which the engine takes as it is.
    head: str

    @property
    def blocks(self) -> int:
        return int(json.loads(self.head)["blocks"])

    @property
    def records(self) -> int:
        return int(json.loads(self.head)["records"])

    @property
    def last_id(self) -> str:
        return str(json.loads(self.head)["last_id"])

    @property
    def stored_bytes(self) -> int:
        return int(json.loads(self.head)["length"])


@dataclass(frozen=True)
class Receipt:
    """What became of a block from an agent. Acknowledge only `stored` and `duplicate`.

    `ahead`: earlier blocks must come first. `conflict`: the log's own key signed another branch,
    which is kept for `verify` to report. `refused`: anyone could have sent it, for the `reason`.
    """

    outcome: Literal["stored", "duplicate", "ahead", "conflict", "refused"]
    reason: str | None
    #: The log as it is now on disk. `log.blocks` is the number that it expects next.
    log: Log
