from collections.abc import Generator
from itertools import chain

from anyio import CancelScope, to_thread
from fastapi import APIRouter
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from sealtrace.api.dependencies import Folder
from sealtrace.auth.permissions import CanAdminister
from sealtrace.backup import service

router = APIRouter(tags=["backup"])

_TAR = "application/x-tar"


class _Download(StreamingResponse):
    def __init__(self, pieces: Generator[bytes, None, None]) -> None:
        # Once the answer has begun, a refusal can no longer be put into words.
        super().__init__(chain([next(pieces)], pieces), media_type=_TAR)
        self._pieces = pieces

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            # A caller who hangs up must not keep pruning frozen.
            with CancelScope(shield=True):
                await to_thread.run_sync(self._pieces.close)


@router.post(
    "/backup",
    response_class=StreamingResponse,
    responses={200: {"content": {_TAR: {"schema": {"type": "string", "format": "binary"}}}}},
)
def create_backup(folder: Folder, _: CanAdminister) -> StreamingResponse:
    """A backup of the data folder, with its private keys. On a failure, the answer is cut short."""
    return _Download(service.stream(folder))
