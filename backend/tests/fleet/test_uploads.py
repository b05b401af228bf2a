"""What the agents' routes take, from whom, and how much at once."""

import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import httpx
import pytest
import sqlalchemy as sa

from backend.tests.fleet.agents import Agent, lines, wait_until
from backend.tests.fleet.simulated import Host, Site
from backend.tests.support import PATIENCE_SECONDS, Server
from sealtrace.agents.admission import Admission
from sealtrace.auth.service import cli_token
from sealtrace.network.bodies import FREE_BYTES


@contextmanager
def without_a_body(server: Server, route: str, bearer: str, size: int) -> Iterator[socket.socket]:
    """Announce a body and never send it: only a route that does not read it can answer."""
    url = httpx.URL(server.url)
    headers = f"Host: test\r\nAuthorization: Bearer {bearer}\r\nContent-Length: {size}\r\n"
    with socket.create_connection((url.host, url.port), PATIENCE_SECONDS) as connection:
        connection.sendall(f"POST /api/v1/{route} HTTP/1.1\r\n{headers}\r\n".encode())
        yield connection


def status_of(server: Server, route: str, bearer: str, size: int = 9) -> int:
    with without_a_body(server, route, bearer, size) as connection:
        return int(connection.recv(4096).split()[1])


def test_credentials_and_sizes_come_before_the_body(shared_server: Server, stranger: Agent) -> None:
    for route in ("enrol", "blocks", "blocks?lacks_from=x", "poll"):
        for bearer in ("", "\xff", "0" * 64):
            assert status_of(shared_server, f"agent/{route}", bearer) == 401
    stranger.enrol(shared_server, "sizes")
    credential = stranger.identity["credential"]
    assert status_of(shared_server, "agent/blocks", credential, (16 << 20) + 1) == 413
    assert status_of(shared_server, "agent/poll", credential, (16 << 10) + 1) == 413


def test_a_host_that_holds_its_uploads_open_holds_up_only_itself(
    shared_server: Server, stranger: Agent
) -> None:
    greedy = Agent(stranger.state.parent.with_name("greedy"))
    greedy.enrol(shared_server, "greedy")
    stranger.enrol(shared_server, "modest")
    with ExitStack() as held:
        for _ in range(40):
            credential = greedy.identity["credential"]
            held.enter_context(without_a_body(shared_server, "agent/blocks", credential, 16 << 20))
        wait_until(lambda: greedy.upload(shared_server, b"junk").status_code == 429)
        assert greedy.upload(shared_server, b"junk").headers["Retry-After"] == "1"
        stranger.once()
    greedy.once()


def test_a_busy_server_says_503_to_backlogs_and_still_takes_live_blocks(
    site: Site, host: Host, monkeypatch: pytest.MonkeyPatch
) -> None:
    admission = site.folder.shared(Admission)
    with monkeypatch.context() as patch:
        patch.setattr(admission.bodies, "left", 0)
        assert host.upload(bytes(FREE_BYTES + 1)).status_code == 503
        host.send(lines(0, 50))

        patch.setattr(admission.uploads, "left", 0)
        host.seal(lines(50, 51))
        refusal = host.ship()
        assert (refusal.status_code, refusal.headers["Retry-After"]) == (503, "1")
        site.wait(200)
    site.wait(2)
    assert host.acknowledged == len(host.spool)
    host.seen.assert_calm()


def test_limits(site: Site, host: Host) -> None:
    budget = site.folder.shared(Admission).bodies.left
    largest = host.seal(bytes(1 << 20))
    for body, limit in ((largest * 64, "64 MiB"), (iter([bytes(16 << 20), b"x"]), "16 MiB")):
        answer = host.upload(body)
        assert (answer.status_code, limit in answer.json()["detail"]) == (413, True)
    oversized = largest[:128] + ((4 << 20) + 1).to_bytes(4) + largest[132:]
    assert host.upload(oversized).status_code in (400, 413)
    assert host.upload(largest, bridge=len(largest)).status_code == 400
    assert host.upload(largest, lacks_from=-1).status_code == 422
    assert site.folder.shared(Admission).bodies.left == budget
    assert host.ship().json()["blocks"] == 2
    host.seen.assert_calm()


def test_an_agent_writes_only_its_own_log_and_reads_nothing(site: Site, host: Host) -> None:
    block = host.seal(lines(0, 1))
    other = site.add_host()
    assert "another log" in other.upload(block).json()["detail"]
    for bearer in (cli_token(site.folder), site.token()):
        assert site.post("agent/blocks", bearer, content=block).status_code == 401
    assert [it.seen.host()["blocks"] for it in (host, other)] == [1, 1]

    headers = {"Authorization": f"Bearer {host.credential}"}
    opened = {
        path.removeprefix("/api/v1/")
        for path, methods in site.api.get("openapi.json").json()["paths"].items()
        for method in methods
        if not path.startswith("/api/v1/auth/")
        and site.api.request(method, f"http://testserver{path}", headers=headers).status_code != 401
    }
    assert opened == {"health", "checkpoint", "agent/blocks", "agent/poll"}


def test_an_ordinary_block_costs_one_transaction_and_a_stranger_none(
    site: Site, host: Host
) -> None:
    statements = []

    def note(_connection: object, _cursor: object, statement: str, *_: object) -> None:
        statements.append(statement)

    sa.event.listen(sa.Engine, "before_cursor_execute", note)
    try:
        for route in ("agent/enrol", "agent/blocks", "agent/poll"):
            assert site.post(route, "a stranger", content=b"junk").status_code == 401
        assert statements == []
        host.send(lines(0, 50))
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", note)
    assert statements.count("BEGIN IMMEDIATE") == 1
