"""Keeps strangers' connections few and short, so that they cannot crowd out the agents.

A connection is a stranger's until a route that needs credentials accepts a request on it.
"""

import asyncio
import ssl
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from uvicorn._types import ASGIReceiveCallable, ASGISendCallable, ASGISendEvent, Scope
from uvicorn.protocols.http.h11_impl import H11Protocol

from sealtrace.auth.attempts import network_of
from sealtrace.auth.guard import is_public

# Agents send a heartbeat every 30 s, and keep an idle connection for 45 s.
KEEP_ALIVE_SECONDS = 75


@dataclass
class Door:
    """What one server's connections share. Only the event loop's thread uses it."""

    tls: ssl.SSLContext | None = None
    #: Enough for a whole fleet that comes back at once. With TLS, each takes 256 KiB.
    max_strangers: int = 1000
    #: For the TLS handshake and a request's headers.
    stranger_seconds: float = 20
    #: For the rest of a request that needs no credentials.
    public_request_seconds: float = 60
    #: Their networks, oldest first.
    strangers: dict["Connection", str] = field(default_factory=dict)

    def admit(self, connection: "Connection", network: str) -> None:
        self.strangers[connection] = network
        if len(self.strangers) > self.max_strangers:
            [(greediest, _)] = Counter(self.strangers.values()).most_common(1)
            next(each for each, its in self.strangers.items() if its == greediest).drop()

    def protocol(self) -> type["Connection"]:
        return type("Connection", (Connection,), {"door": self})


class Connection(H11Protocol):
    """It starts TLS itself, as asyncio shows no connection to us before its handshake is over."""

    door: Door

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._app, self.app = self.app, self._serve
        self._is_open = self._is_known = self._is_gone = False
        self._closed_requests = 0
        self._early = b""
        self._timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._socket = transport
        self._network = network_of((transport.get_extra_info("peername") or [""])[0])
        self._wait(self.door.stranger_seconds)
        if self.door.tls:
            self._handshake = self.loop.create_task(self._start_tls(self.door.tls))
        else:
            self._open(transport)

    async def _start_tls(self, context: ssl.SSLContext) -> None:
        try:
            if not self._socket.is_closing():
                secured = await self.loop.start_tls(self._socket, self, context, server_side=True)
                if secured and not self._socket.is_closing():
                    return self._open(secured)
        except OSError:
            pass
        return self.drop()

    def _open(self, transport: asyncio.Transport) -> None:
        self._is_open = True
        super().connection_made(transport)
        early, self._early = self._early, b""
        if early:
            self.data_received(early)

    def data_received(self, data: bytes) -> None:
        if self._is_open:
            super().data_received(data)
        else:
            self._early += data  # It came with the end of the handshake.

    def connection_lost(self, exc: Exception | None) -> None:
        self._is_gone = True
        self._stop_waiting()
        if self._is_open:
            super().connection_lost(exc)

    def shutdown(self) -> None:
        super().shutdown()
        if self.cycle is None or self.cycle.response_complete:
            # TLS would wait for a goodbye from the peer, which reads nothing while it is idle.
            self._socket.close()

    def drop(self) -> None:
        self._is_gone = True
        self._stop_waiting()
        self._socket.abort()

    async def _serve(
        self, scope: Scope, receive: ASGIReceiveCallable, send: ASGISendCallable
    ) -> None:
        # Without credentials such a request is refused at once, so it needs no deadline.
        is_closed = scope["type"] == "http" and not is_public(scope["path"])

        async def watch(event: ASGISendEvent) -> None:
            if event["type"] == "http.response.start":
                self._is_known |= is_closed and event["status"] < 400
                if not self._is_known:
                    self._wait(self.door.public_request_seconds)  # It may never read the answer.
            await send(event)

        if is_closed:
            self._closed_requests += 1
            self._stop_waiting()
        else:
            self._wait(self.door.public_request_seconds)
        try:
            await self._app(scope, receive, watch)
        finally:
            self._closed_requests -= is_closed
            # The next request may have begun already.
            if not self._closed_requests:
                self._wait(KEEP_ALIVE_SECONDS if self._is_known else self.door.stranger_seconds)

    def _wait(self, seconds: float) -> None:
        """Close the connection after `seconds`, however many bytes trickle in meanwhile."""
        self._stop_waiting()
        if self._is_gone:
            return
        if self._is_known:
            self._timer = self.loop.call_later(seconds, self._close_gently)
        else:
            self._timer = self.loop.call_later(seconds, self.drop)
            self.door.admit(self, self._network)

    def _close_gently(self) -> None:
        if not self.transport.is_closing():
            self.transport.close()

    def _stop_waiting(self) -> None:
        self.door.strangers.pop(self, None)
        if self._timer:
            self._timer.cancel()
