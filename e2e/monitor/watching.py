"""Brokers, users and their monitors, in a guest."""

import json
import shlex
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Self

from e2e.guest import Guest
from e2e.guest.machine import Outcome

SOCKET = "/run/sealtrace/monitor.sock"
MONITOR = "sealtrace-agent monitor"
#: Only guards against a hang.
PATIENCE_SECONDS = 120
# `until_true COMMAND...` in a script; `ended PID` holds for a process that is gone or a zombie.
HELPERS = f"""
until_true() {{
    local deadline=$((SECONDS + {PATIENCE_SECONDS}))
    until "$@"; do
        ((SECONDS < deadline)) || {{ echo "gave up on: $*" >&2; return 1; }}
        sleep 0.1
    done
}}
ended() {{ ! grep -qs '^State:.[^Z]' /proc/$1/status; }}
"""

_numbers = count(1)

Line = dict[str, Any]


def prepare(guest: Guest, package: Path) -> None:
    guest.put(package, "/tmp/agent.deb")
    guest.run("""
        auditctl -a task,never
        auditctl -e 0
        dpkg -i /tmp/agent.deb
        echo 'bob:*:1001:1001::/tmp:/bin/bash' >>/etc/passwd
        echo 'bob:*:1001:' >>/etc/group
    """)


def lines(output: bytes) -> list[Line]:
    return [json.loads(line) for line in output.splitlines()]


@dataclass
class Broker:
    """A broker that runs alone. What it says goes to /run/broker.log."""

    guest: Guest

    def ensure(self) -> None:
        usual = "test ! -e /run/broker.toml && ! ended $(cat /run/broker.pid)"
        if self.guest.run(f"{HELPERS}test -e /run/broker.pid && {usual}", check=False).code:
            self.start()

    def start(self, policy: str | None = None, options: str = "") -> None:
        self.stop()
        if policy is not None:
            self.guest.put(policy.encode(), "/run/broker.toml")
        option = "" if policy is None else "--policy /run/broker.toml"
        self.guest.run(f"""{HELPERS}
            setsid sealtrace-agent broker {option} {options} </dev/null &>/run/broker.log &
            echo $! >/run/broker.pid
            settled() {{ test -S {SOCKET} || ended $!; }}
            until_true settled
            test -S {SOCKET} || {{ cat /run/broker.log; false; }}
        """)

    def stop(self, signal: str = "TERM") -> None:
        self.guest.run(f"""{HELPERS}
            if pid=$(cat /run/broker.pid) && kill -{signal} $pid; then until_true ended $pid; fi
            rm -f /run/broker.pid /run/broker.toml {SOCKET}
        """)

    @property
    def pid(self) -> int:
        return int(self.guest.get("/run/broker.pid"))


@dataclass
class Job:
    """A program in the background, which prints JSON lines to `FILES.out`."""

    user: "User"
    pid: int
    files: str

    def lines(self) -> list[Line]:
        output = self.user.guest.get(f"{self.files}.out")
        return lines(output[: output.rfind(b"\n") + 1])

    def errors(self) -> str:
        return self.user.guest.get(f"{self.files}.err").decode()

    def await_output(self, text: str) -> None:
        self.user.run(f"until_true grep -qF -- {shlex.quote(text)} {self.files}.out")

    def stop(self, signal: str = "TERM") -> list[Line]:
        """On TERM, `sealtrace-agent monitor` first prints every event so far."""
        self.user.run(f"kill -{signal} {self.pid} || true; until_true ended {self.pid}")
        self.user.jobs.remove(self)
        return self.lines()


class User:
    """Works in a new folder, `home`, that all may read. Leaving the `with` block ends its jobs."""

    def __init__(self, guest: Guest, name: str) -> None:
        self.guest, self.name = guest, name
        self.home = f"/home/{name}-{next(_numbers)}"
        self.jobs: list[Job] = []

    def __enter__(self) -> Self:
        self.guest.run(f"install -d -o {self.name} -g {self.name} {self.home}")
        return self

    def __exit__(self, *_: object) -> None:
        if self.jobs:
            groups = " ".join(f"-{job.pid}" for job in self.jobs)
            self.guest.run(f"kill -KILL -- {groups}", check=False)

    def run(self, script: str, check: bool = True) -> Outcome:
        return self.guest.run_as(
            self.name, f"{HELPERS}export HOME={self.home}; cd\n{script}", check
        )

    def write(self, name: str, text: str) -> None:
        self.run(f"printf %s {shlex.quote(text)} >{name}")

    def monitor(self, arguments: str, check: bool = True) -> Outcome:
        return self.run(f"timeout -s KILL {PATIENCE_SECONDS} {MONITOR} {arguments}", check)

    def watch(self, options: str, script: str) -> list[Line]:
        """What a monitor prints while it runs a script."""
        return lines(self.monitor(f"{options} -- bash -ec {shlex.quote(script)}").stdout)

    def start_monitor(self, options: str) -> Job:
        """Returns once it is watching."""
        return self.start(f"{MONITOR} {options}", ready="Watching")

    def start(self, command: str, ready: str | None = None) -> Job:
        """In a session of its own. Returns once it has said `ready` on its standard error."""
        files = f"/tmp/job-{next(_numbers)}"
        started = self.run(f"setsid {command} </dev/null >{files}.out 2>{files}.err & echo $!")
        job = Job(self, int(started.out), files)
        self.jobs.append(job)
        if ready:
            self.run(f"""
                said() {{ grep -qsF {shlex.quote(ready)} {files}.err; }}
                settled() {{ said || ended {job.pid}; }}
                until_true settled
                said || {{ cat {files}.err; false; }}
            """)
        return job
