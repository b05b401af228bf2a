from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from sealtrace.auth.permissions import CanAdminister
from sealtrace.backup import service
from sealtrace.routing.dependencies import Folder
from sealtrace.routing.download import Download

router = APIRouter(tags=["backup"])

_TAR = "application/x-tar"


@router.post(
    "/backup",
    response_class=StreamingResponse,
    responses={200: {"content": {_TAR: {"schema": {"type": "string", "format": "binary"}}}}},
)
def create_backup(folder: Folder, _: CanAdminister) -> StreamingResponse:
    """A backup of the data folder, with its private keys. On a failure, the answer is cut short."""
    return Download(service.stream(folder), _TAR)
