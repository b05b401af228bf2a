"""What lies between an agent and the test's server, and can be made to misbehave."""

import select
import socket
import socketserver
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Literal

import httpx

from backend.tests.support import Server

#: A status, a body and perhaps headers, or `None` to hang up.
Answer = tuple[int, bytes] | tuple[int, bytes, dict[str, str]] | None
#: Takes a request's body, and a function that passes the request on, with another body if given.
Behaviour = Callable[[bytes, Callable[..., Answer]], Answer]

PASSED_HEADERS = ("Authorization", "Content-Type", "Sealtrace-Receipt")


def honestly(_: bytes, forward: Callable[..., Answer]) -> Answer:
    return forward()


@contextmanager
def _listening(relay: socketserver.TCPServer) -> Iterator[int]:
    with relay:
        threading.Thread(target=relay.serve_forever, args=[0.05]).start()
        try:
            yield relay.server_address[1]
        finally:
            relay.shutdown()


@contextmanager
def relaying(
    server: Server,
    behaviour: Behaviour = honestly,
    polls: Behaviour = honestly,
    tls: ssl.SSLContext | None = None,
) -> Iterator[str]:
    """An HTTP proxy's address. `behaviour` answers enrolments and uploads."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.answer(honestly)

        def do_POST(self) -> None:
            self.answer(polls if self.path.endswith("/poll") else behaviour)

        def answer(self, behave: Behaviour) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))

            def forward(content: bytes = body) -> Answer:
                sent = {name: self.headers[name] for name in PASSED_HEADERS if name in self.headers}
                url = server.url + self.path
                with suppress(httpx.TransportError):
                    answer = server.api.request(self.command, url, content=content, headers=sent)
                    return answer.status_code, answer.content
                return None

            if answer := behave(body, forward):
                status, content, headers = (*answer, {})[:3]
                # The agent may be gone by the time that a held poll ends.
                with suppress(ConnectionError):
                    self.send_response(status)
                    for name, value in {"Content-Length": str(len(content)), **headers}.items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(content)

        def log_message(self, *_: object) -> None:
            pass

    relay = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    if tls:
        relay.socket = tls.wrap_socket(relay.socket, server_side=True)
    with _listening(relay) as port:
        yield f"{'https' if tls else 'http'}://127.0.0.1:{port}"


class Cable:
    """Carries TCP to a server on this machine, so TLS passes through it.

    A `cut` one closes connections. A `black-hole` swallows bytes and says nothing, and a
    connection that it has touched stays dead, as when a firewall has forgotten it.
    """

    def __init__(self, server_url: str) -> None:
        self.condition: Literal["whole", "cut", "black-hole"] = "whole"
        self.connections = 0
        self.url = ""
        self._server = httpx.URL(server_url)

    @contextmanager
    def plugged(self) -> Iterator["Cable"]:
        relay = socketserver.ThreadingTCPServer(("127.0.0.1", 0), self._carry)
        relay.daemon_threads = True
        with _listening(relay) as port:
            self.url = f"{self._server.scheme}://127.0.0.1:{port}"
            try:
                yield self
            finally:
                self.condition = "cut"

    @contextmanager
    def broken(self, condition: Literal["cut", "black-hole"]) -> Iterator[None]:
        self.condition = condition
        try:
            yield
        finally:
            self.condition = "whole"

    def _carry(self, near: socket.socket, *_: object) -> None:
        self.connections += 1
        with suppress(OSError), socket.create_connection(("127.0.0.1", self._server.port)) as far:
            while True:
                ready = select.select([near, far], [], [], 0.1)[0]
                if self.condition != "whole":
                    break
                for end in ready:
                    if not (data := end.recv(1 << 16)):
                        return
                    (far if end is near else near).sendall(data)
            if self.condition == "black-hole":
                while near.recv(1 << 16):
                    pass
