"""The counts that the indexer keeps for each boot."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sealtrace.clock import iso_time
from sealtrace.index.database import Cursor
from sealtrace.index.needs import remote
from sealtrace.index.pruned_counts import corrected, without_empty_shares

_FEED_MARK = '{"from_feed":true,'


@dataclass(frozen=True)
class BootCounts:
    number: int
    host: str
    is_kernel: bool
    #: `Boot` in `backend/indexer/src/stream.rs`.
    counts: dict[str, Any]

    @property
    def is_from_feed(self) -> bool:
        """Any feed can claim any host, so its boots are never joined with others."""
        return "from_feed" in self.counts

    def share(self, log_number: int) -> dict[str, int] | None:
        share: dict[str, int] | None = self.counts["shares"].get(str(log_number))
        return share


def read_boots(cursor: Cursor) -> list[BootCounts]:
    """The boots that have events, by host and then oldest first."""
    rest = ", before, after FROM boots LEFT JOIN pruned_boots USING (boot)"
    rows = cursor.execute(
        f"SELECT boot, host, is_kernel, counts{rest if remote(cursor) else ' FROM boots'}"
        " ORDER BY host, boot"
    )
    boots = (
        BootCounts(number, host, is_kernel, _counts(*versions))
        for number, host, is_kernel, *versions in rows.fetchall()
    )
    return [boot for boot in boots if boot.counts["events"]]


def _counts(now: str, before: str | None = None, after: str | None = None) -> dict[str, Any]:
    counts: dict[str, Any] = json.loads(now)
    if before and after:
        return without_empty_shares(corrected(counts, json.loads(before), json.loads(after)))
    return counts


def with_feed_mark(counts: str, feed_logs: set[int]) -> str:
    """A boot's counts, as they are stored. The indexer never mixes feeds' logs with others."""
    if feed_logs and not feed_logs.isdisjoint(map(int, json.loads(counts)["shares"])):
        return _FEED_MARK + counts[1:]
    return counts


def feed_boots(cursor: Cursor) -> set[int]:
    rows = cursor.execute("SELECT boot FROM boots WHERE starts_with(counts, ?)", [_FEED_MARK])
    return {boot for (boot,) in rows.fetchall()}


def boots_of(cursor: Cursor, host: str | None) -> list[int] | None:
    """As a filter: without a host, any boot will do."""
    if host is None:
        return None
    rows = cursor.execute("SELECT boot FROM boots WHERE host = ?", [host]).fetchall()
    return [boot for (boot,) in rows]


def logged_calls(boots: Iterable[BootCounts]) -> set[str]:
    """The kinds of call that any of the boots logged: `Coverage` in the graph crate.

    The probe logs them all, whether or not any was made, and adds the kind "probe". A guest's
    tracer adds "outside", and "changes_only" if it left calls out.
    """
    logged: set[str] = set()
    for boot in boots:
        coverage = boot.counts["coverage"]
        logged.update(kind for kind, seen in coverage.items() if seen)
        if boot.counts["from_probe"]:
            logged.update(coverage.keys() - {"io_uring", "outside", "changes_only"}, ["probe"])
    return logged


def iso_millis(millis: int) -> str:
    return iso_time(millis * 1000) or ""
