"""The logs that imports are measured on, and an import whose result is checked."""

import json
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from backend.tests.support import ROOT, SEALTRACE, Cli
from e2e.bench import shapes
from e2e.bench.measure import Cost, measure
from e2e.bench.recording import recorded_work
from e2e.bench.workload import Stretch, replayed_recording, replayed_samples

SAMPLES, WORK = "The samples, repeated", "Recorded work, repeated"
#: Each gives at least so many events.
MAKERS: dict[str, Callable[[int], Iterator[Stretch]]] = {
    SAMPLES: lambda events: replayed_samples(ROOT / "samples", events),
    WORK: lambda events: replayed_recording(recorded_work(), events),
    "Short-lived processes": shapes.with_own_files,
    "The same, all reading one file": shapes.with_one_file,
}


class Log(NamedTuple):
    path: Path
    events: int
    #: How many of them are calls of `execve`.
    execs: int


def write(name: str, events: int, path: Path) -> Log:
    """In another process, as a command's peak memory is never less than its parent's."""
    print(f"Writing a log: {name}", file=sys.stderr)
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(_write, name, events, path).result()


def _write(name: str, at_least: int, path: Path) -> Log:
    log = Log(path, 0, 0)
    with path.open("wb") as file:
        for text, events in MAKERS[name](at_least):
            file.write(text)
            log = Log(path, events, log.execs + text.count(b"): arch=c000003e syscall=59 "))
        # Or the kernel would write it out during the import.
        file.flush()
        os.fsync(file.fileno())
    return log


def checked_import(log: Log, data: Path) -> Cost:
    """Into a new data folder. A quick wrong answer is no result."""
    shutil.rmtree(data, ignore_errors=True)
    answer = data.with_name("answer")
    cost = measure([SEALTRACE, "import", log.path, "--data", data, "--json"], answer)
    report = json.loads(answer.read_bytes())
    execs = Cli(data).json("search", "auditd.data.syscall:execve", "--count")["count"]
    if (report["events"], report["unparsed"], execs) != (log.events, 0, log.execs):
        raise SystemExit("`sealtrace import` gave a wrong answer.")
    return cost
