from typing import Any

from typing_extensions import TypedDict

from sealtrace.evidence.schemas import Citation

DEFAULT_LIMIT = 100
MAX_PAGE_SIZE = 5000

#: A nested ECS document.
Event = dict[str, Any]


class EventPage(TypedDict):
    """Events, oldest first. `next` is the `after` of the following page, if there is one."""

    events: list[Event]
    next: str | None
    total: int
    warnings: list[str]


class EventCount(TypedDict):
    count: int
    warnings: list[str]


class EventDetail(Citation):
    """An event, the records that it was made from, and the seals of their blocks."""

    event: Event
