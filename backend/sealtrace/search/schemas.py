from typing import Any

from typing_extensions import TypedDict

from sealtrace.evidence.schemas import Citation

DEFAULT_LIMIT = 100
MAX_PAGE_SIZE = 5000
DEFAULT_BUCKETS = 60
MAX_BUCKETS = 1000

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


class Bucket(TypedDict):
    start: str
    observed: int
    reconstructed: int


class Histogram(EventCount):
    """Buckets of one width, oldest first and empty ones too. They add up to `count`."""

    bucket_millis: int
    buckets: list[Bucket]


class EventDetail(Citation):
    """An event, the records that it was made from, and the seals of their blocks.

    If `binary`, the sealed records are shown in hex, and `event.original` was decoded from them.
    """

    event: Event
    binary: bool
