"""Reads agents' requests in bounded memory."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import Request

from sealtrace.errors import TooLarge, Unavailable

# A host that loses power in mid-request never closes its connection.
STALL_SECONDS = 60


class BodyBudget:
    """The bytes that requests may hold between them. Only the event loop's thread uses it."""

    def __init__(self, total: int) -> None:
        self.left = total

    @asynccontextmanager
    async def read(self, request: Request, limit: int) -> AsyncIterator[bytes]:
        """The request's body, which counts against the budget until the `with` block ends."""
        declared = request.headers.get("content-length", "")
        if declared.isdecimal() and int(declared) > limit:
            raise _too_large(limit)
        chunks: list[bytes] = []
        held, stream = 0, request.stream()
        try:
            while chunk := await _next_chunk(stream):
                if held + len(chunk) > limit:
                    raise _too_large(limit)
                if len(chunk) > self.left:
                    raise Unavailable("The server is busy with other uploads; try again shortly.")
                self.left -= len(chunk)
                held += len(chunk)
                chunks.append(chunk)
            body = b"".join(chunks)
            chunks.clear()
            yield body
        finally:
            self.left += held


async def _next_chunk(stream: AsyncIterator[bytes]) -> bytes:
    try:
        async with asyncio.timeout(STALL_SECONDS):
            return await anext(stream, b"")
    except TimeoutError:
        raise Unavailable(f"The request stalled for {STALL_SECONDS} s; send it again.") from None


def _too_large(limit: int) -> TooLarge:
    size = f"{limit >> 20} MiB" if limit >= 1 << 20 else f"{limit >> 10} KiB"
    return TooLarge(f"This route takes at most {size}; send less.")
