"""The paper's write test: one process writes a classified file's data to new files, in a guest."""

import time
from pathlib import Path
from typing import NamedTuple

from backend.tests.fleet.agents import wait_until
from e2e.bench.measure import cpu_seconds, hardware
from e2e.vm.following import Follower
from e2e.vm.machine import Machine, Play, machine

FILES = 100
#: `REFERENT`, `CALL`, `SNAPSHOT` and `GUEST`.
EVENT_KINDS = (11, 12, 13, 22)
LOGS = {"lists": "the whole list", "changes": "changes only"}
# Each file takes an open, a write of 4 kB and a close, and no call besides.
WRITER = """
open(LINE, "+<&=9"); sub pause {{ syswrite(LINE, "\\n"); sysread(LINE, my $cue, 1) }}
open(SECRET, "</secret"); pause(); sysread(SECRET, $data, 4096);
for (1..{files}) {{
    $name = "/written/$_"; $file = syscall(2, $name, 0101, 0600);
    syscall(1, $file, $data, 4096) == 4096 or die; syscall(3, $file);
}}
pause();
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    stops: int
    paths: int
    record_bytes: int


def run(scratch: Path, files: int = FILES) -> str:
    with machine(scratch) as vm:
        play = prepare(vm, files)
        bare = timed(play)
        play()
        costs = {
            (way, log): traced(Follower(scratch / f"{way}-{log}", vm), way, log, files)
            for way in ("hardware", "selective")
            for log in LOGS
        }
    rows = (
        f"| {way} | {LOGS[log]} | {cost.seconds * 1000:,.0f} ms "
        f"| {cost.cpu_seconds * 1000:,.0f} ms | {cost.stops:,} "
        f"| {cost.paths:,} | {cost.record_bytes:,} |"
        for (way, log), cost in costs.items()
    )
    return "\n".join(
        [
            f"{files} new files, in a guest that QEMU emulates on {hardware()}.\n",
            "| intercepted by | logging | the writes take | tracer's CPU | stops | paths built "
            "| log bytes |\n|---|---|--:|--:|--:|--:|--:|",
            f"| nothing | | {bare * 1000:,.0f} ms | | | | |",
            *rows,
            "",
        ]
    )


def prepare(vm: Machine, files: int) -> Play:
    """Up to the writer's first read."""
    play = vm.prepare(
        "rm -rf /written; mkdir /written; head -c 4096 /dev/urandom >/secret; sync\n"
        f"perl -e '{WRITER.format(files=files)}'"
    )
    play()
    return play


def timed(play: Play) -> float:
    """By the hypervisor's clock, as the guest's stands still at each stop."""
    start = time.perf_counter()
    play()
    return time.perf_counter() - start


def copies(follower: Follower) -> int:
    return sum(row["label"].startswith("/written/") for row in follower.lists()["ever"])


def traced(follower: Follower, way: str, log: str, files: int) -> Cost:
    play = prepare(follower.vm, files)
    with follower.attached("--classified", "/secret", "--intercept", way, "--log", log) as tracer:
        wait_until(lambda: follower.lists()["ever"])
        before = cpu_seconds(tracer.process.pid)
        seconds = timed(play)
        # The last changes are still to be saved and sealed.
        wait_until(lambda: copies(follower) == files)
        used = cpu_seconds(tracer.process.pid) - before
        summary = tracer.detach()
    play()
    record_bytes = sum(map(len, follower.sealed(*EVENT_KINDS)))
    return Cost(seconds, used, summary["stops"], summary["paths"], record_bytes)
