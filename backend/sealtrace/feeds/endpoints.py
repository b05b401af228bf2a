from functools import partial
from typing import Annotated

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Depends, Query, Request

from sealtrace.agents.admission import UPLOAD_BYTES, Slots
from sealtrace.auth.guard import bearer
from sealtrace.auth.permissions import CanAdminister
from sealtrace.errors import TooLarge, Unavailable
from sealtrace.feeds import credentials, intake, service
from sealtrace.feeds.repository import Credential
from sealtrace.feeds.schemas import (
    Feed,
    FeedCertificate,
    FeedCertificateRequest,
    FeedList,
    FeedReceipt,
    FeedRevocation,
    FeedToken,
    FeedTokenRequest,
    UnparsedRecords,
)
from sealtrace.folder import DataFolder
from sealtrace.network.bodies import BodyBudget, Stalled
from sealtrace.routing.dependencies import Folder

router = APIRouter(prefix="/feeds", tags=["feeds"])

_BATCH_SCHEMA = {"type": "array", "items": {"type": "object"}}
_BATCH = {"required": True, "content": {"application/json": {"schema": _BATCH_SCHEMA}}}


class _Admission:
    """Apart from the agents', so that neither can crowd out the other."""

    def __init__(self, _: DataFolder) -> None:
        self.batches = Slots("batches", each=64, total=256)
        self.bodies = BodyBudget(8 * UPLOAD_BYTES)
        #: Each may hold a decompressed batch.
        self.threads = CapacityLimiter(4)
        self.door_threads = CapacityLimiter(4)


async def _sender(folder: Folder, request: Request) -> Credential:
    address = request.client.host if request.client else "Someone"
    identify = partial(intake.identify, folder, "token", (bearer(request) or "").encode(), address)
    return await to_thread.run_sync(identify, limiter=folder.shared(_Admission).door_threads)


#: The general guard leaves this route to us. A feed's token opens no other.
CanFeed = Annotated[Credential, Depends(_sender)]


@router.post("/events", openapi_extra={"requestBody": _BATCH})
async def take_feed_events(folder: Folder, sender: CanFeed, request: Request) -> FeedReceipt:
    """Seal a batch from Logstash's http output. The bearer token is a feed's.

    Any body within the limits is kept, gzipped or not, and it is safe to send again.
    """
    admission = folder.shared(_Admission)
    try:
        with admission.batches.taken_by(sender.feed):
            async with admission.bodies.read(request, UPLOAD_BYTES) as body:
                take = partial(intake.take_body, folder, sender, body)
                return await to_thread.run_sync(take, limiter=admission.threads)
    except Stalled as error:
        # Logstash would drop the batch on a 408.
        raise Unavailable(error.message) from None
    except TooLarge as error:
        intake.note_refusal(folder, sender, error)
        raise


@router.get("")
def list_feeds(folder: Folder, _: CanAdminister) -> FeedList:
    """The Logstash servers and groups of Beats that may send events, and how they are doing."""
    return service.list_feeds(folder)


@router.post("/tokens")
def add_feed_token(folder: Folder, _: CanAdminister, body: FeedTokenRequest) -> FeedToken:
    """A credential for `feeds/events`. It is never shown again."""
    return credentials.add_token(folder, body)


@router.post("/certificates")
def add_feed_certificate(
    folder: Folder, _: CanAdminister, body: FeedCertificateRequest
) -> FeedCertificate:
    """A client certificate for the Lumberjack listener."""
    return credentials.add_certificate(folder, body)


@router.post("/{name}/revoke")
def revoke_feed(folder: Folder, _: CanAdminister, name: str, body: FeedRevocation) -> Feed:
    """Refuse one of the feed's credentials from now on, or all. What it has sent stays."""
    return service.revoke(folder, name, body.get("credential"))


@router.get("/{name}/unparsed")
def list_unparsed_of_feed(
    folder: Folder, _: CanAdminister, name: str, limit: Annotated[int, Query(ge=1, le=1000)] = 20
) -> UnparsedRecords:
    """The newest sealed records of the feed that are no audit event."""
    return service.unparsed_records(folder, name, limit)
