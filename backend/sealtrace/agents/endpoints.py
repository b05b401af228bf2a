"""The routes that agents call. docs/protocol.md specifies them."""

from functools import partial
from typing import Annotated, Any, TypeVar

from anyio import to_thread
from fastapi import APIRouter, Query, Request
from pydantic import TypeAdapter, ValidationError

from sealtrace.actor import acting_as
from sealtrace.agents import enrolment, polls, uploads
from sealtrace.agents.admission import UPLOAD_BYTES, Admission
from sealtrace.agents.auth import EnrolledAgent, TokenHolder
from sealtrace.errors import BadInput, Unavailable
from sealtrace.fleet.live import Fleet, LiveHost
from sealtrace.fleet.schemas import Acknowledgement, Enrolment, EnrolmentRequest, News, PollRequest
from sealtrace.folder import DataFolder
from sealtrace.routing.dependencies import Folder

JSON_BYTES = 16 << 10
RECEIPT_HEADER = "Sealtrace-Receipt"

Parsed = TypeVar("Parsed")

router = APIRouter(prefix="/agent")

_enrolment_request = TypeAdapter(EnrolmentRequest)
_poll_request = TypeAdapter(PollRequest)


def _documented_body(
    schema: dict[str, Any], media_type: str = "application/json"
) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}


def _poll_schema() -> dict[str, Any]:
    """Its reference to a definition of its own would dangle in the OpenAPI document."""
    schema = _poll_request.json_schema()
    schema["properties"]["templates"]["anyOf"][0] = schema.pop("$defs")["TemplatesReport"]
    return schema


async def _read_json(admission: Admission, request: Request, form: TypeAdapter[Parsed]) -> Parsed:
    async with admission.bodies.read(request, JSON_BYTES) as body:
        try:
            return form.validate_json(body)
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"])) or "body"
            raise BadInput(f"The request's {place} is not valid: {fault['msg']}.") from None


@router.post("/enrol", openapi_extra=_documented_body(_enrolment_request.json_schema()))
async def enrol_agent(folder: Folder, token: TokenHolder, request: Request) -> Enrolment:
    """Register an agent's keys. The bearer token is an enrolment token. Safe to repeat."""
    admission = folder.shared(Admission)
    with admission.enrolments.taken_by(token.number):
        parsed = await _read_json(admission, request, _enrolment_request)
        enrol = partial(enrolment.enrol, folder, token, parsed)
        return await to_thread.run_sync(enrol, limiter=admission.threads)


@router.post(
    "/blocks",
    openapi_extra=_documented_body(
        {"type": "string", "format": "binary"}, "application/octet-stream"
    ),
)
async def upload_blocks(
    folder: Folder,
    host: EnrolledAgent,
    request: Request,
    lacks_from: Annotated[int | None, Query(ge=0, lt=2**63)] = None,
    bridge: Annotated[int, Query(ge=0, le=UPLOAD_BYTES)] = 0,
) -> Acknowledgement:
    """Add sealed blocks, end to end, to the log of the agent whose credential is the bearer token.

    With `lacks_from`, the agent admits that it no longer has the blocks from there up to these.
    The body's first `bridge` bytes are then the seals that hand its keys over the hole.
    """
    return await take_upload(folder, host, request, lacks_from, bridge)


async def take_upload(
    folder: DataFolder,
    host: LiveHost,
    request: Request,
    lacks_from: int | None = None,
    bridge: int = 0,
) -> Acknowledgement:
    admission, receipt = folder.shared(Admission), request.headers.get(RECEIPT_HEADER)
    upload = partial(uploads.upload, lacks_from=lacks_from, bridge=bridge, receipt=receipt)
    try:
        with acting_as(f"agent:{host.name}"), admission.uploads.taken_by(host):
            async with admission.bodies.read(request, UPLOAD_BYTES) as body:
                return await admission.in_thread(host, partial(upload, folder, host, body))
    except Unavailable:
        uploads.excuse(folder, host)
        raise


@router.post("/poll", openapi_extra=_documented_body(_poll_schema()))
async def poll_for_news(folder: Folder, host: EnrolledAgent, request: Request) -> News:
    """Report the agent's state, and wait up to 10 s for a challenge, a result or a checkpoint."""
    admission = folder.shared(Admission)
    admission.poll_pace.check(host, folder.shared(Fleet).clock.steady())
    with acting_as(f"agent:{host.name}"), admission.polls.taken_by(host):
        parsed = await _read_json(admission, request, _poll_request)
        return await polls.poll(folder, host, parsed, request.headers.get(RECEIPT_HEADER))
