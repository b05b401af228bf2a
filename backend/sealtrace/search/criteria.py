"""What a search asks for."""

import time
from dataclasses import dataclass

from sealtrace.errors import BadInput
from sealtrace.periods import TIME_FORMS, time_span
from sealtrace.search.query.parser import parse
from sealtrace.search.query.tree import And, Bound, Query, Range, Scale


@dataclass(frozen=True)
class Criteria:
    """A query, and the first and last period to look in."""

    query: str = ""
    start: str | None = None
    end: str | None = None

    def period(self, now: int) -> tuple[int | None, int | None]:
        low = _period("from", self.start, now)[0] if self.start else None
        high = _period("to", self.end, now)[1] if self.end else None
        return low, high

    def parse(self, now: int) -> Query:
        query = parse(self.query, now)
        low, high = self.period(now)
        if low is None and high is None:
            return query
        if low is not None and high is not None and low > high:
            raise BadInput("The `from` time is later than the `to` time; swap them.")
        bounds = (None if edge is None else Bound(edge) for edge in (low, high))
        return And((Range("@timestamp", Scale.TIME, *bounds), query))

    def details(self) -> dict[str, str]:
        """For the ledger."""
        given = {"query": self.query, "from": self.start, "to": self.end}
        return {name: value for name, value in given.items() if value is not None}


def now_millis() -> int:
    return time.time_ns() // 1_000_000


def _period(name: str, text: str, now: int) -> tuple[int, int]:
    if span := time_span(text.strip(), now):
        return span
    raise BadInput(f"The `{name}` time '{text[:60]}' is not a time; {TIME_FORMS}.")
