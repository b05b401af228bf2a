"""A stand-in for Logstash's http input, on loopback."""

import gzip
import json
import ssl
import threading
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from backend.tests.fleet.simulated import running_site
from sealtrace.folder import DataFolder
from sealtrace.network.tls import own_tls

USER, PASSWORD = "sealtrace", "correct horse"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, logstash = self.rfile.read(int(self.headers["Content-Length"])), self.server
        documents = json.loads(gzip.decompress(body))
        logstash.requests += 1
        expected = b"Basic " + b64encode(f"{USER}:{PASSWORD}".encode())
        is_known = self.headers.get("Authorization", "").encode() == expected
        status = logstash.answer(documents) if is_known else 401
        if status == 200:
            logstash.documents += documents
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


class Input(ThreadingHTTPServer):
    def __init__(self, files):
        super().__init__(("127.0.0.1", 0), Handler)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(files.certificate, files.key)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.documents, self.requests, self.answer = [], 0, lambda _: 200
        self.target = {
            "url": f"https://127.0.0.1:{self.server_port}/hidden-path",
            "username": USER,
            "password": PASSWORD,
            "ca_certificate": files.leaf_pem(),
        }

    def take(self):
        taken, self.documents = self.documents, []
        return taken


@pytest.fixture(scope="session")
def tls_files(tmp_path_factory):
    with DataFolder(tmp_path_factory.mktemp("tls")) as folder:
        return own_tls(folder)


@pytest.fixture
def logstash(tls_files, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with Input(tls_files) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def site(tmp_path):
    with running_site(tmp_path / "data") as running:
        yield running
