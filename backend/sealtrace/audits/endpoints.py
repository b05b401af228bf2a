from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Query

from sealtrace.audits import plans, replicas, report, roster
from sealtrace.audits.schemas import (
    AuditReport,
    AuditSettings,
    Plan,
    PlanRequest,
    Recovery,
    RecoveryRequest,
    ReplicaMap,
    ResultList,
    SettingsChange,
)
from sealtrace.auth.permissions import CanAdminister, CanReadFleet
from sealtrace.recovery import service as recovery
from sealtrace.routing.dependencies import Folder

Before = Annotated[int | None, Query(ge=0, lt=2**63)]
Limit = Annotated[int, Query(ge=1, le=10_000)]

router = APIRouter(prefix="/audits", tags=["audits"])


@router.get("")
def show_audit_report(
    folder: Folder,
    _: CanReadFleet,
    start: Annotated[datetime | None, Query(alias="from")] = None,
    end: Annotated[datetime | None, Query(alias="to")] = None,
) -> AuditReport:
    """The Global State Report: who audited whom, and how it went. By default, of 60 rounds."""
    return report.global_state(folder, _seconds(start), _seconds(end))


@router.get("/results")
def list_audit_results(
    folder: Folder,
    _: CanReadFleet,
    audited: str | None = None,
    auditor: str | None = None,
    failed: bool = False,
    before: Before = None,
    limit: Limit = 100,
) -> ResultList:
    """Single audits, each with the sealed record that it is from. Hosts are given by their logs."""
    return report.list_results(folder, audited, auditor, failed, before, limit)


@router.get("/replicas/{log}")
def list_replicas(
    folder: Folder, _: CanReadFleet, log: str, before: Before = None, limit: Limit = 100
) -> ReplicaMap:
    """Which peers have confirmed a replica of each of a host's blocks."""
    return replicas.replica_map(folder, log, before, limit)


@router.get("/plan")
def plan_audits(
    folder: Folder,
    _: CanReadFleet,
    hosts: int | None = None,
    compromised: int | None = None,
    replicas: int | None = None,
    period: float | None = None,
    challenges: int | None = None,
    timeout: float | None = None,
    target: float | None = None,
) -> Plan:
    """The chance that an attack goes unseen. What is left out comes from the real fleet."""
    request = PlanRequest(
        hosts=hosts,
        compromised=compromised,
        replicas=replicas,
        period=period,
        challenges=challenges,
        timeout=timeout,
        target=target,
    )
    return plans.plan_for_fleet(folder, request)


@router.patch("/settings")
def change_audit_settings(folder: Folder, _: CanAdminister, body: SettingsChange) -> AuditSettings:
    """Change how hosts audit each other. They learn of it at once."""
    return roster.change_settings(folder, body)


@router.post("/recover")
def recover_host(folder: Folder, _: CanAdminister, body: RecoveryRequest) -> Recovery:
    """Fetch what this server lacks of a host's logs from its peers, store it, and verify it."""
    return recovery.recover(folder, body["host"])


def _seconds(time: datetime | None) -> float | None:
    return None if time is None else time.replace(tzinfo=time.tzinfo or UTC).timestamp()
