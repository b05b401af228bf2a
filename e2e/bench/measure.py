"""Runs one command and measures it."""

import os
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
    seconds, cpu_seconds, peaks = zip(*costs, strict=True)
    return Cost(median(seconds), median(cpu_seconds), max(peaks))
