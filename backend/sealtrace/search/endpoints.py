import json
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from sealtrace.api.dependencies import Folder
from sealtrace.auth.permissions import CanReadEvidence
from sealtrace.search import service
from sealtrace.search.schemas import (
    DEFAULT_BUCKETS,
    DEFAULT_LIMIT,
    MAX_BUCKETS,
    MAX_PAGE_SIZE,
    EventCount,
    EventDetail,
    EventPage,
    Histogram,
)

router = APIRouter(tags=["events"])


async def _criteria(
    query: Annotated[str, Query(description="In the Kibana query language.")] = "",
    start: Annotated[str | None, Query(alias="from", description="The earliest time.")] = None,
    end: Annotated[str | None, Query(alias="to", description="The latest time.")] = None,
) -> service.Criteria:
    return service.Criteria(query, start, end)


Criteria = Annotated[service.Criteria, Depends(_criteria)]


@router.get("/events", response_model=EventPage)
def search_events(
    folder: Folder,
    _: CanReadEvidence,
    criteria: Criteria,
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE_SIZE)] = DEFAULT_LIMIT,
    after: Annotated[str | None, Query(description="The `next` of the previous page.")] = None,
) -> Response:
    """One page of the matching events, oldest first."""
    page = service.find_events(folder, criteria, limit, after)
    body = b'{"events":[%b],"next":%b,"total":%d,"warnings":%b}' % (
        b",".join(page.documents),
        json.dumps(page.next).encode(),
        page.total,
        json.dumps(page.warnings).encode(),
    )
    return Response(body, media_type="application/json")


@router.get("/events/count")
def count_events(folder: Folder, _: CanReadEvidence, criteria: Criteria) -> EventCount:
    """How many events match."""
    return service.count_events(folder, criteria)


@router.get("/events/histogram")
def count_events_over_time(
    folder: Folder,
    _: CanReadEvidence,
    criteria: Criteria,
    buckets: Annotated[
        int, Query(ge=1, le=MAX_BUCKETS, description="At most so many.")
    ] = DEFAULT_BUCKETS,
) -> Histogram:
    """How many events match in each period, with the reconstructed ones apart."""
    return service.count_over_time(folder, criteria, buckets)


@router.get("/events/{event_id}")
def get_event(folder: Folder, _: CanReadEvidence, event_id: str) -> EventDetail:
    """One event, with its source lines. Their seals are checked for this request."""
    return service.get_event(folder, event_id)
