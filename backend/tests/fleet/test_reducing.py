"""A followed file with templates, through a real server. Loading them needs root."""

import hashlib
import json
import os
import re
import shutil
from pathlib import Path
from typing import Any

import pytest

from backend.tests.fleet.agents import REDUCTION, Agent, append, wait_until
from backend.tests.support import Cli, Server

TEMPLATES = """version = 1

[[template]]
program = "/bin/ctrl"
steps = [
  { call = "write", fd = 3, path = "/out", size = 8, result = 8 },
  { call = "write", fd = 3, path = "/out", size = 1, result = 1 },
  { call = "nanosleep" },
]
"""
STEPS = 3
NOBODY = 65534


def call(serial: int, number: int, result: int, a0: int = 0, a2: int = 0, path: str = "") -> bytes:
    records = {
        "SYSCALL": f"arch=c000003e syscall={number} success=yes exit={result} a0={a0:x} a1=0 "
        f"a2={a2:x} a3=0 items={int(bool(path))} ppid=1 pid=7 auid=0 uid=0 gid=0 euid=0 suid=0 "
        'fsuid=0 egid=0 sgid=0 fsgid=0 tty=(none) ses=1 comm="ctrl" exe="/bin/ctrl" key=(null)',
        "PATH": path
        and f'item=0 name="{path}" inode={serial} dev=08:01 mode=0100755 '
        "ouid=0 ogid=0 rdev=00:00 nametype=NORMAL",
        "PROCTITLE": 'proctitle="ctrl"',
    }
    stamp = f"msg=audit({1740000000 + serial // 1000}.{serial % 1000:03}:{serial}):"
    return "".join(
        f"type={kind} {stamp} {body}\n" for kind, body in records.items() if body
    ).encode()


def start(first: int = 1) -> bytes:
    """The three events of ctrl's start: its exec, its open and its first sleep."""
    opening = call(first + 1, 257, 3, a0=0xFFFFFF9C, a2=1, path="/out")
    return call(first, 59, 0, path="/bin/ctrl") + opening + call(first + 2, 35, 0)


def loops(first: int, stop: int) -> bytes:
    """The events with these serials. An instance begins at each serial that 3 leaves 1 of."""
    steps = [(35, 0), (1, 8, 3, 8), (1, 1, 3, 1)]
    return b"".join(call(serial, *steps[serial % STEPS]) for serial in range(first, stop))


def serials(text: bytes) -> list[int]:
    """Those that the text stands for, in its order."""
    found: list[int] = []
    for kind, serial, body in re.findall(rb"type=(\S+) msg=audit\([\d.]+:(\d+)\):(.*)", text):
        count = re.search(rb" count=(\d+)", body) if kind == b"SEALTRACE_MATCH" else None
        events = int(count[1]) * STEPS if count else int(kind == b"SYSCALL")
        found += range(int(serial), int(serial) + events)
    return found


def acts(agent: Agent, cli: Cli, *keys: str) -> list[tuple[Any, ...]]:
    sealed = map(json.loads, agent.records(cli, REDUCTION))
    return [tuple(act.get(key) for key in keys) for act in sealed]


def listed(agent: Agent) -> Any:
    return json.loads(agent.run("templates", "list", "--json").stdout)


@pytest.fixture
def agent(tmp_path: Path, shared_server: Server) -> Agent:
    agent = Agent(tmp_path / "host")
    agent.enrol(shared_server, name=f"host-{os.urandom(4).hex()}")
    return agent


@pytest.fixture
def file(tmp_path: Path) -> Path:
    (path := tmp_path / "templates.toml").write_text(TEMPLATES)
    return path


@pytest.mark.parametrize(("flags", "share"), [([], 0.6), (["--merge"], 0.02)])
def test_a_reduced_log_counts_the_same_events(
    agent: Agent, shared_cli: Cli, shared_server: Server, file: Path, flags: list[str], share: float
) -> None:
    # It takes more than one block.
    append(agent.log, start() + loops(4, 7000))
    agent.run("templates", "load", file, *flags)
    agent.once()

    stored = agent.stored(shared_cli)
    assert serials(stored) == list(range(1, 7000))
    assert len(stored) < share * agent.log.stat().st_size
    assert b"SEALTRACE_DEVIATION" not in stored
    query = {"query": f'host.name:"{agent.identity["name"]}"'}
    wait_until(lambda: shared_server.api.get("events/count", params=query).json()["count"] >= 6999)
    assert shared_server.api.get("events/count", params=query).json()["count"] == 6999


def test_a_stop_or_a_kill_within_an_instance_neither_repeats_nor_skips(
    agent: Agent, shared_cli: Cli, file: Path
) -> None:
    agent.run("templates", "load", file, "--merge")
    append(agent.log, start() + loops(4, 302))
    agent.once()
    append(agent.log, loops(302, 304) + start(304) + loops(307, 602))
    with agent.running() as process:
        wait_until(lambda: agent.status()["offset"] == agent.log.stat().st_size)
        append(agent.log, loops(602, 900))
        process.kill()
        process.wait()
    agent.once()

    stored = agent.stored(shared_cli)
    assert serials(stored) == list(range(1, 900))
    assert stored.count(b"type=SEALTRACE_MATCH") >= 2


def test_each_act_is_sealed_before_it_takes_effect(
    agent: Agent, shared_cli: Cli, file: Path, tmp_path: Path
) -> None:
    agent.run("templates", "load", file, "--inactive")
    agent.run("templates", "activate")
    assert "once a running agent has sealed it" in agent.run("templates", "deactivate").stdout
    append(agent.log, start() + loops(4, 100))
    with agent.running():
        wait_until(lambda: agent.status()["offset"] == agent.log.stat().st_size)
        assert json.loads(agent.run("templates", "activate", "--json").stdout)["sealed"]
        append(agent.log, loops(100, 202))
        wait_until(lambda: agent.status()["offset"] == agent.log.stat().st_size)
    agent.state = shutil.copytree(agent.state, tmp_path / "copy")
    assert re.search(r"Templates +1 active", agent.run("status").stdout)
    agent.once()
    agent.run("templates", "unload")
    agent.once()

    digest = hashlib.sha256(TEMPLATES.encode()).hexdigest()
    assert acts(agent, shared_cli, "act", "by", "active", "sha256", "text") == [
        ("load", "root", False, digest, TEMPLATES),
        ("activate", "root", True, digest, None),
        ("deactivate", "root", False, digest, None),
        ("activate", "root", True, digest, None),
        ("resume", "root", True, digest, None),
        ("unload", "root", False, None, None),
    ]
    stored = agent.stored(shared_cli)
    assert stored.startswith(start() + loops(4, 100))
    assert b"SEALTRACE_MATCH" in stored
    assert serials(stored) == list(range(1, 202))


def test_a_bad_file_changes_nothing(agent: Agent, file: Path) -> None:
    assert "No templates are loaded" in agent.refusal("templates", "activate")
    assert "offered this host no" in agent.refusal("templates", "load", "--offered")
    agent.run("templates", "load", file)
    before = listed(agent)
    file.write_text(TEMPLATES.replace('"write"', '"execve"', 1))
    assert re.search(r"templates.toml.* line 6: .*execve", agent.refusal("templates", "load", file))
    assert listed(agent) == before


def test_templates_that_are_not_roots_do_not_count(
    agent: Agent, shared_cli: Cli, file: Path
) -> None:
    agent.run("templates", "load", file)
    agent.once()
    [act] = (agent.state / "templates").glob("*.json")
    os.chown(act, NOBODY, NOBODY)
    append(agent.log, start() + loops(4, 100))

    assert "logged in full" in agent.once().stderr
    assert agent.stored(shared_cli) == agent.log.read_bytes()
    assert acts(agent, shared_cli, "act", "by") == [("load", "root"), ("unload", "agent")]


def test_a_rollout_needs_roots_consent(
    agent: Agent, shared_cli: Cli, shared_server: Server
) -> None:
    def post(route: str, **body: Any) -> Any:
        return shared_server.api.post(f"reduction/{route}", json=body).raise_for_status().json()

    number = post("sets", name="ctrl", text=TEMPLATES)["id"]
    post(f"sets/{number}/review", drop=[])
    hosts = [agent.identity["log"]]
    post("rollouts", set=number, hosts=hosts)
    with agent.running():
        wait_until(lambda: listed(agent)["offered"])
        assert listed(agent)["state"] == "none"
        agent.run("templates", "load", "--offered")
    older = (agent.state / "offer.json").read_text()

    agent.config.write_text("accept_templates = true")
    agent.config.chmod(0o644)
    with agent.running():
        post("rollouts", set=number, hosts=hosts, merge=True)
        wait_until(lambda: listed(agent)["merge"] and listed(agent)["sealed"])
        post("rollouts", set=None, hosts=hosts)
        wait_until(lambda: listed(agent)["state"] == "none" and listed(agent)["sealed"])
    assert acts(agent, shared_cli, "act", "by", "merge") == [
        ("load", "root", False),
        ("resume", "root", False),
        ("load", "server", True),
        ("unload", "server", False),
    ]

    (agent.state / "offer.json").write_text(older.replace("/out", "/etc"))
    assert "offered this host no" in agent.refusal("templates", "load", "--offered")
    agent.config.chmod(0o666)
    assert "`accept_templates` is ignored" in agent.run("status").stderr
