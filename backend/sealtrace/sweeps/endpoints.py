from fastapi import APIRouter

from sealtrace.auth.permissions import CanReadEvidence
from sealtrace.routing.dependencies import Folder
from sealtrace.search.endpoints import Asked
from sealtrace.sweeps.schemas import Sweep, SweepRequest

router = APIRouter(tags=["events"])


@router.post("/sweeps")
def sweep_indicators(
    folder: Folder, _: CanReadEvidence, criteria: Asked, request: SweepRequest
) -> Sweep:
    """Which indicators of a list the matching events show, where and when."""
    from sealtrace.sweeps import service

    return service.sweep(folder, criteria, request["text"])
