from typing import Annotated

from fastapi import APIRouter, Query

from sealtrace.alerts.advisories import MAX_LISTED
from sealtrace.auth.permissions import CanAdminister, CanInvestigate, CanReadEvidence
from sealtrace.monitors import alerts, mutes, service
from sealtrace.monitors.schemas import (
    DEFAULT_MONITORS,
    MonitorAcknowledgement,
    MonitorAlertList,
    MonitorFilter,
    MonitorList,
    MuteList,
    NewMute,
)
from sealtrace.routing.dependencies import Folder

router = APIRouter(tags=["monitors"])


@router.get("/monitors")
def list_monitors(
    folder: Folder,
    _: CanReadEvidence,
    state: MonitorFilter = "current",
    host: str | None = None,
    log: str | None = None,
    owner: Annotated[str | None, Query(description="A uid, or a user's name.")] = None,
    text: Annotated[
        str | None, Query(max_length=1000, description="A part of a host, a name or a rule.")
    ] = None,
    offset: int = 0,
    limit: int = DEFAULT_MONITORS,
) -> MonitorList:
    """Each host's monitors, sealed or not, with their owners and counts."""
    wanted = service.Wanted(state, host, log, owner, text, offset, limit)
    return service.list_monitors(folder, wanted)


@router.get("/monitors/alerts")
def list_monitor_alerts(
    folder: Folder,
    _: CanReadEvidence,
    acknowledged: bool = False,
    log: str | None = None,
    limit: int = MAX_LISTED,
) -> MonitorAlertList:
    """Open alerts on monitors' hits; with `acknowledged`, the others too."""
    service.catch_up(folder)
    return alerts.list_alerts(folder, acknowledged, log, limit)


@router.post("/monitors/alerts/acknowledge")
def acknowledge_monitor_alerts(
    folder: Folder, _: CanInvestigate, body: MonitorAcknowledgement
) -> MonitorAlertList:
    """Acknowledge open alerts on monitors' hits for one reason: all of them, or none."""
    return alerts.acknowledge(folder, body["alerts"], body["reason"])


@router.get("/monitors/mutes")
def list_mutes(folder: Folder, _: CanReadEvidence) -> MuteList:
    """The users whose monitors raise no alerts."""
    return mutes.list_mutes(folder)


@router.post("/monitors/mutes")
def add_mute(folder: Folder, _: CanAdminister, body: NewMute) -> MuteList:
    """Stop a user's monitors from raising alerts. Their hits are still sealed."""
    return mutes.add(folder, body)


@router.delete("/monitors/mutes/{number}")
def remove_mute(folder: Folder, _: CanAdminister, number: int) -> MuteList:
    """Let those monitors raise alerts again, from their next hit on."""
    return mutes.remove(folder, number)
