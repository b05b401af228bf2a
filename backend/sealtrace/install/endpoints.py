from fastapi import APIRouter
from fastapi.responses import FileResponse, PlainTextResponse

from sealtrace.agents.auth import TokenHolder, UsableToken
from sealtrace.install import service
from sealtrace.routing.dependencies import Folder

router = APIRouter(tags=["fleet"])


@router.get("/agent/install.sh", response_class=PlainTextResponse)
def get_install_script(_: TokenHolder) -> str:
    """What an enrolment token's `command` runs. A spent token will do, so that it can run again."""
    return service.script()


@router.get("/agent/download/{package}", response_class=FileResponse)
def download_agent(folder: Folder, _: UsableToken, package: str) -> FileResponse:
    """The agent's newest package, such as `amd64.deb`, for the bearer of an enrolment token."""
    path = service.find_package(folder, package)
    return FileResponse(path, media_type="application/octet-stream", filename=path.name)
