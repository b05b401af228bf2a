from fastapi import APIRouter

from sealtrace.auth.permissions import CanAdminister
from sealtrace.doctor import service
from sealtrace.doctor.schemas import Diagnosis
from sealtrace.routing.dependencies import Folder

router = APIRouter(tags=["doctor"])


@router.get("/doctor")
def diagnose_server(folder: Folder, _: CanAdminister) -> Diagnosis:
    """Quick checks of the server, each with what to do. The status is 200 whatever they find."""
    return service.diagnose(folder)
