"""Runs `sealtrace-agent record`, here or in a guest, and reads its audit lines as events."""

import re
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from backend.tests.fleet.agents import AGENT
from e2e.guest.machine import Guest
from e2e.probe.workloads import workload

X86_64, I386 = "c000003e", "40000003"

_LINE = re.compile(r"type=(\S+) msg=audit\(([\d.:]+)\): (.*)")
_UNTRUSTED = re.compile(r"name|cwd|comm|exe|cgroup|host_name|what|proctitle")

Record = dict[str, str]


@dataclass
class Event:
    """`event["pid"]` is the field of that name in the first record that has one."""

    records: list[tuple[str, Record]] = field(default_factory=list)

    def all(self, kind: str) -> list[Record]:
        """`kind` may leave out `SEALTRACE_`."""
        return [record for own, record in self.records if own in (kind, f"SEALTRACE_{kind}")]

    def get(self, name: str) -> str | None:
        return next((record[name] for _, record in self.records if name in record), None)

    def __getitem__(self, name: str) -> str:
        value = self.get(name)
        assert value is not None, f"no {name} in {self.records}"
        return value

    @property
    def paths(self) -> list[tuple[str, str, int | None]]:
        """The role, name and inode of each."""
        return [
            (path["nametype"], path["name"], int(path["inode"]) if "inode" in path else None)
            for path in self.all("PATH")
        ]

    @property
    def arguments(self) -> list[str]:
        return [value for name, value in self.all("EXECVE")[0].items() if name != "argc"]


@dataclass
class Recording:
    events: list[Event]
    out: str
    err: str

    def calls(self, number: int, arch: str = X86_64, **fields: object) -> list[Event]:
        wanted = {"syscall": number, "arch": arch, **fields}
        return [
            event
            for event in self.events
            if all(event.get(name) == str(value) for name, value in wanted.items())
        ]

    @property
    def lost(self) -> int:
        return sum(
            int(count.replace(",", "")) for count in re.findall(r"([\d,]+) events?", self.err)
        )

    @property
    def facts(self) -> dict[str, int]:
        """What the workload printed as `NAME NUMBER` lines."""
        return {name: int(value) for name, value in re.findall(r"(?m)^(\S+) (-?\d+)$", self.out)}


def parse(text: str) -> list[Event]:
    events: dict[str, Event] = {}
    for kind, stamp, body in _LINE.findall(text):
        pairs = (word.split("=", 1) for word in body.split(" ") if "=" in word)
        record = {name: _value(kind, name, value) for name, value in pairs}
        events.setdefault(stamp, Event()).records.append((kind, record))
    return list(events.values())


def _value(kind: str, name: str, value: str) -> str:
    if value.startswith('"'):
        return value[1:-1]
    is_text = _UNTRUSTED.fullmatch(name) or (kind == "EXECVE" and name != "argc")
    if is_text and value != "(null)":
        return bytes.fromhex(value).decode(errors="backslashreplace")
    return value


class Recorder:
    """Works in `folder`: on this machine, where it watches only what it starts, or in the guest."""

    def __init__(self, folder: Path, guest: Guest | None = None) -> None:
        self.folder, self.guest = folder, guest
        self.agent = self.install(AGENT)

    def install(self, program: Path) -> str:
        """Returns the program's path where it will run."""
        if self.guest is None:
            return str(program)
        path = f"/usr/local/bin/{program.name}"
        if self.guest.run(f"test -e {path}", check=False).code:
            self.guest.put(program, path, 0o755)
        return path

    def workload(self, name: str) -> str:
        return self.install(workload(name))

    def run(self, script: str) -> tuple[str, str]:
        """Returns what it wrote to its output and to its errors."""
        folder = shlex.quote(str(self.folder))
        script = f"mkdir -p {folder}; cd {folder}\n{script}"
        if self.guest:
            outcome = self.guest.run(script)
            return outcome.out, outcome.err
        done = subprocess.run(["bash", "-ec", script], capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        return done.stdout, done.stderr

    def record(self, *command: str, options: Sequence[str] = ()) -> Recording:
        words = [self.agent, "record", "--out", "recording.log", *options, "--", *command]
        return self.recorded_by(shlex.join(words))

    def recorded_by(self, script: str) -> Recording:
        """Runs a script that leaves `recording.log`."""
        out, err = self.run(script)
        return Recording(parse(self.run("cat recording.log; rm recording.log")[0]), out, err)
