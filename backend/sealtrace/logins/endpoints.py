from typing import Annotated

from fastapi import APIRouter, Query

from sealtrace.auth.permissions import CanReadEvidence
from sealtrace.logins import service
from sealtrace.logins.schemas import LoginChoice, LoginSessionList, Transcript
from sealtrace.routing.dependencies import Folder

router = APIRouter(tags=["sessions"])

Start = Annotated[str | None, Query(alias="from", description="An ISO 8601 time.")]
End = Annotated[str | None, Query(alias="to", description="An ISO 8601 time.")]
Text = Annotated[
    str | None, Query(max_length=256, description="Part of a user, host, source or program.")
]


@router.get("/sessions")
def list_login_sessions(
    folder: Folder,
    _: CanReadEvidence,
    kind: LoginChoice = "people",
    text: Text = None,
    start: Start = None,
    end: End = None,
    offset: int = 0,
    limit: int = 100,
) -> LoginSessionList:
    """The logins on the audited hosts, newest first."""
    return service.list_sessions(folder, kind, text, start, end, offset, limit)


@router.get("/sessions/{event}")
def show_login_session(
    folder: Folder, _: CanReadEvidence, event: str, start: Start = None
) -> Transcript:
    """The session that has this event, with its tree of commands."""
    return service.show_session(folder, event, start)
