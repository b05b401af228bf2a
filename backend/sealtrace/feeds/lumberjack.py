"""One Beat's connection: windows in, acknowledgements out. The engine reads the frames."""

import asyncio
import struct
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Self, TypeVar

from sealtrace import _engine
from sealtrace.errors import BadInput, TooLarge, Unavailable
from sealtrace.feeds import intake
from sealtrace.feeds.repository import Credential
from sealtrace.folder import DataFolder
from sealtrace.network.bodies import FREE_BYTES, LONGEST_SECONDS, STALL_SECONDS

_READ_BYTES = 256 << 10
_STILL_WORKING = 0

Result = TypeVar("Result")


@dataclass(frozen=True)
class Limits:
    #: With TLS, each connection takes 256 KiB.
    connections: int = 2000
    strangers: int = 500
    handshake_seconds: float = 20
    idle_seconds: float = 900
    #: Within a window: between two reads, and for all of it.
    stall_seconds: float = STALL_SECONDS
    window_seconds: float = LONGEST_SECONDS
    #: A Beat waits 30 s for an answer.
    keep_alive_seconds: float = 3
    #: What unfinished windows may hold between them, beyond `FREE_BYTES` each. One feed gets half.
    held_bytes: int = 256 << 20


class Workshop:
    """What all connections share. Only the event loop's thread uses its counts."""

    def __init__(self, folder: DataFolder, server_id: str, limits: Limits) -> None:
        self.folder, self.server_id, self.limits = folder, server_id, limits
        self.connections = 0
        #: By feed.
        self.held: Counter[str] = Counter()
        #: Few, as a window is charged only once it is decompressed.
        self.readers = ThreadPoolExecutor(2, "beats-reading")
        #: Many, as those that wait together share one sync.
        self.writers = ThreadPoolExecutor(64, "beats-writing")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.readers.shutdown(cancel_futures=True)
        self.writers.shutdown(cancel_futures=True)


class Conversation:
    def __init__(
        self,
        workshop: Workshop,
        reader: asyncio.StreamReader,
        transport: asyncio.Transport,
        address: str,
    ) -> None:
        self._workshop, self._limits = workshop, workshop.limits
        self._reader, self._transport = reader, transport
        self._frames = _engine.Frames(workshop.server_id)
        self._charged = 0
        certificate = transport.get_extra_info("ssl_object").getpeercert(binary_form=True)
        self._identify = partial(
            intake.identify, workshop.folder, "certificate", certificate, address
        )

    async def hold(self) -> None:
        """Until the Beat leaves. Any error means that the connection is to be closed."""
        workshop = self._workshop
        sender = await _run(workshop.readers, self._identify)
        workshop.connections += 1
        try:
            if workshop.connections > self._limits.connections:
                raise TooLarge(
                    f"The listener takes {self._limits.connections:,} connections; "
                    "put a Logstash in between."
                )
            while await self._take_window(sender):
                pass
        except (BadInput, TooLarge) as error:
            intake.note_refusal(workshop.folder, sender, error)
        finally:
            workshop.connections -= 1
            workshop.held[sender.feed] -= self._charged

    async def _take_window(self, sender: Credential) -> bool:
        if not (window := await self._read_window(sender)):
            return False
        batch, sequence = window
        storing = _run(self._workshop.writers, partial(self._store, batch))
        try:
            while not (await asyncio.wait([storing], timeout=self._limits.keep_alive_seconds))[0]:
                self._acknowledge(_STILL_WORKING)
        except ConnectionError:
            # The Beat has left, but its window takes memory until it is stored.
            await storing
            raise
        finally:
            storing.cancel()
        storing.result()
        self._acknowledge(sequence)
        self._charge(sender, self._frames.held_bytes)
        return True

    def _store(self, batch: _engine.FeedBatch) -> None:
        # Asked anew, as a connection can outlast its certificate's revocation.
        intake.take(self._workshop.folder, self._identify(), batch)

    async def _read_window(self, sender: Credential) -> tuple[_engine.FeedBatch, int] | None:
        data = b""
        if self._frames.is_idle:
            async with asyncio.timeout(self._limits.idle_seconds):
                if not (data := await self._reader.read(_READ_BYTES)):
                    return None
        async with asyncio.timeout(self._limits.window_seconds):
            while True:
                window = await _run(self._workshop.readers, partial(self._frames.read, data))
                self._charge(
                    sender, self._frames.held_bytes + (window[0].held_bytes if window else 0)
                )
                if window:
                    return window
                async with asyncio.timeout(self._limits.stall_seconds):
                    if not (data := await self._reader.read(_READ_BYTES)):
                        return None

    def _charge(self, sender: Credential, held_bytes: int) -> None:
        held, cost = self._workshop.held, max(held_bytes - FREE_BYTES, 0)
        growth, self._charged = cost - self._charged, cost
        held[sender.feed] += growth
        if growth > 0 and max(held.total(), 2 * held[sender.feed]) > self._limits.held_bytes:
            raise Unavailable("The listener is busy with other windows; try again shortly.")

    def _acknowledge(self, sequence: int) -> None:
        if self._transport.is_closing() or self._transport.get_write_buffer_size() > FREE_BYTES:
            raise ConnectionError("the Beat reads no acknowledgements")
        self._transport.write(struct.pack(">2sI", b"2A", sequence))


def _run(threads: ThreadPoolExecutor, work: Callable[[], Result]) -> asyncio.Future[Result]:
    return asyncio.get_running_loop().run_in_executor(threads, work)
