"""Runs one command and measures it."""

import os
import re
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def measure(command: Sequence[object], output: Path = Path(os.devnull)) -> Cost:
    with output.open("wb") as sink:
        start = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdout=sink)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{command[0]} exited with {process.returncode}.")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def typical(costs: Sequence[Cost]) -> Cost:
    """The median times, and the highest peak."""
    wall, cpu, peaks = zip(*costs, strict=True)
    return Cost(median(wall), median(cpu), max(peaks))


def peak_bytes(pid: int) -> int:
    """Of a running process. Unlike `wait4`, this leaves out the process that it was forked from."""
    found = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1]) * 1024


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def used(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else os.uname().machine}"
