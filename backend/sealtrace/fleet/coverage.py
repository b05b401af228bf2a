"""Which of the server's time a host's blocks account for.

A running agent seals a block at least every 30 s, so each block accounts for the time since the
one before it, up to that much. A backlog thus fills in a partition, and no setting of the host's
clock can make a few blocks fill in a long absence.
"""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from sealtrace.evidence.lifecycle import Event, has
from sealtrace.evidence.models import BlockNote

HEARTBEAT_SECONDS = 30
#: A heartbeat that takes longer is late.
LATE_SECONDS = 45
#: Hosts' clocks may run this much slower than ours.
DRIFT = 1.01
PLACE_EVERY_SECONDS = 600
#: A run and the break after it get rows only if they last this long, which bounds a flood.
LEAST_SECONDS = 1

RunState = Literal["verified", "stopped", "missing"]


class Run(NamedTuple):
    """A stretch in one state. Unless verified, it lies just before the block `first`."""

    state: RunState
    start: float
    end: float
    first: int
    last: int


class Placement(NamedTuple):
    """When a block was sealed, by the server's clock."""

    block: int
    time: float


@dataclass
class Trail:
    """What has become history, and waits to be saved."""

    runs: list[Run] = field(default_factory=list)
    placements: list[Placement] = field(default_factory=list)


@dataclass
class Coverage:
    """The open run: blocks `first` to `last` account for the time from `since` to `until`."""

    first: int
    last: int
    since: float
    until: float
    #: When `last` arrived.
    arrived: float
    #: Of `last`: the agent's run, its clock, and whether it stopped cleanly there.
    run_id: str
    host_time: float
    stopped: bool
    placed: float
    #: The latest block that came after time which is missing.
    broken: int = -1
    #: The seconds of clean stops since the host last had no alarm.
    away: float = 0

    @classmethod
    def begin(cls, block: BlockNote, now: float, trail: Trail) -> "Coverage":
        trail.placements.append(Placement(block.number, now))
        number, stopped = block.number, has(block, Event.CLEAN_STOP)
        return cls(number, number, now, now, now, block.run_id, _time(block), stopped, now)

    @property
    def is_behind(self) -> bool:
        return self.arrived - self.until > LATE_SECONDS

    @property
    def open_run(self) -> Run:
        return Run("verified", self.since, self.until, self.first, self.last)

    def add(self, block: BlockNote, now: float, trail: Trail, *, after_hole: bool) -> None:
        claimed, room = _time(block) - self.host_time, max(now - self.until, 0)
        # More than one step, if a crash of the server lost what we knew of the latest blocks.
        steps = max(block.number - self.last, 1)
        longest = LATE_SECONDS * steps
        # A clock that went back says nothing of how long, so assume the longest.
        absence = room if claimed < 0 else min(claimed, room)
        if after_hole or block.run_id != self.run_id:
            is_clean = has(block, Event.START) and (self.stopped or steps > 1) and not after_hole
            self._break("stopped" if is_clean else "missing", absence, block.number, trail)
        elif 0 <= claimed <= longest:
            self.until += min(claimed * DRIFT, room)
        elif claimed > 0 and longest < room and claimed <= room + LATE_SECONDS:
            # Both clocks agree that the agent stood still.
            self._break("missing", absence, block.number, trail)
        else:
            # Its clock jumped.
            self.until += min(HEARTBEAT_SECONDS * DRIFT, room)
        self.last, self.arrived = block.number, now
        self.run_id, self.host_time = block.run_id, _time(block)
        self.stopped = has(block, Event.CLEAN_STOP)
        if abs(self.until - self.placed) >= PLACE_EVERY_SECONDS:
            self._place(block.number, trail)

    def prove_fresh(self, sealed_after: float, trail: Trail) -> None:
        """The last block holds a challenge that we signed then, so no backlog is left to come."""
        shortfall = min(sealed_after, self.arrived) - self.until
        if shortfall > LATE_SECONDS:
            self._break("missing", shortfall, self.last, trail)
        elif shortfall > 0:
            self.until += shortfall

    def shift(self, seconds: float, now: float) -> None:
        """The server's clock has jumped, which is no absence of the host's."""
        self.until = min(self.until + seconds, now)
        self.arrived = min(self.arrived + seconds, now)
        self.since = min(self.since, self.until)

    def _break(self, state: RunState, seconds: float, block: int, trail: Trail) -> None:
        if state == "stopped":
            self.away += seconds
        else:
            self.broken = block
        if self.until + seconds - self.since < LEAST_SECONDS:
            self.until += seconds
            return
        if (last := min(self.last, block - 1)) >= self.first:
            self._place(last, trail)
            trail.runs.append(self.open_run._replace(last=last))
        trail.runs.append(Run(state, self.until, self.until + seconds, block, block))
        self.first = block
        self.since = self.until = self.until + seconds
        self._place(block, trail)

    def _place(self, block: int, trail: Trail) -> None:
        trail.placements.append(Placement(block, self.until))
        self.placed = self.until


def _time(block: BlockNote) -> float:
    return block.time_micros / 1e6
