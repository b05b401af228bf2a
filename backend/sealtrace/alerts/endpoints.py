import time

from fastapi import APIRouter

from sealtrace.alerts import maintenance, review
from sealtrace.alerts.schemas import (
    DEFAULT_ALERTS,
    AcknowledgedAlerts,
    AcknowledgeManyRequest,
    AlertDetail,
    AlertFilter,
    AlertList,
    MaintenanceWindow,
    WindowList,
    WindowRequest,
)
from sealtrace.auth.permissions import CanAdminister, CanReadFleet
from sealtrace.evidence.schemas import Verdict
from sealtrace.routing.dependencies import Folder

router = APIRouter(tags=["alerts"])


@router.get("/alerts")
def list_alerts(
    folder: Folder,
    _: CanReadFleet,
    status: AlertFilter = "current",
    host: str | None = None,
    log: str | None = None,
    verdict: Verdict | None = None,
    limit: int = DEFAULT_ALERTS,
    offset: int = 0,
    warnings: bool = False,
) -> AlertList:
    """Tamper alerts. With `limit=0`, only the counts."""
    return review.list_alerts(
        folder,
        status,
        host=host,
        log=log,
        verdict=verdict,
        limit=limit,
        offset=offset,
        warnings=warnings,
    )


@router.post("/alerts/acknowledge")
def acknowledge_alerts(
    folder: Folder, _: CanAdminister, body: AcknowledgeManyRequest
) -> AcknowledgedAlerts:
    """Acknowledge open alerts for one reason: all of them, or none."""
    return review.acknowledge(folder, body["alerts"], body["reason"], time.time())


@router.get("/alerts/{alert}")
def show_alert(folder: Folder, _: CanReadFleet, alert: int, offset: int = 0) -> AlertDetail:
    """An alert, with its history and deliveries. `offset` skips the newest occurrences."""
    return review.show_alert(folder, alert, offset)


@router.get("/maintenance")
def list_maintenance_windows(folder: Folder, _: CanReadFleet, past: bool = False) -> WindowList:
    """Planned and active maintenance windows; with `past`, also those that are over."""
    return maintenance.list_windows(folder, time.time(), past)


@router.post("/maintenance")
def add_maintenance_window(
    folder: Folder, _: CanAdminister, body: WindowRequest
) -> MaintenanceWindow:
    """Excuse some hosts' silence and unanswered challenges for a time."""
    return maintenance.add_window(folder, body, time.time())


@router.post("/maintenance/{window}/end")
def end_maintenance_window(folder: Folder, _: CanAdminister, window: int) -> MaintenanceWindow:
    """End an active window now, or call off a planned one."""
    return maintenance.end_window(folder, window, time.time())
