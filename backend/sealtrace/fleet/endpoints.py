from typing import Any

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Request
from pydantic import TypeAdapter, ValidationError

from sealtrace.api.dependencies import Folder
from sealtrace.auth.permissions import CanAdminister, CanReadFleet
from sealtrace.errors import BadInput
from sealtrace.fleet import enrolment, hosts, uploads
from sealtrace.fleet.auth import EnrolledAgent, TokenHolder
from sealtrace.fleet.bodies import BodyBudget
from sealtrace.fleet.schemas import (
    Acknowledgement,
    Enrolment,
    EnrolmentRequest,
    EnrolmentToken,
    HostList,
    TokenRequest,
)

ENROLMENT_BYTES = 16 << 10
UPLOAD_BYTES = 16 << 20

router = APIRouter(tags=["fleet"])

_bodies = BodyBudget(16 * UPLOAD_BYTES)
# Threads of their own, so that a fleet returning from an outage does not lock out the analysts.
_upload_threads = CapacityLimiter(8)
_enrolment_request = TypeAdapter(EnrolmentRequest)


def _documented_body(media_type: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}


@router.post("/hosts/tokens")
def create_enrolment_token(
    folder: Folder, _: CanAdminister, body: TokenRequest | None = None
) -> EnrolmentToken:
    """Make a token that enrols agents."""
    return enrolment.create_token(folder, body or {})


@router.get("/hosts")
def list_hosts(folder: Folder, _: CanReadFleet) -> HostList:
    """The enrolled agents."""
    return hosts.list_hosts(folder)


@router.post(
    "/agent/enrol",
    openapi_extra=_documented_body("application/json", _enrolment_request.json_schema()),
)
async def enrol_agent(folder: Folder, token: TokenHolder, request: Request) -> Enrolment:
    """Register an agent's keys. The bearer token is an enrolment token. Safe to repeat."""
    async with _bodies.read(request, ENROLMENT_BYTES) as body:
        try:
            parsed = _enrolment_request.validate_json(body)
        except ValidationError:
            raise BadInput(
                "This is no enrolment; send JSON with name, key_record and credential_sha256."
            ) from None
    return await to_thread.run_sync(enrolment.enrol, folder, token, parsed)


@router.post(
    "/agent/blocks",
    openapi_extra=_documented_body(
        "application/octet-stream", {"type": "string", "format": "binary"}
    ),
)
async def upload_blocks(
    folder: Folder, agent: EnrolledAgent, request: Request, lacks_from: int | None = None
) -> Acknowledgement:
    """Add sealed blocks, end to end, to the log of the agent whose credential is the bearer token.

    With `lacks_from`, the agent admits that it no longer has the blocks from there up to these.
    """
    async with _bodies.read(request, UPLOAD_BYTES) as body:
        return await to_thread.run_sync(
            uploads.upload, folder, agent, body, lacks_from, limiter=_upload_threads
        )
