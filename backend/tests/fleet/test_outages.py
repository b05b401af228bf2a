"""Whatever fails between the log and the store, each line arrives once."""

import json
import random
import resource
import time
from contextlib import ExitStack
from typing import Any

import pytest

from backend.tests.fleet.agents import (
    Agent,
    append,
    findings,
    lines,
    split_blocks,
    verdict,
    wait_until,
    writing,
)
from backend.tests.fleet.relay import Answer, Cable, relaying
from backend.tests.support import PATIENCE_SECONDS, Cli, Server, serving


def stop(server: Server) -> None:
    server.process.terminate()
    server.process.wait()


def restarted(cli: Cli, server: Server) -> Any:
    return serving(cli, listen=server.url.removeprefix("http://"))


def test_once_waits_for_a_server_that_is_down(cli: Cli, server: Server, agent: Agent) -> None:
    stop(server)
    append(agent.log, lines(0, 10))
    assert "Cannot reach" in agent.refusal(
        "run", "--follow", agent.log, "--once", "--give-up-after=0"
    )
    assert agent.status()["unacknowledged"] == 2
    assert "Cannot reach" in agent.status()["last_error"]

    append(agent.log, lines(10, 20))
    with agent.running("--once", "--give-up-after", PATIENCE_SECONDS) as process:
        wait_until(lambda: "Blocks wait" in agent.errors.read_text())
        with restarted(cli, server) as back:
            assert process.wait(PATIENCE_SECONDS) == 0
            assert verdict(back) == "intact"
    assert agent.stored(cli) == lines(0, 20)
    assert agent.status()["last_error"] is None


def test_an_interrupted_once_is_not_a_success(server: Server, agent: Agent) -> None:
    stop(server)
    with agent.running("--once") as process:
        process.terminate()
        assert process.wait(PATIENCE_SECONDS) == 2


def test_the_log_waits_while_the_spool_is_full(cli: Cli, server: Server, agent: Agent) -> None:
    stop(server)
    text = lines(0, 100_000)
    append(agent.log, text)
    with agent.running("--spool-mib", 0.1):
        wait_until(lambda: "spool is full" in agent.errors.read_text())
        assert agent.status()["offset"] < len(text) / 2
        with restarted(cli, server) as back:
            wait_until(lambda: agent.status()["offset"] == len(text))
            wait_until(lambda: agent.status()["unacknowledged"] == 0)
            assert verdict(back) == "intact"
    assert agent.status()["spool_bytes"] < 300_000
    assert agent.stored(cli) == text


def test_busy_answers_lost_answers_and_a_small_proxy(
    cli: Cli, server: Server, agent: Agent
) -> None:
    refusals = [(429, b""), (503, b"<html>"), None, (502, b"")]
    sizes = []

    def misbehave(body: bytes, forward: Any) -> Answer:
        if refusals:
            if refusals[0] is None:
                forward()
            return refusals.pop(0)
        sizes.append(len(split_blocks(body)))
        return (413, b"") if sizes[-1] > 1 else forward()

    append(agent.log, lines(0, 40_000))
    with relaying(server, lambda *_: (200, b"Welcome to the hotel")) as url:
        assert "did not answer as" in agent.once("--server", url, code=2).stderr
    with relaying(server, misbehave) as url:
        agent.once("--server", url)
    assert max(sizes) > 1
    assert agent.stored(cli) == lines(0, 40_000)
    assert verdict(server) == "intact"


def test_one_connection_carries_a_backlog(cli: Cli, server: Server, agent: Agent) -> None:
    append(agent.log, lines(0, 40_000))
    with Cable(server.url).plugged() as cable:
        agent.once("--server", cable.url)
    assert (cable.connections, agent.stored(cli)) == (1, lines(0, 40_000))


def test_a_disk_that_refuses_writes_is_waited_out(cli: Cli, server: Server, agent: Agent) -> None:
    with agent.running() as process:
        unlimited = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (10_000, unlimited[1]))
        append(agent.log, lines(0, 30_000))
        wait_until(lambda: "Sealing is paused" in agent.errors.read_text())
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, unlimited)
        wait_until(lambda: agent.status()["offset"] == len(lines(0, 30_000)))
    assert agent.stored(cli) == lines(0, 30_000)
    assert verdict(server) == "intact"


@pytest.mark.parametrize("seed", [1, 2])
def test_the_agent_is_killed_at_random(cli: Cli, server: Server, agent: Agent, seed: int) -> None:
    chance = random.Random(seed)
    with writing(agent.log):
        for _ in range(20):
            with agent.running() as process:
                time.sleep(chance.uniform(0, 0.3))
                process.kill()
                process.wait()
    agent.once()
    assert agent.stored(cli) == agent.log.read_bytes()
    assert findings(server) == ["recovery"] * 20


def test_the_server_is_killed_at_random(cli: Cli, server: Server, agent: Agent) -> None:
    chance = random.Random(3)
    with ExitStack() as servers:
        with agent.running(), writing(agent.log):
            for _ in range(4):
                before = json.loads(agent.head(cli))["blocks"]
                wait_until(lambda before=before: json.loads(agent.head(cli))["blocks"] > before)
                time.sleep(chance.uniform(0, 0.3))
                server.process.kill()
                server.process.wait()
                acknowledged = json.loads((agent.state / "delivery.json").read_text())
                assert json.loads(agent.head(cli))["blocks"] >= acknowledged["acknowledged"]
                server = servers.enter_context(restarted(cli, server))
        agent.once()
        assert agent.stored(cli) == agent.log.read_bytes()
        assert verdict(server) == "intact"
