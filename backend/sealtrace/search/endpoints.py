import json
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import StreamingResponse

from sealtrace.auth.permissions import CanReadEvidence
from sealtrace.routing.dependencies import Folder
from sealtrace.routing.download import Download
from sealtrace.search import service
from sealtrace.search.criteria import Criteria
from sealtrace.search.schemas import (
    DEFAULT_BUCKETS,
    DEFAULT_LIMIT,
    DEFAULT_VALUES,
    MAX_BUCKETS,
    MAX_PAGE_SIZE,
    MAX_VALUES,
    EventCount,
    EventDetail,
    EventFields,
    EventPage,
    ExportFormat,
    Facets,
    FieldValues,
    Histogram,
    Order,
    QueryCheck,
    Tail,
)

router = APIRouter(tags=["events"])

QueryText = Annotated[str, Query(description="In the Kibana query language.")]
Start = Annotated[str | None, Query(alias="from", description="The earliest time.")]
End = Annotated[str | None, Query(alias="to", description="The latest time.")]
PageSize = Annotated[int, Query(ge=1, le=MAX_PAGE_SIZE)]
ValueLimit = Annotated[int, Query(ge=1, le=MAX_VALUES, description="At most so many values.")]

_FILE = {"schema": {"type": "string", "format": "binary"}}


async def _criteria(query: QueryText = "", start: Start = None, end: End = None) -> Criteria:
    return Criteria(query, start, end)


Asked = Annotated[Criteria, Depends(_criteria)]


@router.get("/events", response_model=EventPage)
def search_events(
    folder: Folder,
    _: CanReadEvidence,
    criteria: Asked,
    limit: PageSize = DEFAULT_LIMIT,
    after: Annotated[str | None, Query(description="The `next` of the previous page.")] = None,
    order: Annotated[Order, Query(description="Which events come first.")] = "oldest",
    offset: Annotated[int, Query(ge=0, le=1 << 62, description="Events to pass over.")] = 0,
) -> Response:
    """One page of the matching events."""
    page = service.find_events(folder, criteria, limit, after, order=order, offset=offset)
    return _with_events(page.documents, next=page.next, total=page.total, warnings=page.warnings)


@router.get("/events/count")
def count_events(folder: Folder, _: CanReadEvidence, criteria: Asked) -> EventCount:
    """How many events match."""
    return service.count_events(folder, criteria)


@router.get("/events/histogram")
def count_events_over_time(
    folder: Folder,
    _: CanReadEvidence,
    criteria: Asked,
    buckets: Annotated[
        int, Query(ge=1, le=MAX_BUCKETS, description="At most so many.")
    ] = DEFAULT_BUCKETS,
    zone: Annotated[
        str, Query(description="Buckets begin at round times of this IANA time zone.")
    ] = "UTC",
) -> Histogram:
    """How many events match in each period, with the reconstructed ones apart."""
    return service.count_over_time(folder, criteria, buckets, zone)


@router.get("/events/facets")
def count_events_by_value(
    folder: Folder,
    _: CanReadEvidence,
    criteria: Asked,
    fields: Annotated[list[str], Query(alias="field")],
    limit: ValueLimit = DEFAULT_VALUES,
) -> Facets:
    """The commonest values of some fields among the matching events."""
    return service.count_by_value(folder, criteria, fields, limit)


@router.get("/events/tail", response_model=Tail)
def tail_events(
    folder: Folder,
    _: CanReadEvidence,
    criteria: Asked,
    cursor: Annotated[str | None, Query(description="That of the previous answer.")] = None,
    limit: PageSize = DEFAULT_LIMIT,
) -> Response:
    """The matching events that have arrived since `cursor`; without one, the newest so far."""
    from sealtrace.search import tail

    new = tail.follow(folder, criteria, cursor, limit)
    return _with_events(
        new.documents, cursor=new.cursor, skipped=new.skipped, warnings=new.warnings
    )


@router.get(
    "/events/export",
    response_class=StreamingResponse,
    responses={200: {"content": {"text/csv": _FILE, "application/x-ndjson": _FILE}}},
)
def export_events(
    folder: Folder,
    _: CanReadEvidence,
    criteria: Asked,
    form: Annotated[ExportFormat, Query(alias="format")] = "csv",
    columns: Annotated[
        list[str] | None, Query(alias="column", description="The fields of a CSV file.")
    ] = None,
    order: Order = "oldest",
) -> StreamingResponse:
    """Every matching event, as a file. On a failure, the answer is cut short."""
    from sealtrace.search.exports import service as exports

    export = exports.begin(folder, criteria, form, columns or [], order)
    headers = {
        "Content-Disposition": f'attachment; filename="{export.file_name}"',
        "Sealtrace-Events": str(export.events),
        "Sealtrace-Warnings": json.dumps(export.warnings),
    }
    return Download(export.pieces, export.media_type, headers)


@router.get("/events/{event_id}")
def get_event(folder: Folder, _: CanReadEvidence, event_id: str) -> EventDetail:
    """One event, with its source lines. Their seals are checked for this request."""
    return service.get_event(folder, event_id)


@router.get("/fields")
def list_fields(folder: Folder, _: CanReadEvidence) -> EventFields:
    """The fields that events have, by name."""
    return service.list_fields(folder)


@router.get("/fields/values")
def complete_value(
    folder: Folder,
    _: CanReadEvidence,
    criteria: Asked,
    field: str,
    prefix: Annotated[str, Query(description="How they begin, in any case.")] = "",
    limit: ValueLimit = DEFAULT_VALUES,
) -> FieldValues:
    """Values that a field has among the matching events, for completing a query."""
    return service.complete_value(folder, criteria, field, prefix, limit)


@router.get("/query-check")
def check_query(folder: Folder, _: CanReadEvidence, query: QueryText = "") -> QueryCheck:
    """What is wrong with a query, or probably not meant. It is not run."""
    return service.check_query(folder, query)


def _with_events(documents: list[bytes], **members: object) -> Response:
    """The documents are JSON already."""
    body = b'{"events":[%b],%b' % (b",".join(documents), json.dumps(members).encode()[1:])
    return Response(body, media_type="application/json")
