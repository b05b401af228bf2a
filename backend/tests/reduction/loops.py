"""A small periodic task: its templates, and its log as the reducer leaves it."""

import json
from pathlib import Path
from typing import Any

from backend.tests.in_process import LocalCli

REDUCTION = 16
TEMPLATES = """version = 1

[[template]]
program = "/bin/pump"
duration = "50ms"
interval = "500ms"
steps = [
  { call = "read", fd = 3, path = "/run/level", size = 8, result = 8 },
  { call = "write", fd = 4, path = "/run/valve", size = 8, result = 8 },
  { call = "nanosleep" },
]

[[template]]
program = "/bin/pump"
steps = [
  { call = "write", fd = 4, path = "/run/valve", size = 8, result = 8 },
  { call = "nanosleep" },
]
"""
_CALLER = (
    "items={items} ppid=1 pid=70 auid=0 uid=0 gid=0 euid=0 suid=0 fsuid=0 egid=0 sgid=0 fsgid=0 "
    'tty=(none) ses=1 comm="pump" exe="/bin/pump" key=(null)'
)


class Pump:
    """Writes auditd's text. A round lasts 100 ms, unless it is told otherwise."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.millis, self.serial = 1_740_000_000_000, 0
        self._call(59, 0, 0, "/bin/pump")
        self._call(2, 0, 3, "/run/level")
        self._call(2, 0, 4, "/run/valve")
        self._call(35, 0, 0)

    def rounds(self, count: int = 1, *, leak: str = "", pause: int = 0, rest: int = 100) -> "Pump":
        for _ in range(count):
            self._call(0, 3, 8)
            self.millis += pause
            if leak:
                self._call(2, 0, 5, leak)
                self._call(1, 5, 8)
                self._call(3, 5, 0)
            self._call(1, 4, 8)
            self._call(35, 0, 0)
            self.millis += rest
        return self

    def exit_midway(self) -> None:
        self._call(0, 3, 8)
        self._call(231, 0, 0)

    def reduced(self, folder: Path) -> Path:
        full, templates, reduced = (folder / name for name in ("full", "templates", "reduced"))
        full.write_text("".join(self.lines))
        templates.write_text(TEMPLATES)
        arguments = "templates", "try", full, "--templates", templates, "--reduced", reduced
        self.trial = LocalCli(folder / "unused").json(*arguments)
        return reduced

    def _call(self, number: int, a0: int, result: int, path: str = "") -> None:
        self.serial += 1
        stamp = f"msg=audit({self.millis // 1000}.{self.millis % 1000:03}:{self.serial}):"
        self.lines.append(
            f"type=SYSCALL {stamp} arch=c000003e syscall={number} success=yes exit={result} "
            f"a0={a0:x} a1=2 a2=8 a3=0 {_CALLER.format(items=int(bool(path)))}\n"
        )
        if path:
            self.lines.append(
                f"type=PATH {stamp} item=0 name={path.encode().hex().upper()} "
                f"inode={sum(path.encode())} dev=08:01 mode=0100644 ouid=0 ogid=0 rdev=00:00 "
                "nametype=NORMAL\n"
            )
        self.lines.append(f'type=PROCTITLE {stamp} proctitle="pump"\n')


def store(api: Any, *, reviewed: bool = True) -> Any:
    made = api.post("reduction/sets", json={"name": "pump", "text": TEMPLATES})
    assert made.is_success, made.text
    if reviewed:
        made = api.post(f"reduction/sets/{made.json()['id']}/review", json={"drop": []})
    return made.raise_for_status().json()


def act(name: str, by: str = "server", **more: object) -> tuple[int, bytes]:
    return REDUCTION, json.dumps({"version": 1, "act": name, "by": by, **more}).encode()
