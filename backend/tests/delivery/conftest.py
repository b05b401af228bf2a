"""Real receivers on loopback, shared by the tests."""

import json
import socket
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from sealtrace.folder import DataFolder
from sealtrace.network.tls import own_tls


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture(scope="session")
def tls(tmp_path_factory):
    """A server's context, and the certificate that a client must trust."""
    with DataFolder(tmp_path_factory.mktemp("tls")) as folder:
        files = own_tls(folder)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(files.certificate, files.key)
    return context, files.leaf_pem()


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((self.path, self.headers, body))
        if self.path == "/hanging":
            self.server.release.wait()
        self.send_response(self.server.statuses.get(self.path, 204))
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


class Hooks(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Hook)
        self.requests, self.statuses, self.release = [], {}, threading.Event()

    def target(self, path, **more):
        return {"kind": "webhook", "url": f"http://127.0.0.1:{self.server_port}{path}", **more}

    def take(self, path):
        """The bodies posted to `path` since the last call."""
        taken = [json.loads(body) for to, _, body in self.requests if to == path]
        self.requests[:] = [request for request in self.requests if request[0] != path]
        return taken


@pytest.fixture
def hooks():
    with Hooks() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.release.set()
        server.shutdown()


class Mailbox:
    def __init__(self):
        self.envelopes = []

    async def handle_RCPT(self, _server, _session, envelope, address, _options):  # noqa: N802
        if address.startswith("gone@"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server, _session, envelope):  # noqa: N802
        self.envelopes.append(envelope)
        return "250 OK"


class FreePortController(Controller):
    def _trigger_server(self):
        self.port = self.server.sockets[0].getsockname()[1]
        super()._trigger_server()


@pytest.fixture
def smtp(tls):
    """Starts a mail server that secures its connections in the given way."""
    running = []

    def check(_server, _session, _envelope, _mechanism, given):
        return AuthResult(success=given.password == b"hunter2-hunter2", handled=False)

    def start(security):
        options = {
            "starttls": {"tls_context": tls[0], "require_starttls": True, "auth_required": True},
            "tls": {"ssl_context": tls[0], "auth_require_tls": False},
            "none": {},
        }[security]
        server = FreePortController(
            Mailbox(), "127.0.0.1", 0, server_hostname="mail", authenticator=check, **options
        )
        server.start()
        running.append(server)
        return server.port, server.handler.envelopes

    yield start
    for server in running:
        server.stop()


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        listening.settimeout(60)
        yield listening
