from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import PlainTextResponse

from sealtrace.alerts.advisories import MAX_LISTED
from sealtrace.auth.permissions import CanAdminister, CanReadEvidence, CanReadFleet
from sealtrace.reduction import alerts, deviations, rollouts, savings, sets
from sealtrace.reduction.schemas import (
    DeviationAcknowledgement,
    DeviationAlertList,
    DeviationDetail,
    DeviationList,
    NewSet,
    ReductionSummary,
    RolloutList,
    RolloutRequest,
    SealedActs,
    SealedTemplate,
    SetDetail,
    SetList,
    SetReview,
    WatchRequest,
)
from sealtrace.routing.dependencies import Folder

router = APIRouter(tags=["reduction"])

Seconds = Annotated[int | None, Query(gt=0, lt=10**14, description="Look back only this far.")]


@router.get("/reduction")
def summarise_reduction(
    folder: Folder, _: CanReadEvidence, host: str | None = None, seconds: Seconds = None
) -> ReductionSummary:
    """What each template has folded and saved, in imports and on hosts."""
    return savings.summarise(folder, host, seconds)


@router.get("/reduction/templates/{template}")
def show_sealed_template(folder: Folder, _: CanReadEvidence, template: str) -> SealedTemplate:
    """The steps of a template that a log defines."""
    return savings.show_template(folder, template)


@router.get("/reduction/sets")
def list_template_sets(folder: Folder, _: CanReadFleet) -> SetList:
    """The stored sets of templates."""
    return sets.list_sets(folder)


@router.post("/reduction/sets")
def add_template_set(folder: Folder, _: CanAdminister, body: NewSet) -> SetDetail:
    """Store a template file, or learn one from a host's history. It then needs a review."""
    return sets.add_set(folder, body)


@router.get("/reduction/sets/{number}")
def show_template_set(folder: Folder, _: CanReadFleet, number: int) -> SetDetail:
    """A set, with its templates' steps."""
    return sets.show_set(folder, number)


@router.get("/reduction/sets/{number}/file", response_class=PlainTextResponse)
def download_template_set(folder: Folder, _: CanReadFleet, number: int) -> PlainTextResponse:
    """A set's template file, byte for byte."""
    headers = {"Content-Disposition": f'attachment; filename="templates-{number}.toml"'}
    return PlainTextResponse(sets.file_of(folder, number), headers=headers)


@router.post("/reduction/sets/{number}/review")
def review_template_set(
    folder: Folder, _: CanAdminister, number: int, body: SetReview
) -> SetDetail:
    """Approve a set for rollout. The answer is the approved set: a new one if any are dropped."""
    return sets.review_set(folder, number, body["drop"])


@router.post("/reduction/rollouts")
def roll_out_templates(folder: Folder, _: CanAdminister, body: RolloutRequest) -> RolloutList:
    """Offer hosts a reviewed set in place of what they have, or withdraw theirs."""
    return rollouts.roll_out(folder, body)


@router.get("/reduction/hosts")
def list_rollouts(folder: Folder, _: CanReadFleet) -> RolloutList:
    """What each host in service was offered, and what it has sealed as loaded."""
    return rollouts.list_rollouts(folder)


@router.get("/reduction/hosts/{log}/acts")
def list_sealed_acts(folder: Folder, _: CanReadFleet, log: str) -> SealedActs:
    """A host's latest sealed acts of loading and unloading templates."""
    return rollouts.list_acts(folder, log)


@router.get("/deviations")
def list_deviations(
    folder: Folder, _: CanReadEvidence, host: str | None = None, seconds: Seconds = None
) -> DeviationList:
    """Where periodic tasks left their templates, in groups of those that are alike."""
    return deviations.list_deviations(folder, host, seconds)


@router.put("/deviations/watch")
def watch_deviations(folder: Folder, _: CanAdminister, body: WatchRequest) -> WatchRequest:
    """Choose the reasons for which a host's or a set's deviations raise an alert."""
    return deviations.watch(folder, body)


@router.get("/deviations/alerts")
def list_deviation_alerts(
    folder: Folder, _: CanReadFleet, acknowledged: bool = False, limit: int = MAX_LISTED
) -> DeviationAlertList:
    """Open alerts on deviations; with `acknowledged`, the others too."""
    return alerts.list_alerts(folder, acknowledged, limit)


@router.post("/deviations/alerts/acknowledge")
def acknowledge_deviation_alerts(
    folder: Folder, _: CanAdminister, body: DeviationAcknowledgement
) -> DeviationAlertList:
    """Acknowledge open alerts on deviations for one reason: all of them, or none."""
    return alerts.acknowledge(folder, body["alerts"], body["reason"])


@router.get("/deviations/{group}")
def show_deviation(
    folder: Folder, _: CanReadEvidence, group: str, event: str | None = None
) -> DeviationDetail:
    """A group, with the example that begins with `event` (or the latest) as a diff."""
    return deviations.show_deviation(folder, group, event)
