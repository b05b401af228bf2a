from typing import Annotated

from fastapi import APIRouter, Depends, Query

from sealtrace.auth.permissions import CanAdminister, CanInvestigate, CanReadEvidence
from sealtrace.detections import exceptions, hits, rules, summary, trial
from sealtrace.detections.schemas import (
    DEFAULT_LIMIT,
    DetectionSummary,
    DetectRequest,
    DetectResult,
    ExceptionDraft,
    ExceptionList,
    ExceptionPreview,
    HitFilter,
    HitPage,
    Installed,
    NewException,
    RuleChange,
    RuleDetail,
    RuleException,
    RuleFiles,
    RuleList,
    RulesChanged,
    StatusFilter,
    Triaged,
    TriageRequest,
)
from sealtrace.routing.dependencies import Folder
from sealtrace.rule_levels import Level

router = APIRouter(tags=["detections"])


async def _filter(
    rule: str | None = None,
    host: str | None = None,
    level: Annotated[Level | None, Query(description="The lowest.")] = None,
    tactic: Annotated[str | None, Query(description="Such as `credential-access`.")] = None,
    status: StatusFilter = "open",
    incident: Annotated[str | None, Query(description="The event of any of its hits.")] = None,
    start: Annotated[str | None, Query(alias="from", description="The earliest time.")] = None,
    end: Annotated[str | None, Query(alias="to", description="The latest time.")] = None,
) -> HitFilter:
    return HitFilter(
        rule=rule or None,
        host=host or None,
        level=level,
        tactic=tactic or None,
        status=status,
        incident=incident,
        start=start,
        end=end,
    )


Filter = Annotated[HitFilter, Depends(_filter)]


@router.get("/detections")
def list_hits(
    folder: Folder,
    _: CanReadEvidence,
    wanted: Filter,
    event: str | None = None,
    limit: int = DEFAULT_LIMIT,
    offset: int = 0,
) -> HitPage:
    """One page of hits, newest first. An incident's are oldest first."""
    return hits.list_hits(folder, {**wanted, "event": event}, limit, offset)


@router.get("/detections/summary")
def summarise_hits(
    folder: Folder,
    _: CanReadEvidence,
    wanted: Filter,
    limit: int = DEFAULT_LIMIT,
) -> DetectionSummary:
    """Counts of hits, and the worst `limit` of the incidents that have one."""
    return summary.summarise(folder, wanted, limit)


@router.post("/detections/triage")
def triage_hits(folder: Folder, _: CanInvestigate, body: TriageRequest) -> Triaged:
    """Confirm, dismiss or reopen hits. Their filter's `status` is `open` unless given."""
    return hits.judge(folder, body)


@router.post("/detect")
def detect(folder: Folder, _: CanReadEvidence, body: DetectRequest) -> DetectResult:
    """Run rules over all history, without installing them or storing their hits."""
    return trial.detect(folder, body.get("files"))


@router.get("/rules")
def list_rules(folder: Folder, _: CanReadEvidence) -> RuleList:
    """The shipped and installed rules, and those that cannot run."""
    return rules.list_rules(folder)


@router.post("/rules")
def install_rules(folder: Folder, _: CanAdminister, body: RuleFiles) -> Installed:
    """Install Sigma rules. Each replaces the one that has its id, and runs over history."""
    return rules.install(folder, body["files"])


@router.patch("/rules")
def change_rules(folder: Folder, _: CanAdminister, body: RuleChange) -> RulesChanged:
    """Enable, disable or remove rules: all of them, or none."""
    return rules.change(folder, body)


@router.get("/rules/{rule:path}")
def show_rule(folder: Folder, _: CanReadEvidence, rule: str) -> RuleDetail:
    """A rule, with its source text."""
    return rules.show_rule(folder, rule)


@router.get("/exceptions")
def list_exceptions(folder: Folder, _: CanReadEvidence) -> ExceptionList:
    """The exceptions to rules, newest first, each with how many hits it covers."""
    return exceptions.list_exceptions(folder)


@router.post("/exceptions")
def add_exception(folder: Folder, _: CanInvestigate, body: NewException) -> RuleException:
    """Set aside the past and future hits whose events match a query."""
    return exceptions.add(folder, body)


@router.post("/exceptions/preview")
def preview_exception(folder: Folder, _: CanInvestigate, body: ExceptionDraft) -> ExceptionPreview:
    """How many hits an exception would cover."""
    return exceptions.preview(folder, body)


@router.delete("/exceptions/{number}")
def remove_exception(folder: Folder, _: CanInvestigate, number: int) -> ExceptionList:
    """Remove an exception, which opens its hits again. The answer has the others."""
    return exceptions.remove(folder, number)
