"""Whatever keeps old evidence from being pruned."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

from sqlalchemy import Connection

from sealtrace.alerts.service import standing
from sealtrace.cases.holding import holders
from sealtrace.clock import moment
from sealtrace.evidence.models import Log
from sealtrace.evidence.stretches import Stretch
from sealtrace.retention import holds


@dataclass(frozen=True)
class Claim:
    """A time in one log, in seconds since 1970, and who wants it kept."""

    name: str
    start: float = -inf
    end: float = inf

    def touches(self, start: float, end: float) -> bool:
        return self.start <= end and start <= self.end


def claims_on(connection: Connection, log: Log) -> list[Claim]:
    """Those that go by time. A case's go by block."""
    return [*_of_holds(connection, log), *_of_alerts(connection, log)]


def claimants(
    connection: Connection, stretch: Stretch, times: list[tuple[float, float]]
) -> list[str]:
    """Whoever wants any of these blocks, or any of these times of their log."""
    claims = claims_on(connection, stretch.log)
    cases = holders(connection, stretch.log.id, stretch.first, stretch.last)
    names = [claim.name for claim in claims if any(claim.touches(*span) for span in times)]
    return names + [f"case {case}" for case in cases]


def _of_alerts(connection: Connection, log: Log) -> Iterator[Claim]:
    """Blocks that were replaced with stolen keys look sound, and their hole would verify."""
    verdict, _ = standing(connection).get(log.id, (None, 0))
    if verdict == "tampered":
        yield Claim("an open `tampered` alert")


def _of_holds(connection: Connection, log: Log) -> Iterator[Claim]:
    for hold in holds.read(connection).values():
        if hold["released"] or not holds.covers(hold, log):
            continue
        name, start, end = f"legal hold {hold['id']}", hold["starts_at"], hold["ends_at"]
        if log.origin == "import":
            # When it was imported says nothing of when its events took place.
            yield Claim(name)
        elif log.origin == "feed":
            # An event can wait in a queue for any length of time.
            yield Claim(name, moment(start) if start else -inf)
        else:
            yield Claim(name, moment(start) if start else -inf, moment(end) if end else inf)
