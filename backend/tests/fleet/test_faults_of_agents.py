"""The verdict and the alerts for each fault that turns on what the real agent does."""

import shutil
from pathlib import Path

import pytest

from backend.tests.fleet.agents import Agent, append, lines, split_blocks, wait_until
from backend.tests.fleet.relay import relaying
from backend.tests.fleet.simulated import Observer
from backend.tests.support import PATIENCE_SECONDS, Cli, Server


@pytest.fixture
def agent(tmp_path: Path, shared_server: Server) -> Agent:
    agent = Agent(tmp_path / "host")
    agent.enrol(shared_server, tmp_path.name)
    return agent


@pytest.fixture
def seen(agent: Agent, shared_server: Server) -> Observer:
    return Observer(shared_server.api, agent.identity["log"])


@pytest.fixture(scope="module", autouse=True)
def patient_challenges(shared_server: Server) -> None:
    """A busy machine must not fail a challenge."""
    shared_server.api.patch("settings", json={"challenge_timeout_seconds": 60}).raise_for_status()


def seal_without_shipping(agent: Agent, server: Server) -> None:
    with relaying(server, lambda *_: None) as url:
        agent.once("--server", url, "--give-up-after", 0, code=2)


def test_no_alert_for_a_clean_restart(agent: Agent, seen: Observer) -> None:
    for start in (0, 10):
        with agent.running():
            append(agent.log, lines(start, start + 10))
            assert seen.challenge(PATIENCE_SECONDS)["status"] == "passed"
        wait_until(lambda: seen.host()["status"] == "stopped")
    seen.assert_calm()
    assert seen.spans("missing") == []


def test_no_alert_for_log_rotation(shared_cli: Cli, agent: Agent, seen: Observer) -> None:
    with agent.running():
        for start in (0, 10):
            append(agent.log, lines(start, start + 10))
            wait_until(lambda start=start: agent.stored(shared_cli) == lines(0, start + 10))
            if start:
                agent.log.with_suffix(".log.1").rename(agent.log.with_suffix(".log.2"))
            agent.log.rename(agent.log.with_suffix(".log.1"))
            agent.log.touch()
    seen.assert_calm()


def test_no_alert_for_an_exec_storm(shared_cli: Cli, agent: Agent, seen: Observer) -> None:
    execve = b'type=EXECVE msg=audit(1740000000.000:%d): argc=1 a0="true"\n'
    with agent.running():
        for burst in range(3):
            append(agent.log, b"".join(execve % (burst * 5000 + n) for n in range(5000)))
            assert seen.challenge(PATIENCE_SECONDS)["status"] == "passed"
    agent.once()
    assert agent.stored(shared_cli) == agent.log.read_bytes()
    seen.assert_calm()


@pytest.mark.parametrize("line", [b"\xff\xfe\0\x1b[2J", b"x" * (3 << 20)], ids=["utf-8", "size"])
def test_no_alert_for_invalid_utf8_or_an_oversized_line(
    shared_cli: Cli, agent: Agent, seen: Observer, line: bytes
) -> None:
    append(agent.log, line + b"\n" + lines(0, 1))
    agent.once()
    assert agent.stored(shared_cli) == agent.log.read_bytes()
    seen.assert_calm()


def test_no_alert_for_a_partition_that_the_spool_outlasts(
    shared_cli: Cli, shared_server: Server, agent: Agent, seen: Observer
) -> None:
    append(agent.log, lines(0, 10))
    seal_without_shipping(agent, shared_server)
    agent.once()
    assert agent.stored(shared_cli) == lines(0, 10)
    seen.assert_calm()


def test_gaps_for_kill_9_which_recovery_never_clears(
    shared_cli: Cli, agent: Agent, seen: Observer
) -> None:
    append(agent.log, lines(0, 10))
    with agent.running() as process:
        process.kill()
        process.wait()
    assert "did not stop cleanly" in agent.once().stderr
    agent.once()
    assert agent.stored(shared_cli) == lines(0, 10)
    assert seen.verdict() == ("gaps", ["recovery"], ["recovery"])
    assert seen.spans("missing")[0]["alerts"]


@pytest.mark.parametrize("fault", ["clone", "rollback"])
def test_suspicious_for_a_snapshot_and_both_branches_are_kept(
    shared_cli: Cli, agent: Agent, seen: Observer, tmp_path: Path, fault: str
) -> None:
    append(agent.log, lines(0, 10))
    agent.once()
    fork = seen.host()["blocks"]
    twin = Agent(shutil.copytree(agent.state.parent, tmp_path / "snapshot"))
    append(agent.log, lines(10, 20))
    agent.once()
    if fault == "rollback":
        shutil.rmtree(agent.state)
        shutil.copytree(twin.state, agent.state)
        twin = agent
    refusal = twin.once(code=2).stderr
    assert f"two different histories at block {fork}" in refusal

    assert seen.verdict() == ("suspicious", ["conflict"], ["conflict"])
    [kept] = (shared_cli.data / "evidence" / seen.log / "conflicts").iterdir()
    assert kept.read_bytes() == split_blocks(twin.spooled())[fork]
    assert agent.stored(shared_cli) == lines(0, 20)


def test_suspicious_for_unshipped_blocks_deleted(
    shared_cli: Cli, shared_server: Server, agent: Agent, seen: Observer
) -> None:
    append(agent.log, lines(0, 10))
    agent.once()
    append(agent.log, lines(10, 20))
    seal_without_shipping(agent, shared_server)
    for segment in (agent.state / "spool").iterdir():
        segment.unlink()
    agent.once()
    verdict, found, alerts = seen.verdict()
    assert (verdict, "lost-blocks" in found, found) == ("suspicious", True, alerts)
    assert agent.stored(shared_cli).startswith(lines(0, 10))


def test_the_challenge_command_tells_a_live_agent_from_a_killed_one(
    shared_cli: Cli, shared_server: Server, agent: Agent, seen: Observer
) -> None:
    name = seen.host()["name"]
    with agent.running() as process:
        assert "passed with block" in shared_cli.text("hosts", "challenge", name)
        process.kill()
        process.wait()
    shared_server.api.patch("settings", json={"challenge_timeout_seconds": 1})
    try:
        [failed] = shared_cli.json("hosts", "challenge", seen.log[:8], code=1)["challenges"]
    finally:
        shared_server.api.patch("settings", json={"challenge_timeout_seconds": 60})
    assert failed["reason"] == "The host did not answer within 1 s."
    assert seen.verdict() == ("suspicious", ["unanswered-challenge"], ["unanswered-challenge"])
