"""Reads agents' requests in bounded memory and time."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import Request

from sealtrace.errors import SealtraceError, TooLarge, Unavailable

# A host that loses power in mid-request never closes its connection.
STALL_SECONDS = 30
LONGEST_SECONDS = 600
#: Of each body, this much is outside the budget, so that backlogs cannot crowd out live blocks.
FREE_BYTES = 128 << 10


class Stalled(SealtraceError):
    status = 408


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
        size, charged, stream = 0, 0, request.stream()
        deadline = asyncio.get_running_loop().time() + LONGEST_SECONDS
        try:
            while chunk := await _next_chunk(stream, deadline):
                size += len(chunk)
                if size > limit:
                    raise _too_large(limit)
                cost = max(size - FREE_BYTES, 0) - charged
                if cost > self.left:
                    busy = "The server is busy with other uploads; try again shortly."
                    raise Unavailable(busy, retry_after=2)
                self.left -= cost
                charged += cost
                chunks.append(chunk)
            body = b"".join(chunks)
            chunks.clear()
            yield body
        finally:
            self.left += charged


async def _next_chunk(stream: AsyncIterator[bytes], deadline: float) -> bytes:
    stalled_at = asyncio.get_running_loop().time() + STALL_SECONDS
    try:
        async with asyncio.timeout_at(min(stalled_at, deadline)):
            return await anext(stream, b"")
    except TimeoutError:
        raise Stalled("The request's body came too slowly; send it again.") from None


def _too_large(limit: int) -> TooLarge:
    size = f"{limit >> 20} MiB" if limit >= 1 << 20 else f"{limit >> 10} KiB"
    return TooLarge(f"This route takes at most {size}; send less.")
