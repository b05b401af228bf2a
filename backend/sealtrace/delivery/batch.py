"""The notices that go out together, and the words that every kind of channel shares."""

from collections import Counter
from dataclasses import dataclass

from sealtrace.delivery.schemas import LEVELS, Notice

TIMEOUT_SECONDS = 10


class Refused(Exception):
    """The other end did not take a batch. The text is a clause that holds no secret."""


@dataclass(frozen=True)
class Batch:
    notices: list[Notice]
    public_url: str | None
    time: float

    def link(self, notice: Notice) -> str | None:
        return self.public_url and self.public_url.rstrip("/") + notice["page"]

    def worst_first(self) -> list[Notice]:
        return sorted(self.notices, key=lambda n: (is_good_news(n), -LEVELS.index(n["verdict"])))

    def summary(self) -> str:
        """Such as `41 notices: 1 tampered, 40 suspicious`. It holds no host's text."""
        counts = Counter(_state(notice) for notice in self.worst_first())
        parts = ", ".join(f"{number:,} {state}" for state, number in counts.items())
        return f"{len(self.notices):,} notices: {parts}"


def is_good_news(notice: Notice) -> bool:
    return notice["event"] in ("cleared", "resolved", "test")


def _state(notice: Notice) -> str:
    return notice["event"] if is_good_news(notice) else notice["verdict"]


def headline(notice: Notice, host: str | None) -> str:
    """Such as `Suspicious on web-1: Host has gone silent`. `host` is as the channel quotes it."""
    where = f" on {host}" if host else ""
    notes = [f"{notice['count']:,} times"] if notice["count"] > 1 else []
    if notice["event"] == "ended":
        notes.append("over, but not acknowledged")
    suffix = f" ({'; '.join(notes)})" if notes else ""
    return f"{_state(notice).capitalize()}{where}: {notice['title']}{suffix}"
