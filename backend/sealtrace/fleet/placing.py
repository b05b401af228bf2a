"""When a finding's blocks were sealed, by the server's clock. The host's could say anything."""

from sqlalchemy import Connection

from sealtrace.alerts import incidents
from sealtrace.alerts.repository import occurrences, select_occurrences
from sealtrace.clock import moment
from sealtrace.evidence.schemas import Finding
from sealtrace.fleet import history
from sealtrace.fleet.coverage import Placement
from sealtrace.fleet.live import LiveHost
from sealtrace.folder import DataFolder

MAX_REMEMBERED = 200_000
#: The kinds whose `after` and `before` are the server's own times.
_DATED_HERE = (*incidents.UNTIL_RETURN, "re-enrolment", "lower-assurance")


def occurrences_since(
    connection: Connection, start: float, logs: list[str]
) -> list[tuple[int, Finding]]:
    """Those not cleared that may touch the time from `start` on, each with its alert's id."""
    column = occurrences.c
    # A block is sealed before anything is found in it, but a silence goes on after it is noticed.
    goes_on = column.kind.in_(_DATED_HERE) & (column.ends.is_(None) | (column.ends >= start))
    may_touch = (column.seen_at >= start) | goes_on | (column.kind == "forged")
    where = [column.state != "cleared", may_touch]
    if len(logs) == 1:
        where.append(column.log == logs[0])
    return [(found.alert, found.finding) for found in select_occurrences(connection, *where)]


class Placer:
    """Get it with `folder.shared(Placer)`. Pages ask for the same blocks again and again."""

    def __init__(self, _: DataFolder) -> None:
        self._settled: dict[tuple[int, int], float] = {}

    def span_of(
        self, connection: Connection, host: LiveHost, finding: Finding, now: float
    ) -> tuple[float, float]:
        if finding["kind"] in _DATED_HERE:
            return _seconds(finding["after"], now), _seconds(finding["before"], now)
        blocks = finding["blocks"] or {"first": 0, "last": host.blocks}
        # Lost blocks take up all the time until the next one that arrived.
        last = blocks["last"] + (finding["kind"] == "lost-blocks")
        if finding["kind"] == "forged":
            last = host.blocks  # Whoever forged it has every later key.
        start = self._time_of(connection, host, blocks["first"] - 1)
        return start, max(self._time_of(connection, host, last), start)

    def _time_of(self, connection: Connection, host: LiveHost, block: int) -> float:
        """Between the placed blocks around it, which are about ten minutes apart."""
        coverage, key = host.seen.coverage, (host.log.number, block)
        if key in self._settled:
            return self._settled[key]
        if coverage is None:
            return host.log.created_at
        if block >= coverage.last:
            return coverage.until
        saved = history.placements_around(connection, host.log.number, block)
        known = sorted(
            [*saved, *host.unsaved.trail.placements, Placement(coverage.last, coverage.until)]
        )
        above = next(placed for placed in known if placed.block > block)
        below = next((placed for placed in reversed(known) if placed.block <= block), None)
        time = above.time
        if below:
            share = (block - below.block) / (above.block - below.block)
            time = below.time + share * (above.time - below.time)
        if above in saved:
            if len(self._settled) >= MAX_REMEMBERED:
                self._settled.clear()
            self._settled[key] = time
        return time


def _seconds(time: str | None, otherwise: float) -> float:
    return moment(time) if time else otherwise
