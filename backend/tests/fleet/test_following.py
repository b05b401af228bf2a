import random
import shutil
import signal
from pathlib import Path

import pytest

from backend.tests.fleet.agents import Agent, append, findings, lines, verdict, wait_until
from backend.tests.support import PATIENCE_SECONDS, Cli, Server


def rotate(log: Path, text: bytes) -> None:
    """As auditd does."""
    for number in range(len(list(log.parent.glob(f"{log.name}.*"))), 0, -1):
        Path(f"{log}.{number}").rename(f"{log}.{number + 1}")
    log.rename(f"{log}.1")
    log.write_bytes(text)


def test_each_run_seals_only_what_is_new(cli: Cli, server: Server, agent: Agent) -> None:
    half, rest = lines(100, 101)[:40], lines(100, 101)[40:]
    append(agent.log, lines(1, 100) + half)
    assert "40 bytes" in agent.once().stderr
    agent.once()
    assert agent.stored(cli) == lines(1, 100)
    append(agent.log, rest + lines(101, 200))
    assert "100 lines" in agent.run("run", "--once").stdout
    assert agent.stored(cli) == lines(1, 200)
    assert verdict(server) == "intact"

    status = agent.status()
    assert (status["following"], status["offset"]) == (str(agent.log), len(lines(1, 200)))
    assert (status["blocks"], status["unacknowledged"], status["running"]) == (6, 0, False)
    assert "6 sealed" in agent.run("status").stdout


def test_odd_bytes_and_an_oversized_line_are_kept(cli: Cli, server: Server, agent: Agent) -> None:
    text = b"not audit \xff\x00\r\n\n" + b"x" * (5 << 20) + b"\n" + lines(1, 3)
    append(agent.log, text)
    agent.once()
    assert agent.stored(cli) == text
    assert verdict(server) == "intact"


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_live_log_written_in_pieces(cli: Cli, server: Server, agent: Agent, stop: int) -> None:
    text, chance = lines(1, 60), random.Random(1)
    cuts = sorted(chance.sample(range(len(text)), 5))
    with agent.running() as process:
        assert agent.status()["running"]
        for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True):
            append(agent.log, text[start:end])
            whole = text[: text.rfind(b"\n", 0, end) + 1]
            wait_until(lambda whole=whole: agent.stored(cli) == whole)
        process.send_signal(stop)
        assert process.wait(PATIENCE_SECONDS) == 0
    agent.once()
    assert agent.stored(cli) == text
    assert verdict(server) == "intact"


def test_rotation_raises_no_alert(cli: Cli, server: Server, agent: Agent) -> None:
    append(agent.log, lines(0, 10))
    with agent.running():
        for start in range(10, 200, 10):
            rotate(agent.log, lines(start, start + 10))
        wait_until(lambda: len(agent.stored(cli)) >= len(lines(0, 200)))
    append(agent.log, lines(200, 210))
    rotate(agent.log, lines(210, 220))
    rotate(agent.log, lines(220, 230))
    agent.once()
    assert agent.stored(cli) == lines(0, 230)
    assert verdict(server) == "intact"


def test_truncation_is_a_gap_unless_a_copy_was_kept(cli: Cli, server: Server, agent: Agent) -> None:
    append(agent.log, lines(0, 10))
    agent.once()
    append(agent.log, lines(10, 20))
    shutil.copy(agent.log, f"{agent.log}.1")
    agent.log.write_bytes(lines(20, 30))
    agent.once()
    assert verdict(server) == "intact"

    append(agent.log, lines(30, 40))
    agent.log.write_bytes(lines(40, 90))
    assert "gap is recorded" in agent.once().stderr
    assert agent.stored(cli) == lines(0, 30) + lines(40, 90)
    assert (verdict(server), findings(server)) == ("gaps", ["gap"])


def test_each_file_keeps_its_own_position(cli: Cli, agent: Agent, tmp_path: Path) -> None:
    other = tmp_path / "other.log"
    append(agent.log, lines(0, 10))
    append(other, lines(10, 20))
    agent.once()
    agent.run("run", "--once", "--follow", other, "--keep-hours", 0)
    append(agent.log, lines(20, 30))
    agent.once()
    assert agent.stored(cli) == lines(0, 30)


def test_a_copied_state_carries_on(cli: Cli, server: Server, agent: Agent, tmp_path: Path) -> None:
    append(agent.log, lines(0, 10))
    agent.once()
    moved = Agent(shutil.copytree(agent.state.parent, tmp_path / "moved"))
    shutil.rmtree(agent.state.parent)
    append(moved.log, lines(10, 20))
    moved.once()
    assert moved.stored(cli) == lines(0, 20)
    assert verdict(server) == "intact"


def test_a_refused_run_leaves_no_mark(server: Server, agent: Agent, tmp_path: Path) -> None:
    once = ("run", "--once", "--follow")
    assert "does not exist" in agent.refusal(*once, tmp_path / "absent.log")
    assert "not a regular file" in agent.refusal(*once, tmp_path)
    assert agent.status()["blocks"] == 0
    with agent.running():
        assert "locked by another" in agent.refusal(*once, agent.log)
    assert verdict(server) == "intact"
    (agent.state / "sealtrace-agent-format").write_text("2\n")
    assert "upgrade the agent" in agent.refusal(*once, agent.log)
