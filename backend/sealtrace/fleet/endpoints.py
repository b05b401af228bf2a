from datetime import UTC, datetime
from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Query, Request

from sealtrace.agents import endpoints as agent_endpoints
from sealtrace.agents import polls
from sealtrace.auth.permissions import CanAdminister, CanReadFleet
from sealtrace.fleet import challenges, hosts, revocation, timelines, tokens
from sealtrace.fleet.schemas import (
    Challenge,
    ChallengeList,
    EnrolmentToken,
    HostDetail,
    HostList,
    RevocationRequest,
    Timelines,
    TokenList,
    TokenRequest,
    TokenSummary,
)
from sealtrace.routing.dependencies import Folder

RESULT_SECONDS = 50

Wait = Annotated[
    float, Query(ge=0, le=600, description="Seconds to wait for a result before saying `pending`.")
]

router = APIRouter(tags=["fleet"])
router.include_router(agent_endpoints.router)


@router.get("/hosts")
def list_hosts(folder: Folder, _: CanReadFleet) -> HostList:
    """The fleet at a glance."""
    return hosts.list_hosts(folder)


@router.post("/hosts/tokens")
def create_enrolment_token(
    folder: Folder, _: CanAdminister, request: Request, body: TokenRequest | None = None
) -> EnrolmentToken:
    """Make a token that enrols agents, and the command that adds a host with it."""
    own_url = str(request.base_url).rstrip("/")
    return tokens.create_token(folder, body or {}, own_url, request.app.state.uses_own_tls)


@router.get("/hosts/tokens")
def list_enrolment_tokens(folder: Folder, _: CanReadFleet) -> TokenList:
    """The enrolment tokens, without their secrets."""
    return tokens.list_tokens(folder)


@router.post("/hosts/tokens/{token_id}/revoke")
def revoke_enrolment_token(folder: Folder, _: CanAdminister, token_id: int) -> TokenSummary:
    """Let a token enrol no more agents. Those that it has enrolled are not affected."""
    return tokens.revoke_token(folder, token_id)


@router.get("/hosts/timelines")
def list_timelines(
    folder: Folder,
    _: CanReadFleet,
    start: Annotated[datetime | None, Query(alias="from")] = None,
    end: Annotated[datetime | None, Query(alias="to")] = None,
    log: str | None = None,
) -> Timelines:
    """What each host's log proves of a time, by the server's clock. By default, of the last day."""
    return timelines.list_timelines(folder, _seconds(start), _seconds(end), log)


@router.post("/hosts/challenges")
async def challenge_all_hosts(
    folder: Folder, _: CanAdminister, wait: Wait = RESULT_SECONDS
) -> ChallengeList:
    """Challenge each host in service that has started and not stopped, and wait for the results."""
    issued = await to_thread.run_sync(challenges.demand, folder, None)
    return {"challenges": await polls.results(folder, issued, wait)}


@router.get("/hosts/{log}")
def show_host(folder: Folder, _: CanReadFleet, log: str) -> HostDetail:
    """One host, with its audit rules and its incidents."""
    return hosts.show_host(folder, log)


@router.post("/hosts/{log}/challenges")
async def challenge_host(
    folder: Folder, _: CanAdminister, log: str, wait: Wait = RESULT_SECONDS
) -> Challenge:
    """Challenge a host, and wait for the result. A host that does not answer raises an alert."""
    issued = await to_thread.run_sync(challenges.demand, folder, log)
    return (await polls.results(folder, issued, wait))[0]


@router.get("/hosts/{log}/challenges")
def list_challenges(folder: Folder, _: CanReadFleet, log: str) -> ChallengeList:
    """A host's latest challenges, newest first."""
    return challenges.list_challenges(folder, log)


@router.post("/hosts/{log}/revoke")
def revoke_host(folder: Folder, _: CanAdminister, log: str, body: RevocationRequest) -> HostDetail:
    """Distrust a host's key from a block on, or retire the host. Neither can be undone."""
    return revocation.revoke(folder, log, body)


def _seconds(time: datetime | None) -> float | None:
    return None if time is None else time.replace(tzinfo=time.tzinfo or UTC).timestamp()
