"""Lists hits, and keeps what people make of them."""

import json
import time
from typing import Any

import sqlalchemy as sa

from sealtrace.actor import current_actor
from sealtrace.alerts.wording import checked_reason
from sealtrace.clock import iso_second
from sealtrace.detections import filters, incidents
from sealtrace.detections.currency import caught_up
from sealtrace.detections.places import rows_of, with_rows
from sealtrace.detections.repository import JUDGED, MAX_ID, STATUS, among, hits, rules, triage
from sealtrace.detections.schemas import (
    DEFAULT_LIMIT,
    MAX_PAGE_SIZE,
    Hit,
    HitFilter,
    HitPage,
    Triage,
    Triaged,
    TriageRequest,
)
from sealtrace.errors import BadInput, NotFound
from sealtrace.folder import DataFolder
from sealtrace.index import documents
from sealtrace.index.boots import iso_millis
from sealtrace.ledger import service as ledger
from sealtrace.masking import service as masking
from sealtrace.rule_levels import LEVELS

_CITED_IN_LEDGER = 100


def list_hits(
    folder: DataFolder, wanted: HitFilter, limit: int = DEFAULT_LIMIT, offset: int = 0
) -> HitPage:
    """Newest first; but an incident's in the order in which they happened."""
    if not (1 <= limit <= MAX_PAGE_SIZE and 0 <= offset <= MAX_ID):
        raise BadInput(f"Give a limit from 1 to {MAX_PAGE_SIZE:,}, and no negative offset.")
    currency = caught_up(folder)
    moments = [it if wanted.get("incident") else it.desc() for it in (hits.c.time, hits.c.tick)]
    with folder.reading() as connection:
        conditions = _conditions(connection, wanted)
        query = (
            sa.select(hits, *rules.c["title", "level", "tactics", "techniques"])
            .add_columns(STATUS.label("status"), triage.c.note, triage.c.at, triage.c.by)
            .select_from(JUDGED)
            .where(*conditions)
            .order_by(*moments, rules.c.level.desc(), hits.c.rule)
        )
        rows = connection.execute(query.limit(limit).offset(offset)).all()
        counting = sa.select(sa.func.count()).select_from(JUDGED).where(*conditions)
        total = connection.execute(counting).scalar_one()
    messages = _messages(folder, list(rows))
    shown = [_shown(folder, row, messages.get(row.event)) for row in rows]
    return HitPage(**currency, hits=shown, total=total)


def _conditions(connection: sa.Connection, wanted: HitFilter) -> list[filters.Condition]:
    scope = filters.in_scope(wanted)
    if event := wanted.get("incident"):
        scope.append(among(hits.c.id, incidents.hits_beside(connection, event, scope)))
    return [*scope, *filters.of_kind(wanted)]


def _messages(folder: DataFolder, rows: list[sa.Row[Any]]) -> dict[str, str]:
    """Made from the evidence for this caller, as they may quote a command line."""
    kinds = (("events", "NULL, serial", False), ("reconstructed", "(iteration, step), NULL", True))
    found: list[documents.Row] = []
    with folder.index.cursor() as cursor:
        for group in with_rows(cursor, rows):
            for table, instance, is_step in kinds:
                if its := [row for row in group if (row.step is not None) == is_step]:
                    columns = f"{instance}, {documents.COLUMNS}"
                    cursor.execute(f"SELECT {columns} FROM {rows_of(table, its)} events")
                    found += documents.with_derived(cursor, cursor.fetchall())
    events = (json.loads(it) for it in documents.render_whole(folder, found) if it)
    return {event["event"]["id"]: event.get("message") for event in events}


def _shown(folder: DataFolder, row: sa.Row[Any], message: str | None) -> Hit:
    judged = None
    if row.at:
        mask = masking.for_viewer(folder)
        note = mask.text(row.note) if mask else row.note
        judged = Triage(by=row.by, at=iso_second(row.at), note=note)
    return Hit(
        rule=row.rule,
        title=row.title,
        level=LEVELS[row.level],
        event=row.event,
        time=iso_millis(row.time),
        tactics=row.tactics,
        techniques=row.techniques,
        host=row.host,
        user=row.user,
        executable=row.executable,
        message=message,
        reconstructed=row.step is not None,
        end=iso_millis(row.end_time),
        count=row._mapping["count"],
        status=row.status,
        triage=judged,
        exception=row.exception,
    )


def judge(folder: DataFolder, request: TriageRequest) -> Triaged:
    wanted, status = request["hits"], request["status"]
    named = {name: str(it) for name in ("event", "incident", "rule") if (it := wanted.get(name))}
    if not named:
        raise BadInput("Name the hits to triage by an event, an incident or a rule.")
    note = checked_reason(request["note"]) if request.get("note", "").strip() else ""
    public_note = masking.current(folder).text(note)
    seen = min(max(request.get("seen") or MAX_ID, 0), MAX_ID)
    caught_up(folder)
    with folder.transaction() as connection:
        query = sa.select(hits.c.rule, hits.c.event).select_from(JUDGED).where(hits.c.id <= seen)
        if not (found := connection.execute(query.where(*_conditions(connection, wanted))).all()):
            raise NotFound("No hit matches; check the ids, and the status that the hits have now.")
        judgement = {"status": status, "note": note, "at": time.time(), "by": current_actor()}
        rows = [{"rule": rule, "event": event, **judgement} for rule, event in found]
        connection.execute(triage.insert().prefix_with("OR REPLACE"), rows)
        ledger.record(
            connection,
            "detection.triage",
            **named,
            status=status,
            note=public_note,
            hits=len(found),
            events=[*sorted({event for _, event in found})[:_CITED_IN_LEDGER]],
        )
    return {"hits": len(found)}
