"""The units of pruning: each segment of an agent's or a feed's log, and each import as a whole."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from sealtrace import _engine
from sealtrace.evidence.models import Log
from sealtrace.evidence.repository import list_arrivals
from sealtrace.folder import DataFolder


@dataclass(frozen=True)
class Stretch:
    log: Log
    first: int
    last: int
    #: Seconds since 1970, by the server's clock. A host could make its blocks look any age.
    received_from: int
    received_until: int


def received_before(folder: DataFolder, log: Log, cutoff: float) -> Iterator[Stretch]:
    """The stretches that are still stored and whose last block came before `cutoff`, in order."""
    if log.created_at >= cutoff:
        return
    segments = _engine.segment_spans(folder.evidence_path, log.id, log.head)
    if log.origin == "import":
        if segments:
            yield Stretch(log, 0, log.blocks - 1, log.created_at, log.created_at)
        return
    with folder.reading() as connection:
        arrivals = list_arrivals(connection, log.id)
    latest = log.created_at
    for start, end in segments:
        # A segment that one upload both began and filled counts as received with the next.
        at = bisect_left(arrivals, (start,))
        if at == len(arrivals):
            return
        _, first_at, last_at = arrivals[at]
        # A clock that was set back makes no block older than those before it.
        latest = max(latest, last_at)
        if latest >= cutoff:
            return
        yield Stretch(log, start, end - 1, min(first_at, latest), latest)
