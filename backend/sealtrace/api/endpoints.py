"""Routes about the server itself."""

from typing import Literal

from fastapi import APIRouter
from typing_extensions import TypedDict

from sealtrace.auth.permissions import CanReadEvidence
from sealtrace.progress import TaskState
from sealtrace.routing.dependencies import Folder

router = APIRouter(tags=["server"])


class Health(TypedDict):
    status: Literal["ok"]


class ProgressReport(TypedDict):
    tasks: list[TaskState]


@router.get("/health")
async def get_health() -> Health:
    """Answers while the server is up."""
    return {"status": "ok"}


@router.get("/progress")
async def get_progress(folder: Folder, _: CanReadEvidence) -> ProgressReport:
    """The long work under way, such as an import."""
    return {"tasks": folder.progress.snapshot()}
