from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from sealtrace.evidence.schemas import BlockSpan, Finding

Origin = Literal["import", "agent", "feed"]
Assurance = Literal["server", "software", "sgx-simulated", "sgx"]


class RunRecords(NamedTuple):
    """The records from `first` up to, but without, `end` are of one run of a trusted core."""

    first: int
    end: int
    run: str
    assurance: Assurance


@dataclass(frozen=True)
class Log:
    """One import, one enrolled agent, or up to a day of one feed."""

    #: Counts from 1 in order of creation, and is never used again.
    number: int
    #: 64 hex digits.
    id: str
    origin: Origin
    host: str | None
    #: What its seals alone show. `assurance.levels` knows what quotes add to it.
    assurance: Assurance
    #: Seconds since 1970.
    created_at: int
    #: Where the log ends: the store's `Head` as JSON, which the engine takes as it is.
    head: str
    #: Empty unless `assurance.levels.with_runs` has filled it in.
    runs: tuple[RunRecords, ...] = ()

    @cached_property
    def _head(self) -> Any:
        return json.loads(self.head)

    @property
    def blocks(self) -> int:
        return int(self._head["blocks"])

    @property
    def records(self) -> int:
        return int(self._head["records"])

    @property
    def last_id(self) -> str:
        return str(self._head["last_id"])

    @property
    def segment(self) -> int:
        """The first block of the last segment."""
        return int(self._head["segment"])

    @property
    def stored_bytes(self) -> int:
        """All that was ever stored, pruned blocks included."""
        return int(self._head["length"])


class BlockNote(NamedTuple):
    """A block that was just stored."""

    number: int
    #: By the host's clock.
    time_micros: int
    run_id: str
    records: int
    #: With those that its matches stand for.
    events: int
    #: The kind and bytes of its first 64 gap, lifecycle and rules records of up to 256 KiB,
    #: then of its last 64 acts of reduction, then of its first 256 run statements, quotes, audits
    #: and anchors. Last, if it has any record of a monitor, a kind 20 without bytes.
    marks: list[tuple[int, bytes]]
    #: The key that a trusted core countersigned with.
    run_key: bytes | None = None
    first_record: int = 0


@dataclass(frozen=True)
class Accepted:
    """What became of an upload. The blocks before `block`, where it stopped, are stored.

    `ahead`: earlier blocks must come first. `conflict`: the log's own keys signed another branch.
    `forged`: one of its keys signed an earlier block than its own. Both are kept as proof.
    `refused`: anyone could have sent it, for the `reason`.
    """

    outcome: Literal["stored", "duplicate", "ahead", "conflict", "forged", "refused"]
    block: int | None
    reason: str | None
    #: The log as it is now on disk. `log.blocks` is the number that it expects next.
    log: Log
    blocks: list[BlockNote]
    #: The blocks that the log went on without.
    lost: BlockSpan | None
    #: What `verify` will say of this upload. The caller raises them.
    findings: list[Finding]
