"""The plugin source, with a pipe in auditd's place. No audit socket is opened."""

import shutil
import signal
import socket
import struct
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from backend.tests.fleet.agents import GAP, RULES, Agent, append, lines, wait_until
from backend.tests.fleet.relay import Cable
from backend.tests.support import PATIENCE_SECONDS, Cli, Server

PLUGIN = ("--source", "plugin")
SPOOL_FULL, STATE_ALTERED, STREAM_MISSED = 1, 5, 6


@pytest.fixture
def agent(tmp_path: Path, shared_server: Server) -> Agent:
    agent = Agent(tmp_path)
    agent.enrol(shared_server, tmp_path.name.replace("_", "-"))
    return agent


class Auditd:
    def __init__(self, agent: Agent, plugin: subprocess.Popen[bytes]) -> None:
        self.agent, self.plugin = agent, plugin

    def dispatch(self, text: bytes, logged: bool = True) -> None:
        if logged:
            append(self.agent.log, text)
        assert self.plugin.stdin
        self.plugin.stdin.write(text)
        self.plugin.stdin.flush()


@contextmanager
def auditd(agent: Agent) -> Iterator[Auditd]:
    with subprocess.Popen(agent.command("plugin"), stdin=subprocess.PIPE) as plugin:
        yield Auditd(agent, plugin)
    assert plugin.returncode == 0


def gaps(agent: Agent, cli: Cli) -> list[tuple[int, int]]:
    """The cause and count of each; -1 is unknown."""
    return [struct.unpack_from(">Hq", gap) for gap in agent.records(cli, GAP)]


def test_restarts_on_either_side_lose_and_repeat_nothing(shared_cli: Cli, agent: Agent) -> None:
    def await_serial(stop: int) -> None:
        wait_until(lambda: agent.stored(shared_cli).endswith(lines(stop - 1, stop)))

    append(agent.log, lines(1, 10))
    with auditd(agent) as first:
        with agent.running(*PLUGIN):
            first.dispatch(lines(10, 20) + b"type=EOE msg=audit(1740000000.019:19): \n", False)
            append(agent.log, lines(10, 20))
            await_serial(20)
            first.plugin.send_signal(signal.SIGHUP)
        first.dispatch(lines(20, 30))
    with agent.running(*PLUGIN), auditd(agent) as second:
        second.dispatch(lines(30, 40))
        # Only the plugin can have brought these.
        second.dispatch(lines(40, 50), logged=False)
        await_serial(50)
    assert agent.stored(shared_cli) == lines(1, 50)

    append(agent.log, lines(40, 60))
    agent.once()
    assert agent.stored(shared_cli) == lines(1, 60)
    assert agent.records(shared_cli, GAP, RULES) == []


def test_what_auditd_drops_is_counted(shared_cli: Cli, agent: Agent) -> None:
    agent.log.unlink()
    with agent.running(*PLUGIN), auditd(agent) as daemon:
        daemon.dispatch(lines(1, 10) + lines(25, 30) + lines(12, 14), logged=False)
        wait_until(lambda: gaps(agent, shared_cli))
    assert gaps(agent, shared_cli) == [(STREAM_MISSED, 13)]


def test_a_full_spool_drops_and_counts(
    shared_cli: Cli, shared_server: Server, agent: Agent
) -> None:
    agent.log.unlink()
    with (
        Cable(shared_server.url).plugged() as cable,
        cable.broken("cut"),
        agent.running(*PLUGIN, "--server", cable.url, "--spool-mib", 0.01),
        auditd(agent) as daemon,
    ):
        daemon.dispatch(lines(1, 30_001), logged=False)
        wait_until(lambda: "records are dropped" in agent.errors.read_text())
    agent.log.touch()
    with agent.running(*PLUGIN):
        wait_until(lambda: agent.status()["unacknowledged"] == 0)
    kept = agent.stored(shared_cli).count(b"\n")
    assert gaps(agent, shared_cli) == [(SPOOL_FULL, 30_000 - kept)]


def test_a_spool_deleted_under_the_agent_is_a_gap(shared_cli: Cli, agent: Agent) -> None:
    with agent.running():
        wait_until(lambda: agent.status()["unacknowledged"] == 0)
        shutil.rmtree(agent.state / "spool")
        append(agent.log, lines(1, 10))
        wait_until(lambda: agent.stored(shared_cli) and gaps(agent, shared_cli))
    assert gaps(agent, shared_cli) == [(STATE_ALTERED, -1)]
    assert agent.stored(shared_cli) == lines(1, 10)


def test_systemd_hears_of_the_start(agent: Agent, tmp_path: Path) -> None:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))
        systemd.settimeout(PATIENCE_SECONDS)
        agent.run("run", "--once", "--follow", agent.log, NOTIFY_SOCKET=systemd.getsockname())
        assert systemd.recv(100) == b"READY=1"


def test_mistakes_are_refused(agent: Agent) -> None:
    run = ("run", "--follow", agent.log)
    assert "no end" in agent.refusal(*run, *PLUGIN, "--once")
    assert "no user nobody-here" in agent.refusal(*run, "--user", "nobody-here")
    assert agent.status()["blocks"] == 0
