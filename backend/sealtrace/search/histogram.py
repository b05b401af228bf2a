"""Counts of events over time."""

from itertools import chain, count

from sealtrace.index.boots import iso_millis
from sealtrace.index.database import Cursor
from sealtrace.search.repository import parts
from sealtrace.search.schemas import Bucket
from sealtrace.search.sql import Selection

_SECOND, _MINUTE, _HOUR, _DAY = 1000, 60_000, 3_600_000, 86_400_000
_WIDTHS = (
    *(1, 2, 5, 10, 20, 50, 100, 200, 500),
    *(each * unit for unit in (_SECOND, _MINUTE) for each in (1, 2, 5, 10, 15, 30)),
    *(each * _HOUR for each in (1, 2, 3, 6, 12)),
    *(each * _DAY for each in (1, 2, 7, 14, 30, 90, 180)),
)
#: No event is later than the year 2200.
_LATEST = 7_258_118_400_000


def buckets(
    cursor: Cursor, selection: Selection, low: int | None, high: int | None, most: int
) -> tuple[int, list[Bucket]]:
    """The width in milliseconds, and the buckets over the period, or else over the events.

    When a reconstructed event happened is not known, so it counts where its range begins.
    """
    sources = [
        (part, f"FROM {part.source} WHERE {part.condition}") for part in parts(cursor, selection)
    ]
    spans = (
        cursor.execute(f"SELECT min(time), max(time) {source}", part.parameters).fetchall()[0]
        for part, source in sources
    )
    times = [time for span in spans for time in span if time is not None]
    if not times and (low is None or high is None):
        return _SECOND, []
    first = min(times) if low is None else min(max(low, 0), _LATEST)
    last = max(first, max(times) if high is None else min(high, _LATEST))
    widths = chain(_WIDTHS, count(365 * _DAY, 365 * _DAY))
    width = next(width for width in widths if last // width - first // width < most)

    found = {
        number: Bucket(start=iso_millis(number * width), observed=0, reconstructed=0)
        for number in range(first // width, last // width + 1)
    }
    for part, source in sources:
        rows = cursor.execute(
            f"SELECT greatest(time, {first:d}) // {width:d}, {part.count} {source} GROUP BY 1",
            part.parameters,
        )
        for number, events in rows.fetchall():
            found[number]["reconstructed" if part.is_reconstructed else "observed"] = events
    return width, list(found.values())
