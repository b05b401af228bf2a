"""Pages of results. Each starts after the last event of the one before, not at an offset."""

import re
from dataclasses import dataclass
from typing import NamedTuple, Self

from sealtrace.errors import BadInput


class SortKey(NamedTuple):
    """Unique to an event, and in the order of results."""

    time: int
    tick: int
    log: int
    record: int
    #: Within a match.
    iteration: int = 0
    step: int = 0


@dataclass(frozen=True)
class Bookmark:
    """Where a search goes on. It keeps the first page's total, and its meaning of `now`."""

    after: SortKey
    total: int
    now: int

    def __str__(self) -> str:
        return ".".join(map(str, (*self.after, self.total, self.now)))

    @classmethod
    def parse(cls, text: str) -> Self:
        if not re.fullmatch(r"-?[0-9]{1,19}(\.-?[0-9]{1,19}){7}", text):
            raise BadInput("`after` is not valid; pass the `next` of the previous page unchanged.")
        *after, total, now = map(int, text.split("."))
        return cls(SortKey(*after), total, now)


@dataclass(frozen=True)
class Page:
    """An `EventPage` whose documents are still JSON, as most are only passed on."""

    documents: list[bytes]
    next: str | None
    total: int
    warnings: list[str]
