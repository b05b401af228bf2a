from typing import Annotated

from fastapi import APIRouter, Query, Response

from sealtrace.auth.permissions import CanAdminister, CanInvestigate, CanReadEvidence
from sealtrace.cases import evidence, export, holding, notes, pins, service, timeline
from sealtrace.cases.hold_schemas import CaseHold
from sealtrace.cases.schemas import (
    MAX_PAGE,
    Case,
    CaseActivity,
    CaseChange,
    CaseDetail,
    CaseEvidence,
    CaseFormat,
    CaseList,
    CaseStatus,
    CaseTimeline,
    NewCase,
    NewNote,
    NewPin,
    Note,
    Pin,
    PinLookup,
    PinPlaces,
    TagChange,
    TextChange,
    TimelineScope,
)
from sealtrace.retention.schemas import ReleaseRequest
from sealtrace.routing.dependencies import Folder

router = APIRouter(tags=["cases"])

Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]
Offset = Annotated[int, Query(ge=0, lt=2**31)]

_FILES = {"markdown": ("md", "text/markdown"), "csv": ("csv", "text/csv")}


@router.get("/cases")
def list_cases(
    folder: Folder,
    _: CanReadEvidence,
    status: Annotated[list[CaseStatus] | None, Query(description="Any of these.")] = None,
    tag: str | None = None,
    text: Annotated[
        str | None, Query(description="In the title, summary or a note; or a pinned event's id.")
    ] = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> CaseList:
    """The cases, the most recently changed first."""
    return service.list_cases(folder, status, tag, text, limit, offset)


@router.post("/cases")
def create_case(folder: Folder, _: CanInvestigate, body: NewCase) -> Case:
    """Open a case."""
    return service.create_case(folder, body)


@router.get("/cases/{case}")
def get_case(folder: Folder, _: CanReadEvidence, case: int) -> CaseDetail:
    """A case, with its pins, its notes and its hold."""
    return service.get_case(folder, case)


@router.patch("/cases/{case}")
def change_case(folder: Folder, _: CanInvestigate, case: int, body: CaseChange) -> Case:
    """Change its title, summary, status or tags. Closing it releases no evidence."""
    return service.change_case(folder, case, body)


@router.get("/cases/{case}/timeline")
def get_case_timeline(
    folder: Folder,
    _: CanReadEvidence,
    case: int,
    scope: TimelineScope = "pinned",
    pin: Annotated[int | None, Query(description="Only the events that this one keeps.")] = None,
    tag: Annotated[str | None, Query(description="Only those of pins with this tag.")] = None,
    limit: Limit = 200,
    offset: Offset = 0,
) -> CaseTimeline:
    """Its events in time order, with the records that they cite and those records' seals."""
    return timeline.get_timeline(folder, case, scope, pin, tag, limit, offset)


@router.get("/cases/{case}/activity")
def list_case_activity(
    folder: Folder, _: CanReadEvidence, case: int, limit: Limit = 100
) -> CaseActivity:
    """Who did what in the case, as the ledger has it."""
    return service.list_activity(folder, case, limit)


@router.get("/cases/{case}/evidence")
def list_case_evidence(folder: Folder, _: CanReadEvidence, case: int) -> CaseEvidence:
    """The logs, blocks and records that its pins cite."""
    return evidence.list_evidence(folder, case)


@router.get("/cases/{case}/export", response_class=Response)
def export_case(
    folder: Folder,
    _: CanReadEvidence,
    case: int,
    form: Annotated[CaseFormat, Query(alias="format")] = "markdown",
    scope: TimelineScope = "pinned",
) -> Response:
    """The case as a report in Markdown, or its timeline as CSV."""
    suffix, media_type = _FILES[form]
    headers = {"Content-Disposition": f'attachment; filename="case-{case}.{suffix}"'}
    return Response(export.export_case(folder, case, form, scope), 200, headers, media_type)


@router.post("/cases/{case}/release")
def release_case(folder: Folder, _: CanAdminister, case: int, body: ReleaseRequest) -> CaseHold:
    """Let the next pruning delete what only this case has spared."""
    return holding.release(folder, case, body["reason"])


@router.post("/cases/{case}/hold")
def hold_case(folder: Folder, _: CanInvestigate, case: int) -> CaseHold:
    """Hold again what is left of a released case's evidence."""
    return holding.hold_again(folder, case)


@router.post("/cases/{case}/pins")
def add_pin(folder: Folder, _: CanInvestigate, case: int, body: NewPin) -> Pin:
    """Pin something, and hold its evidence. Pinning it twice is harmless."""
    return pins.add_pin(folder, case, body)


@router.patch("/cases/{case}/pins/{pin}")
def tag_pin(folder: Folder, _: CanInvestigate, case: int, pin: int, body: TagChange) -> Pin:
    """Add or remove a pin's tags."""
    return pins.tag_pin(folder, case, pin, body)


@router.delete("/cases/{case}/pins/{pin}")
def remove_pin(folder: Folder, _: CanInvestigate, case: int, pin: int) -> Case:
    """Unpin. The pin's notes move to the case, and its evidence stays held."""
    return pins.remove_pin(folder, case, pin)


@router.post("/pins/lookup")
def look_up_pins(folder: Folder, _: CanInvestigate, body: PinLookup) -> PinPlaces:
    """In which cases some events and pages are pinned."""
    return pins.look_up(folder, body["items"])


@router.post("/cases/{case}/notes")
def add_note(folder: Folder, _: CanInvestigate, case: int, body: NewNote) -> Note:
    """Write a note on the case, or on one of its pins."""
    return notes.add_note(folder, case, body)


@router.patch("/cases/{case}/notes/{note}")
def edit_note(
    folder: Folder, caller: CanInvestigate, case: int, note: int, body: TextChange
) -> Note:
    """Change a note of your own. An admin may change any."""
    return notes.edit_note(folder, case, note, body, is_admin=caller.role == "admin")


@router.delete("/cases/{case}/notes/{note}")
def remove_note(folder: Folder, caller: CanInvestigate, case: int, note: int) -> Case:
    """Remove a note of your own. An admin may remove any."""
    return notes.remove_note(folder, case, note, is_admin=caller.role == "admin")
