"""The API key goes only to a server whose certificate is trusted. The server is played here."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from sealtrace.elastic import placement
from sealtrace.elastic.client import Cluster
from sealtrace.elastic.failures import ClusterDown
from sealtrace.folder import DataFolder
from sealtrace.network.tls import own_tls

VARIABLE, KEY = "SEALTRACE_ELASTICSEARCH", "aHVudGVyMg=="


class Answering(BaseHTTPRequestHandler):
    """With the status that the path names."""

    def do_GET(self):
        self.server.credentials.append(self.headers["Authorization"])
        self.send_response(int(self.path[1:4]))
        self.send_header("Content-Type", "application/json")
        if not self.path.endswith("other"):
            self.send_header("X-Elastic-Product", "Elasticsearch")
        self.end_headers()
        self.wfile.write(b"{}")

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with DataFolder(tmp_path / "data") as folder, HTTPServer(("127.0.0.1", 0), Answering) as played:
        played.tls, played.credentials = own_tls(folder), []
        played.socket = played.tls.context().wrap_socket(played.socket, server_side=True)
        threading.Thread(target=played.serve_forever, args=[0.01]).start()
        (tmp_path / "key").write_text(f"{KEY}\n")
        monkeypatch.setenv(VARIABLE, f"https://127.0.0.1:{played.server_port}")
        monkeypatch.setenv(f"{VARIABLE}_API_KEY_FILE", str(tmp_path / "key"))
        yield played
        played.shutdown()


def ask(path="200"):
    return Cluster(placement.from_environment()).call("GET", path)


def test_a_certificate_is_trusted_by_its_authority_or_its_fingerprint_only(server, monkeypatch):
    for wrong in ("", "00" * 32):
        monkeypatch.setenv(f"{VARIABLE}_FINGERPRINT", wrong)
        with pytest.raises(ClusterDown, match="unknown certificate"):
            ask()
    assert server.credentials == []
    monkeypatch.setenv(f"{VARIABLE}_FINGERPRINT", server.tls.fingerprint())
    assert ask() == {}
    monkeypatch.delenv(f"{VARIABLE}_FINGERPRINT")
    monkeypatch.setenv(f"{VARIABLE}_CA", str(server.tls.certificate))
    assert (ask(), server.credentials) == ({}, [f"ApiKey {KEY}"] * 2)


@pytest.mark.parametrize(
    ("path", "told"),
    [("401", "refused the credentials"), ("503", "cannot do that now"), ("200other", "is not Ela")],
)
def test_a_refusal_is_explained(server, monkeypatch, path, told):
    monkeypatch.setenv(f"{VARIABLE}_CA", str(server.tls.certificate))
    with pytest.raises(ClusterDown, match=told) as caught:
        ask(path)
    assert KEY not in caught.value.message
