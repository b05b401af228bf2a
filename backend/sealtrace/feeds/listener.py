"""The Lumberjack listener's door: TLS, client certificates, and how many may be at it.

It has a thread and an event loop of its own, so Beats hold up neither agents nor people.
"""

import asyncio
import logging
import socket
import ssl
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from sealtrace.auth.attempts import network_of
from sealtrace.errors import SealtraceError
from sealtrace.feeds import certificates
from sealtrace.feeds.identity import server_id
from sealtrace.feeds.live import Feeds
from sealtrace.feeds.lumberjack import Conversation, Limits, Workshop
from sealtrace.folder import DataFolder
from sealtrace.network.address import url_of

_ACCEPT_AGAIN_SECONDS = 0.1

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Beats:
    """Where to listen, and the names by which Beats reach this machine."""

    socket: socket.socket
    names: Iterable[str] = ()

    @property
    def address(self) -> str:
        return url_of(self.socket, tls=False).removeprefix("http://")


@contextmanager
def listening(folder: DataFolder, beats: Beats, limits: Limits | None = None) -> Iterator[None]:
    """A window that is being stored when the block ends is finished, but not acknowledged."""
    own = ["localhost", "127.0.0.1", "::1", socket.gethostname(), beats.socket.getsockname()[0]]
    context = certificates.authority(folder).listener_context([*own, *beats.names])
    with Workshop(folder, server_id(folder), limits or Limits()) as workshop:
        loop, stopping = asyncio.new_event_loop(), asyncio.Event()
        serving = _Door(workshop, context).serve(beats.socket, stopping)
        thread = threading.Thread(target=loop.run_until_complete, args=(serving,), name="beats")
        thread.start()
        folder.shared(Feeds).beats_address = beats.address
        try:
            yield
        finally:
            folder.shared(Feeds).beats_address = None
            loop.call_soon_threadsafe(stopping.set)
            thread.join()
            loop.close()


class _Door:
    def __init__(self, workshop: Workshop, context: ssl.SSLContext) -> None:
        self._workshop, self._context, self._limits = workshop, context, workshop.limits
        self._tasks: set[asyncio.Task[None]] = set()
        #: The networks of those whose handshake is not over, oldest first.
        self._strangers: dict[asyncio.Task[None], str] = {}

    async def serve(self, listener: socket.socket, stopping: asyncio.Event) -> None:
        listener.setblocking(False)
        accepting = asyncio.create_task(self._accept(listener))
        await stopping.wait()
        for task in (accepting, *self._tasks):
            task.cancel()
        await asyncio.wait([accepting, *self._tasks])

    async def _accept(self, listener: socket.socket) -> None:
        while True:
            try:
                connection, (address, *_) = await asyncio.get_running_loop().sock_accept(listener)
            except OSError:
                await asyncio.sleep(_ACCEPT_AGAIN_SECONDS)
                continue
            task = asyncio.create_task(self._attend(connection, address))
            self._tasks.add(task)
            self._strangers[task] = network_of(address)
            task.add_done_callback(self._forget)
            # `sock_accept` does not yield while more are waiting.
            await asyncio.sleep(0)
            if len(self._strangers) > self._limits.strangers:
                [(greediest, _)] = Counter(self._strangers.values()).most_common(1)
                oldest = next(it for it, its in self._strangers.items() if its == greediest)
                del self._strangers[oldest]
                oldest.cancel()

    def _forget(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        self._strangers.pop(task, None)
        if not task.cancelled() and (error := task.exception()):
            logger.error("A Beat's connection failed", exc_info=error)

    async def _attend(self, connection: socket.socket, address: str) -> None:
        loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()
        try:
            transport, _ = await loop.connect_accepted_socket(
                lambda: asyncio.StreamReaderProtocol(reader),
                connection,
                ssl=self._context,
                ssl_handshake_timeout=self._limits.handshake_seconds,
            )
        except ssl.SSLCertVerificationError as error:
            reason = (
                f"{address} came with a certificate that is not valid ({error.verify_message})."
            )
            self._workshop.folder.shared(Feeds).note_refusal(None, reason)
            return
        except OSError:
            return
        if task := asyncio.current_task():
            self._strangers.pop(task, None)
        try:
            # A Beat connects again, and sends what was not acknowledged.
            with suppress(OSError, SealtraceError):
                await Conversation(self._workshop, reader, transport, address).hold()
        finally:
            transport.abort()
