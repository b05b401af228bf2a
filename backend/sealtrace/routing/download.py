"""Answers that are made while they are sent."""

from collections.abc import Generator, Mapping
from itertools import chain

from anyio import CancelScope, to_thread
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send


class Download(StreamingResponse):
    def __init__(
        self,
        pieces: Generator[bytes, None, None],
        media_type: str,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        # Once the answer has begun, a refusal can no longer be put into words.
        super().__init__(chain([next(pieces)], pieces), headers=headers, media_type=media_type)
        self._pieces = pieces

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            # A caller who hangs up must not keep what the generator holds.
            with CancelScope(shield=True):
                await to_thread.run_sync(self._pieces.close)
