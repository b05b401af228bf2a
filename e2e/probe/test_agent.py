"""The agent with the probe as its source: here on a process of the test's own, and packaged."""

import json
import os
import re
import signal
import socket
import struct
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import pytest

from backend.tests.fleet.agents import (
    AGENT,
    GAP,
    RECOVERY,
    REDUCTION,
    RULES,
    Agent,
    findings,
    wait_until,
)
from backend.tests.support import Cli, Server
from e2e.fleet.deployment import STATE, Deployment

START, POSITION, CALL, SNAPSHOT, MATCH = 1, 7, 12, 13, 15
RING_BUFFER, PROBE_SPOOL_FULL = 3, 7
UNIT = "sealtrace-agent.service"

WRITES = 'auditd.data.syscall:write and file.path:"/dev/null"'
LOOP = "for _ in range(200): os.write(3, b'a'); os.write(3, b'bc'); time.sleep(0.001)"
TEMPLATES = """version = 1

[[template]]
program = "{program}"
steps = [
  {{ call = "write", fd = 3, path = "/dev/null", size = 1, result = 1 }},
  {{ call = "write", fd = 3, path = "/dev/null", size = 2, result = 2 }},
  {{ call = "clock_nanosleep" }},
]
"""


class Watched:
    """A Python process that runs what it is told to, and is all that the probe watches."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process
        self.run("import os, time; assert os.open('/dev/null', os.O_WRONLY) == 3")

    def run(self, statement: str) -> None:
        assert self.process.stdin
        assert self.process.stdout
        print(statement, file=self.process.stdin, flush=True)
        assert self.process.stdout.readline() == "done\n"

    def under(
        self, agent: Agent, *flags: object
    ) -> AbstractContextManager[subprocess.Popen[bytes]]:
        return agent.running("--scope", f"tree:{self.process.pid}", *flags)


@pytest.fixture
def watched() -> Iterator[Watched]:
    program = "import sys\nfor line in sys.stdin: exec(line); print('done', flush=True)"
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, "-c", program], stdin=pipe, stdout=pipe, text=True
    ) as process:
        yield Watched(process)


@pytest.fixture
def agent(tmp_path: Path, server: Server) -> Agent:
    agent = Agent(tmp_path / "host")
    agent.enrol(server)
    return agent


def lost(agent: Agent, cli: Cli, cause: int) -> int:
    gaps = (struct.unpack_from(">HQ", record) for record in agent.records(cli, GAP))
    return sum(count for found, count in gaps if found == cause)


def last_serial(agent: Agent, cli: Cli) -> int:
    return json.loads(agent.records(cli, POSITION)[-1])["probe"]["serial"]


def entries(agent: Agent, cli: Cli) -> int:
    return len(agent.records(cli, CALL, SNAPSHOT, MATCH))


def count(server: Server, query: str) -> int:
    return server.api.get("events/count", params={"query": query}).json()["count"]


def test_a_restart_goes_on_with_the_serials_and_says_that_nothing_watched(
    agent: Agent, watched: Watched, cli: Cli, server: Server
) -> None:
    for name in ("first", "second"):
        with watched.under(agent) as process:
            status = Path(f"/proc/{process.pid}/status").read_text()
            assert re.search(r"CapPrm:\s+0+\n", status)
            watched.run(f"os.system('/bin/true {name}-run')")

    assert last_serial(agent, cli) == entries(agent, cli)
    first, second = agent.lifecycle(cli, START)
    assert b"no probe watched before 2" in first
    assert re.search(rb"no probe watched from \S+Z to \S+Z$", second)
    rules = json.loads(agent.records(cli, RULES)[-1])
    assert rules["scope"] == f"tree:{watched.process.pid}"
    assert "execve" in rules["calls"]
    wait_until(
        lambda: count(server, "process.args:first-run") and count(server, "process.args:second-run")
    )
    assert findings(server) == []
    assert server.api.get("alerts").json()["alerts"] == []


def test_what_was_sealed_before_a_kill_stays_and_the_kill_shows(
    agent: Agent, watched: Watched, cli: Cli, server: Server
) -> None:
    with watched.under(agent) as process:
        watched.run("os.system('/bin/true before-the-kill')")
        wait_until(lambda: count(server, "process.args:before-the-kill"))
        process.kill()
        process.wait()
    with watched.under(agent):
        watched.run("os.write(3, b'a')")

    [recovery] = agent.lifecycle(cli, RECOVERY)
    assert b"no probe watched from" in recovery
    assert last_serial(agent, cli) == entries(agent, cli)
    assert findings(server) == ["recovery"]


def test_a_full_ring_is_a_counted_gap(agent: Agent, watched: Watched, cli: Cli) -> None:
    with watched.under(agent, "--ring-mib", 0.0625) as process:
        process.send_signal(signal.SIGSTOP)
        watched.run("for _ in range(20_000): os.write(3, b'a')")
        process.send_signal(signal.SIGCONT)

    missed = lost(agent, cli, RING_BUFFER)
    assert missed > 15_000
    assert missed + entries(agent, cli) == last_serial(agent, cli)
    assert 20_000 < last_serial(agent, cli) < 20_020


def test_a_full_spool_is_a_counted_gap_and_a_match_counts_as_its_events(
    agent: Agent, watched: Watched, cli: Cli, tmp_path: Path
) -> None:
    agent.run("templates", "load", template_file(tmp_path), "--merge")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        with watched.under(agent, "--spool-mib", 0.0001, "--server", nowhere):
            wait_until(lambda: agent.status()["templates"]["sealed"])
            wait_until(lambda: "The spool is full" in agent.errors.read_text())
            watched.run(LOOP)
    agent.once()

    assert 400 < lost(agent, cli, PROBE_SPOOL_FULL) < 420
    [alert] = cli.json("alerts", "list")["alerts"]
    assert "events: the agent's spool was full" in alert["message"]
    assert last_serial(agent, cli) < 100


def template_file(folder: Path) -> Path:
    path = folder / "templates.toml"
    path.write_text(TEMPLATES.format(program=Path(sys.executable).resolve()))
    return path


def test_matches_lie_between_the_sealed_acts(
    agent: Agent, watched: Watched, cli: Cli, server: Server, tmp_path: Path
) -> None:
    with watched.under(agent):
        agent.run("templates", "load", template_file(tmp_path), "--merge")
        watched.run(LOOP)
        agent.run("templates", "deactivate")
        watched.run(LOOP)

    load, *matches, deactivate = agent.records(cli, REDUCTION, MATCH)
    assert [json.loads(act)["act"] for act in (load, deactivate)] == ["load", "deactivate"]
    assert 0 < len(matches) < 20
    assert 400 < entries(agent, cli) < 500
    wait_until(lambda: count(server, WRITES) == 800)


def test_changing_the_templates_under_a_running_loop_loses_no_call(
    agent: Agent, watched: Watched, cli: Cli, server: Server, tmp_path: Path
) -> None:
    file, end, total = template_file(tmp_path), tmp_path / "end", tmp_path / "total"
    body = "os.write(3, b'a'); os.write(3, b'bc'); time.sleep(0.002); writes += 2"
    loop = f"writes = 0\nwhile not os.path.exists({str(end)!r}): {body}"
    with watched.under(agent), ThreadPoolExecutor() as pool:
        looping = pool.submit(watched.run, f"exec({loop!r})")
        try:
            for act in (["load", file], ["load", file, "--merge"], ["unload"], ["load", file]):
                agent.run("templates", *act)
        finally:
            end.touch()
        looping.result()
    watched.run(f"with open({str(total)!r}, 'w') as out: print(writes, file=out)")

    assert agent.records(cli, MATCH)
    wait_until(lambda: count(server, WRITES) >= int(total.read_text()))
    assert count(server, WRITES) == int(total.read_text())


def test_without_privileges_the_messages_say_what_to_do(tmp_path: Path) -> None:
    def refusal(*words: object) -> str:
        # Its descriptor, as the checkout may lie where this user cannot go.
        with AGENT.open("rb") as program:
            done = subprocess.run(
                [f"/proc/self/fd/{program.fileno()}", *map(str, words), "--config", "/dev/null"],
                pass_fds=[program.fileno()],
                user=65534,
                capture_output=True,
                text=True,
            )
        assert done.returncode == 2
        return done.stderr

    state = ("--state", tmp_path)
    assert "Only root may" in refusal("templates", "unload", *state)
    for words in (("record", "--", "true"), ("run", "--scope", f"tree:{os.getpid()}", *state)):
        assert re.search("needs CAP_BPF.*auditd source", refusal(*words))


def test_ctrl_c_ends_a_recording_with_the_commands_end(tmp_path: Path) -> None:
    out = tmp_path / "out.log"
    command: list[Any] = [AGENT, "record", "--out", out, "--", "sleep", "600"]
    with subprocess.Popen(command, start_new_session=True) as process:
        wait_until(lambda: out.exists() and 'argc=2 a0="sleep"' in out.read_text())
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait() == 128 + signal.SIGINT
    assert "syscall=231 " in out.read_text()


@pytest.fixture(scope="module")
def installed(site: Deployment) -> Deployment:
    site.guest.run(f"export SEALTRACE_SOURCE=probe\n{site.new_token()['command']}")
    return site


def test_the_packaged_unit_logs_the_whole_host_but_never_itself(installed: Deployment) -> None:
    guest = installed.guest
    pid = int(guest.run(f"systemctl show --value -p MainPID {UNIT}").out)
    assert re.search(r"CapPrm:\s+0+\n", guest.run(f"cat /proc/{pid}/status").out)
    guest.run("test ! -e /etc/audit/rules.d/sealtrace.rules; /bin/true on-the-host")
    installed.await_event("process.args:on-the-host")

    assert installed.count("process.pid:1 and process.args:*")
    assert installed.count(f"process.pid:{pid}") == 0
    assert installed.alerts() == []


def test_only_root_changes_the_services_templates(installed: Deployment) -> None:
    guest = installed.guest
    guest.put(TEMPLATES.format(program="/bin/ctrl").encode(), "/tmp/templates.toml")
    guest.run(f"sealtrace-agent templates load /tmp/templates.toml; systemctl restart {UNIT}")
    for attempt in ("sealtrace-agent templates unload", f"rm {STATE}/templates/*.json"):
        assert guest.run_as("sealtrace-agent", attempt, check=False).code
    templates = json.loads(guest.run("sealtrace-agent status --json").out)["templates"]
    assert (templates["state"], templates["sealed"]) == ("active", True)
    assert "are not in effect" not in guest.run(f"journalctl -u {UNIT}").out


def test_a_cgroup_scope_leaves_the_rest_out(installed: Deployment) -> None:
    group = "/sys/fs/cgroup/watched"
    installed.guest.run(f"""
        mkdir {group}
        echo 'scope = "cgroup:{group}"' >>/etc/sealtrace/agent.toml
        systemctl restart {UNIT}
        /bin/true outside-the-group
        sh -c 'echo $$ >{group}/cgroup.procs; exec /bin/true inside-the-group'
    """)
    installed.await_event("process.args:inside-the-group")
    assert installed.count("process.args:outside-the-group") == 0
    assert installed.alerts() == []
    assert installed.post("verify")["findings"] == []


def test_a_kernel_without_btf_is_told_of_the_fallback(installed: Deployment) -> None:
    hidden = "mount -t tmpfs none /sys/kernel/btf; sealtrace-agent record -- true"
    refused = installed.guest.run(f"unshare -m sh -ec '{hidden}'", check=False)
    assert refused.code == 2
    assert re.search("BTF.*auditd source", refused.err)
