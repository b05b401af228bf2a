"""Workloads in the guest, and a short form of what a monitor saw."""

from functools import cache
from pathlib import Path

from e2e.guest import Guest
from e2e.monitor.watching import Line, User
from e2e.probe.workloads import workload


@cache
def installed(guest: Guest, name: str) -> str:
    """The path in the guest of `NAME.c`, compiled."""
    path = f"/usr/bin/{name}"
    guest.put(workload(name, Path(__file__).with_name("workloads")), path, 0o755)
    return path


def acts(user: User, lines: list[Line]) -> list[str]:
    """Each event as `ACTION PATH [NEW PATH]`, with paths from the user's home."""
    parts = ("action", "path", "new_path")
    return [
        " ".join(line[part].removeprefix(f"{user.home}/") for part in parts if part in line)
        for line in lines
        if "action" in line
    ]
