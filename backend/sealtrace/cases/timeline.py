"""A case's events in time order. Each is read from the evidence, for whoever asks."""

import json
from collections import defaultdict
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from sealtrace.cases import repository
from sealtrace.cases.citations import Citation, all_records, as_row
from sealtrace.cases.rows import find_rows
from sealtrace.cases.schemas import CaseTimeline, CitedRecords, TimelineEntry, TimelineScope
from sealtrace.cases.tables import events, pins
from sealtrace.errors import NotFound, StorageFailure
from sealtrace.evidence.pruned_spans import is_pruned
from sealtrace.evidence.schemas import SealState
from sealtrace.evidence.service import list_logs
from sealtrace.folder import DataFolder
from sealtrace.index.asking import asking
from sealtrace.index.boots import iso_millis
from sealtrace.index.documents import render
from sealtrace.search.citing import cite

_PRUNED = "Its evidence was pruned after the case released it."
_UNREADABLE = "Its evidence cannot be read; run `sealtrace verify`."

#: An event's id, its citation, and the pins that keep it.
Listed = tuple[str, Citation, list[int]]


def get_timeline(
    folder: DataFolder,
    case: int,
    scope: TimelineScope = "pinned",
    pin: int | None = None,
    tag: str | None = None,
    limit: int = 200,
    offset: int = 0,
) -> CaseTimeline:
    """A `pin` gives that one's events, whatever the scope."""
    with folder.reading() as connection:
        listed, total = list_events(connection, case, scope, pin, tag, limit, offset)
    return {"entries": read_entries(folder, listed), "total": total}


def list_events(
    connection: sa.Connection,
    case: int,
    scope: TimelineScope,
    pin: int | None = None,
    tag: str | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> tuple[list[Listed], int]:
    repository.get(connection, case)
    own = connection.execute(sa.select(*pins.c["id", "kind", "tags"]).where(pins.c.case == case))
    kinds = {number: (kind, tags) for number, kind, tags in own}
    if pin is not None:
        chosen = [repository.member(connection, pins, "pin", case, pin).id]
    else:
        chosen = [it for it, (kind, _) in kinds.items() if scope == "all" or kind == "event"]
    if tag:
        chosen = [it for it in chosen if tag.casefold() in map(str.casefold, kinds[it][1])]
    keepers = sa.func.json_group_array(events.c.pin, type_=sa.JSON)
    matching = (
        sa.select(events.c.event, events.c.citation, keepers)
        .where(events.c.pin.in_(kinds))
        .group_by(events.c.event)
        .having(sa.func.max(events.c.pin.in_(chosen)))
    )
    ordered = matching.order_by(*events.c["time", "tick", "place", "event"])
    rows = connection.execute(ordered.limit(limit).offset(offset))
    listed = [(event, citation, sorted(numbers)) for event, citation, numbers in rows]
    counting = sa.select(sa.func.count(events.c.event.distinct())).where(events.c.pin.in_(chosen))
    return listed, connection.execute(counting).scalar_one()


def read_entries(folder: DataFolder, listed: list[Listed]) -> list[TimelineEntry]:
    if not listed:
        return []
    with folder.reading() as connection:
        cited = {(it["log"], it["block"]) for _, citation, _ in listed for it in citation["cites"]}
        pruned = {block for block in cited if is_pruned(connection, *block)}
    stored = {
        event: citation
        for event, citation, _ in listed
        if not any((it["log"], it["block"]) in pruned for it in citation["cites"])
    }
    documents = _documents(folder, stored)
    seals = _seals(folder, [it for citation in stored.values() for it in citation["cites"]])
    entries = []
    for event, citation, keepers in listed:
        cites, document = all_records(citation), documents.get(event, {})
        own = [seals[key] for it in cites if (key := (it["log"], it["block"])) in seals]
        process, user = document.get("process", {}), document.get("user", {})
        entries.append(
            TimelineEntry(
                event=event,
                time=iso_millis(citation["time"]),
                end=None if citation["end"] is None else iso_millis(citation["end"]),
                reconstructed=citation["end"] is not None,
                host=citation["host"],
                message=_text(document.get("message")),
                user=_text(user.get("name", user.get("id"))),
                process=_text(process.get("name")),
                pid=pid if isinstance(pid := process.get("pid"), int) else None,
                in_graph="entity_id" in process,
                pins=keepers,
                cites=cites,
                seals=own,
                problem=None if document else _UNREADABLE if event in stored else _PRUNED,
            )
        )
    return entries


def _documents(folder: DataFolder, citations: dict[str, Citation]) -> dict[str, dict[str, Any]]:
    """The index adds what only other events show, such as the path behind a descriptor."""
    with asking(folder, graph=False) as (cursor, _):
        found = find_rows(cursor, citations)
    numbers = {log.id: log.number for log in list_logs(folder)}
    rows = [
        found[event].row if event in found else as_row(event, citation, numbers)
        for event, citation in citations.items()
    ]
    rendered = zip(citations, render(folder, rows), strict=True)
    return {event: json.loads(document) for event, document in rendered if document}


def _seals(folder: DataFolder, cites: list[CitedRecords]) -> dict[tuple[str, int], SealState]:
    # One record of a block is enough to have all of it checked.
    samples: dict[str, dict[int, int]] = defaultdict(dict)
    for cited in cites:
        samples[cited["log"]][cited["block"]] = cited["records"][0]
    seals: dict[tuple[str, int], SealState] = {}
    for log, records in samples.items():
        with suppress(NotFound, StorageFailure):
            seals |= {(log, it["block"]): it for it in cite(folder, log, records.values())["seals"]}
    return seals


def _text(value: object) -> str | None:
    values = value if isinstance(value, list) else [value]
    return ",".join(str(each) for each in values if each is not None) or None
