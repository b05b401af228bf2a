from fastapi import APIRouter

from sealtrace.auth.permissions import CanAdminister, CanReadFleet
from sealtrace.evidence.schemas import Verification
from sealtrace.routing.dependencies import Folder
from sealtrace.scrub import service
from sealtrace.scrub.schemas import ScrubStatus

router = APIRouter(tags=["evidence"])


@router.post("/scrub")
def scrub(folder: Folder, _: CanAdminister) -> Verification:
    """Verify the evidence, and check the index against it. The status is 200 whatever is found."""
    return service.scrub(folder)


@router.get("/scrub")
def get_scrub_status(folder: Folder, _: CanReadFleet) -> ScrubStatus:
    """When the last scrub ended, and with what verdict."""
    return service.status(folder)
