"""Searches. Each sees everything that was sealed before it began."""

import json
from collections.abc import Sequence

from sealtrace import _engine
from sealtrace.errors import BadInput, NotFound, StorageFailure
from sealtrace.evidence.service import list_logs
from sealtrace.evidence.wording import counted
from sealtrace.folder import DataFolder
from sealtrace.index.asking import asking
from sealtrace.index.documents import Row, cited_records, render_whole, with_derived
from sealtrace.masking.documents import source_line
from sealtrace.search import facets, fields, histogram, repository, seeking
from sealtrace.search.citing import cite
from sealtrace.search.criteria import Criteria, now_millis
from sealtrace.search.hints import warnings_for
from sealtrace.search.notes import note_once
from sealtrace.search.paging import Bookmark, Page
from sealtrace.search.query.scanner import QueryError, fault_length
from sealtrace.search.query.tree import And, Exists, Range, clauses
from sealtrace.search.running import Running, Search
from sealtrace.search.schemas import (
    EventCount,
    EventDetail,
    EventFields,
    Facets,
    FieldValues,
    Histogram,
    Order,
    QueryCheck,
    QueryFault,
)
from sealtrace.search.sql import compile_query
from sealtrace.text import display

UNREADABLE = (
    "the evidence is damaged or was just pruned, or the index was altered; run `sealtrace scrub`"
)


def count_events(folder: DataFolder, criteria: Criteria) -> EventCount:
    search, unrecorded = _ask(folder, criteria, now_millis())
    with search.on(folder) as running:
        count = running.matched.count()
        return {"count": count, "warnings": running.lacks + hints(folder, running) + unrecorded}


def count_over_time(
    folder: DataFolder, criteria: Criteria, most_buckets: int, zone: str = "UTC"
) -> Histogram:
    clock = histogram.time_zone(zone)
    search, unrecorded = _ask(folder, criteria, now_millis())
    with search.on(folder) as running:
        width, buckets = histogram.buckets(running, most_buckets, clock)
        return {
            "count": running.spread.total,
            "bucket_millis": width,
            "buckets": buckets,
            "warnings": running.lacks + hints(folder, running) + unrecorded,
        }


def count_by_value(folder: DataFolder, criteria: Criteria, names: list[str], limit: int) -> Facets:
    facets.check(names)
    search, unrecorded = _ask(folder, criteria, now_millis())
    with search.on(folder) as running:
        found, inexact = facets.commonest(running, names, limit)
        return {
            "facets": found,
            "count": running.spread.total,
            "warnings": running.lacks + inexact + hints(folder, running, names) + unrecorded,
        }


def find_events(
    folder: DataFolder,
    criteria: Criteria,
    limit: int,
    after: str | None = None,
    *,
    order: Order = "oldest",
    offset: int = 0,
) -> Page:
    """One page. One that follows a bookmark lacks the warnings that concern the whole search."""
    if after and offset:
        raise BadInput("A page begins at `after` or at `offset`; give only one of them.")
    bookmark = Bookmark.parse(after) if after else None
    now = bookmark.now if bookmark else now_millis()
    search, warnings = _ask(folder, criteria, now)
    with search.on(folder) as running:
        if bookmark:
            total, found = bookmark.total, seeking.page(running, order, bookmark.after, limit + 1)
        else:
            total = running.spread.total
            passed = seeking.key_at(running, order, offset - 1) if offset else None
            found = seeking.page(running, order, passed, limit + 1) if offset < total else []
            warnings = running.lacks + hints(folder, running) + warnings
        rows = with_derived(running.cursor, [row for _, row in found[:limit]])
    documents, left_out = documents_of(folder, rows)
    following = str(Bookmark(found[limit - 1][0], total, now)) if len(found) > limit else None
    return Page(documents, following, total, warnings + left_out)


def get_event(folder: DataFolder, event_id: str) -> EventDetail:
    with asking(folder, graph=False) as (cursor, _):
        found = repository.first_of(cursor, repository.naming(cursor, event_id), "oldest", None, 1)
        rows = with_derived(cursor, [row for _, row in found])
    if not found:
        raise NotFound(f"There is no event {display(event_id[:64])}; check the id.")
    _, row = found[0]
    if not (document := render_whole(folder, rows)[0]):
        raise StorageFailure(f"The event cannot be shown, as {UNREADABLE}.")
    detail = EventDetail(event=json.loads(document), records=[], seals=[], binary=False)
    # An event that was split between two imports cites both logs.
    cited = cited_records(row)
    for log in list_logs(folder):
        if indexes := [index for number, index in cited if number == log.number]:
            binary = dict(_engine.binary_records(folder.evidence_path, log, indexes))
            citation = cite(folder, log.id, [*indexes, *binary])
            for record in citation["records"]:
                if spelt_out := binary.get(record["record"]):
                    record["text"], detail["binary"] = spelt_out.decode(), True
            detail["records"] += citation["records"]
            detail["seals"] += citation["seals"]
    if detail["event"]["sealtrace"].get("masked"):
        for record in detail["records"]:
            record["text"] = source_line(record["text"])
    return detail


def list_fields(folder: DataFolder) -> EventFields:
    with Search(Criteria(), 0).on(folder) as running:
        return {"fields": fields.described(fields.field_names(folder, running))}


def complete_value(
    folder: DataFolder, criteria: Criteria, field: str, prefix: str, limit: int
) -> FieldValues:
    search = Search(criteria, now_millis())
    if field in facets.UNCOUNTED_FIELDS:
        return {"values": [], "more": False}
    note_once(folder, "search.values", {"field": field, **criteria.details()})
    with search.on(folder) as running:
        (facet,), _ = facets.commonest(running, [field], limit, prefix)
    return {"values": facet["values"], "more": facet["distinct"] > limit}


def check_query(folder: DataFolder, query: str) -> QueryCheck:
    try:
        search = Search(Criteria(query), now_millis())
        compile_query(search.query)
    except BadInput as error:
        return {"error": _fault(query, error), "warnings": []}
    with search.on(folder) as running:
        return {"error": None, "warnings": hints(folder, running)}


def hints(folder: DataFolder, running: Running, named: Sequence[str] = ()) -> list[str]:
    """About the query, and about the fields that are `named` beside it."""
    query = And((running.search.query, *map(Exists, named)))
    if all(isinstance(clause, Range) and clause.field == "@timestamp" for clause in clauses(query)):
        return []
    return warnings_for(query, fields.field_names(folder, running))


def documents_of(folder: DataFolder, rows: Sequence[Row]) -> tuple[list[bytes], list[str]]:
    """For rows from `with_derived`; and a warning if any cannot be shown."""
    documents = [document for document in render_whole(folder, rows) if document]
    if left_out := len(rows) - len(documents):
        return documents, [f"This page leaves out {counted(left_out, 'event')}, as {UNREADABLE}."]
    return documents, []


def _ask(folder: DataFolder, criteria: Criteria, now: int) -> tuple[Search, list[str]]:
    # Later pages too: anyone can make up a bookmark.
    return Search(criteria, now), note_once(folder, "search", criteria.details())


def _fault(query: str, error: BadInput) -> QueryFault:
    if isinstance(error, QueryError):
        return {
            "message": error.message,
            "position": error.offset + 1,
            "length": fault_length(query, error.offset),
        }
    return {"message": error.message, "position": 1, "length": len(query)}
