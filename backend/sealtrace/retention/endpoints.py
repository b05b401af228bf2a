from fastapi import APIRouter

from sealtrace.auth.permissions import CanAdminister, CanReadFleet
from sealtrace.retention import holds, service
from sealtrace.retention.schemas import Hold, HoldList, HoldRequest, Pruned, ReleaseRequest
from sealtrace.routing.dependencies import Folder

router = APIRouter(tags=["retention"])


@router.post("/prune")
def prune_evidence(folder: Folder, _: CanAdminister, dry_run: bool = False) -> Pruned:
    """Delete for good the evidence that is older than `retention_days` and under no hold."""
    return service.prune(folder, dry_run)


@router.get("/holds")
def list_holds(folder: Folder, _: CanReadFleet, released: bool = False) -> HoldList:
    """The legal holds and the cases' holds that are in force; with `released`, the others too."""
    return holds.list_holds(folder, released)


@router.post("/holds")
def add_hold(folder: Folder, _: CanAdminister, body: HoldRequest) -> Hold:
    """Keep a host's or a log's evidence from being pruned."""
    return holds.add_hold(folder, body)


@router.post("/holds/{hold}/release")
def release_hold(folder: Folder, _: CanAdminister, hold: int, body: ReleaseRequest) -> Hold:
    """Let the next pruning delete what the hold has spared. The hold stays on record."""
    return holds.release_hold(folder, hold, body["reason"])
