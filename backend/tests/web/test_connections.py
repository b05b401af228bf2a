import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from http.client import HTTPConnection

import pytest
import uvicorn

from backend.tests.support import PATIENCE_SECONDS
from sealtrace.api.app import create_app
from sealtrace.auth.service import cli_token
from sealtrace.console import trust
from sealtrace.folder import DataFolder
from sealtrace.network.address import listen_on
from sealtrace.network.tls import Tls, own_tls
from sealtrace.server.connections import Door
from sealtrace.server.serving import HEADER_BYTES, configure


@dataclass
class Running:
    door: Door
    tls: Tls | None
    place: tuple[str, int]
    token: str
    sockets: ExitStack
    server: uvicorn.Server

    def connect(self, *, handshake: bool = True, source: str = "127.0.0.1") -> socket.socket:
        plain = socket.create_connection(self.place, PATIENCE_SECONDS, (source, 0))
        if self.tls and handshake:
            plain = trust.only(self.tls.leaf_pem()).wrap_socket(plain)
        return self.sockets.enter_context(plain)

    def ask(self, connection: socket.socket, path: str, token: str = "none") -> int:
        http = HTTPConnection(*self.place)
        http.sock = connection
        http.request("GET", f"/api/v1/{path}", headers={"Authorization": f"Bearer {token}"})
        with http.getresponse() as answer:
            answer.read()
            return answer.status


@pytest.fixture(params=["plain", "tls"])
def running(folder: DataFolder, request: pytest.FixtureRequest) -> Iterator[Running]:
    tls = own_tls(folder) if request.param == "tls" else None
    door = Door(tls.context() if tls else None, max_strangers=3, stranger_seconds=3600)
    server = uvicorn.Server(configure(create_app(folder), door))
    with listen_on("127.0.0.1:0") as listener:
        place = listener.getsockname()
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with ExitStack() as sockets:
                yield Running(door, tls, place, cli_token(folder), sockets, server)
        finally:
            server.should_exit = True
            thread.join()


def is_closed(connection: socket.socket) -> bool:
    """Waits for it."""
    with suppress(ConnectionError):
        while connection.recv(4096):
            pass
    return True


def test_strangers_are_bounded_and_known_callers_stay(
    running: Running, caplog: pytest.LogCaptureFixture
) -> None:
    known, neighbour = running.connect(), running.connect(source="127.0.0.2")
    assert running.ask(known, "progress", running.token) == 200
    refused = running.connect()
    assert running.ask(refused, "progress") == 401
    crowd = [running.connect(handshake=False) for _ in range(4)]
    assert is_closed(refused)
    assert is_closed(crowd[0])
    assert running.ask(neighbour, "health") == 200

    long_winded = running.connect()
    with suppress(OSError):
        long_winded.sendall(b"GET / HTTP/1.1\r\nX: " + b"a" * 4 * HEADER_BYTES)
    assert is_closed(long_winded)

    slow_head, slow_body = running.connect(), running.connect()
    running.door.stranger_seconds = running.door.public_request_seconds = 0.2
    slow_head.sendall(b"GET /api/v1/health HTTP/1.1\r\nHost: a\r\n\r\nGET / HT")
    slow_body.sendall(
        b"POST /api/v1/auth/sign-in HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n{"
    )
    assert all(map(is_closed, (slow_head, slow_body, running.connect(handshake=False))))
    assert running.ask(known, "progress", running.token) == 200

    # An idle peer does not hold up a shutdown: the socket itself closes, not just TLS.
    running.server.should_exit = True
    with socket.fromfd(known.fileno(), known.family, known.type) as beneath:
        beneath.settimeout(PATIENCE_SECONDS)
        assert is_closed(beneath)
    assert "graceful shutdown exceeded" not in caplog.text
