from typing import Annotated

from fastapi import APIRouter, Query

from sealtrace.alerts.advisories import MAX_LISTED
from sealtrace.auth.permissions import CanInvestigate, CanReadEvidence
from sealtrace.classified import alerts, copies, service
from sealtrace.classified.repository import MAX_ID
from sealtrace.classified.schemas import (
    Classification,
    ClassificationList,
    ClassificationTerms,
    CopyList,
    EscapeAcknowledgement,
    EscapeAlertList,
    NewClassification,
)
from sealtrace.routing.dependencies import Folder
from sealtrace.traces.schemas import View

router = APIRouter(tags=["classified"])

Chosen = Annotated[int | None, Query(ge=1, le=MAX_ID, description="A classification's id.")]


@router.get("/classified")
def list_classifications(folder: Folder, _: CanReadEvidence) -> ClassificationList:
    """The classified files, and how far each has spread."""
    return service.list_classifications(folder)


@router.post("/classified")
def add_classification(
    folder: Folder, _: CanInvestigate, body: NewClassification
) -> Classification:
    """Classify files by path or pattern, and raise alerts for their escapes so far."""
    return service.add(folder, body)


@router.put("/classified/{number}")
def change_classification(
    folder: Folder, _: CanInvestigate, number: int, body: ClassificationTerms
) -> Classification:
    """Replace a classification's label, permitted folders and permitted peers."""
    return service.change(folder, number, body)


@router.delete("/classified/{number}")
def remove_classification(folder: Folder, _: CanInvestigate, number: int) -> ClassificationList:
    """Stop watching these files. Their alerts stay."""
    return service.remove(folder, number)


@router.get("/classified/copies")
def list_copies(
    folder: Folder,
    _: CanReadEvidence,
    classification: Chosen = None,
    path: Annotated[str | None, Query(description="Any file, classified or not.")] = None,
    host: str | None = None,
    view: View = "ever",
) -> CopyList:
    """All that ever held the data, or holds it now, and how it got to each."""
    return copies.list_copies(folder, view, classification, path, host)


@router.get("/classified/alerts")
def list_escape_alerts(
    folder: Folder,
    _: CanReadEvidence,
    acknowledged: bool = False,
    classification: Chosen = None,
    limit: int = MAX_LISTED,
) -> EscapeAlertList:
    """Open alerts on escapes; with `acknowledged`, the others too."""
    return alerts.list_alerts(folder, acknowledged, classification, limit)


@router.post("/classified/alerts/acknowledge")
def acknowledge_escape_alerts(
    folder: Folder, _: CanInvestigate, body: EscapeAcknowledgement
) -> EscapeAlertList:
    """Acknowledge open alerts on escapes for one reason: all of them, or none."""
    return alerts.acknowledge(folder, body["alerts"], body["reason"])
