"""What the upload route takes, and from whom."""

import random
import shutil
import socket
from pathlib import Path

import httpx
import pytest

from backend.tests.fleet.agents import (
    Agent,
    append,
    findings,
    hosts,
    lines,
    new_token,
    post,
    split_blocks,
    verdict,
)
from backend.tests.fleet.relay import relaying
from backend.tests.support import PATIENCE_SECONDS, Cli, Server
from sealtrace import _engine


def seal_without_shipping(agent: Agent, server: Server) -> list[bytes]:
    with relaying(server, lambda *_: None) as url:
        agent.once("--server", url, "--give-up-after", 0, code=2)
    return split_blocks(agent.spooled())


def status_without_a_body(server: Server, route: str, headers: str = "") -> int:
    """Announce a body and never send it: only a route that does not read it can answer."""
    url = httpx.URL(server.url)
    with socket.create_connection((url.host, url.port), PATIENCE_SECONDS) as connection:
        connection.sendall(f"POST /api/v1/{route} HTTP/1.1\r\nHost: test\r\n{headers}\r\n".encode())
        return int(connection.recv(4096).split()[1])


def test_credentials_come_before_the_body(server: Server, agent: Agent) -> None:
    for route in ("agent/enrol", "agent/blocks", "agent/blocks?lacks_from=x", "hosts/tokens"):
        for bearer in ("", "Authorization: Bearer \xff\r\n"):
            assert status_without_a_body(server, route, f"{bearer}Content-Length: 9\r\n") == 401
    too_long = (
        f"Authorization: Bearer {agent.identity['credential']}\r\nContent-Length: 16777217\r\n"
    )
    assert status_without_a_body(server, "agent/blocks", too_long) == 413


def test_an_agent_writes_only_its_own_log_and_reads_nothing(
    server: Server, agent: Agent, stranger: Agent
) -> None:
    stranger.enrol(server, "db01")
    first = seal_without_shipping(agent, server)[0]
    assert "another log" in stranger.upload(server, first).json()["detail"]
    for bearer in (server.token, new_token(server)):
        assert post(server, "agent/blocks", bearer, content=first).status_code == 401

    headers = {"Authorization": f"Bearer {agent.identity['credential']}"}
    opened = set()
    for path, methods in server.api.get("openapi.json").json()["paths"].items():
        for method in methods:
            if server.api.request(method, server.url + path, headers=headers).status_code != 401:
                opened.add(path.removeprefix("/api/v1/"))
    assert {path for path in opened if not path.startswith("auth/")} == {"health", "agent/blocks"}
    assert [host["blocks"] for host in hosts(server)] == [0, 0]


def test_junk_raises_nothing_against_the_host(cli: Cli, server: Server, agent: Agent) -> None:
    append(agent.log, lines(0, 10))
    first, second = seal_without_shipping(agent, server)
    assert agent.upload(server, first).json()["blocks"] == 1
    chance = random.Random(1)
    junk = [b"", chance.randbytes(2000), second[:-1], second + b"\0"]
    for block in (first, second):
        for position in chance.sample(range(len(block)), 60):
            flipped = bytearray(block)
            flipped[position] ^= 1 << chance.randrange(8)
            junk.append(bytes(flipped))
    for body in junk:
        assert agent.upload(server, body, params={"lacks_from": 1}).status_code == 400
    assert [(host["blocks"], host["problems"]) for host in hosts(server)] == [(1, [])]
    agent.once()
    assert agent.stored(cli) == lines(0, 10)
    assert verdict(server) == "intact"


def test_limits(cli: Cli, server: Server, agent: Agent) -> None:
    append(agent.log, b"x" * (1 << 20) + b"\n")
    # Blocks also close by time, so the long line's block has no fixed number.
    blocks = seal_without_shipping(agent, server)
    largest = max(blocks, key=lambda block: _engine.measure_blocks(block)[0][2])
    answer = agent.upload(server, largest * 64)
    assert (answer.status_code, "64 MiB" in answer.json()["detail"]) == (413, True)
    # Without a declared length, and often enough to drain the memory budget if it leaked.
    for _ in range(17):
        answer = agent.upload(server, iter([bytes(1 << 20)] * 16 + [b"x"]))
        assert (answer.status_code, "16 MiB" in answer.json()["detail"]) == (413, True)
    agent.once()
    assert agent.stored(cli) == agent.log.read_bytes()


def test_blocks_sent_early_or_twice_are_harmless(cli: Cli, server: Server, agent: Agent) -> None:
    append(agent.log, lines(0, 10))
    first, second = seal_without_shipping(agent, server)
    bodies = [second, first + first, first + second, second + first]
    assert [agent.upload(server, body).json()["blocks"] for body in bodies] == [0, 1, 2, 2]
    (agent.state / "delivery.json").write_text("")
    agent.once()
    assert agent.stored(cli) == lines(0, 10)
    assert (verdict(server), hosts(server)[0]["problems"]) == ("intact", [])


@pytest.mark.parametrize("mode", [["--once"], []])
def test_a_clone_is_refused_kept_and_told(
    cli: Cli, server: Server, agent: Agent, tmp_path: Path, mode: list[str]
) -> None:
    append(agent.log, lines(0, 10))
    agent.once()
    clone = Agent(shutil.copytree(agent.state.parent, tmp_path / "clone"))
    append(agent.log, lines(10, 20))
    agent.once()
    append(clone.log, lines(90, 99))
    assert "two different histories at block 2" in clone.refusal(
        "run", "--follow", clone.log, *mode
    )
    assert "two different histories" in clone.status()["last_error"]

    [kept] = (cli.data / "evidence").glob("*/conflicts/*")
    assert kept.read_bytes() == split_blocks(clone.spooled())[2]
    assert "two different histories at block 2" in cli.text("hosts", "list")
    agent.once()
    assert agent.stored(cli) == lines(0, 20)
    assert (verdict(server), findings(server)) == ("suspicious", ["conflict"])
    assert [problem["code"] for problem in hosts(server)[0]["problems"]] == ["conflict"]

    kept.unlink()
    assert (verdict(server), findings(server)) == ("tampered", ["missing-conflict"])
