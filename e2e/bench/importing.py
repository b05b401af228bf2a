"""Import, search, trace and verify, beside `ausearch`."""

import json
import subprocess
import sys
from pathlib import Path

from backend.tests.support import ROOT, SEALTRACE
from e2e.bench import logs
from e2e.bench.measure import Cost, hardware, measure, typical, used

EVENTS = 1_000_000
ROUNDS = 3
# A file that one replay in the middle of the samples steals.
TRACED = "/tmp/150/.cache/data.tar.gz"
#: The samples are last, as the other tasks ask about them.
IMPORTS = {
    "Recorded work, once": (logs.WORK, 1),
    logs.WORK: (logs.WORK, EVENTS),
    logs.SAMPLES: (logs.SAMPLES, EVENTS),
}
#: Each with the flags of its peer.
TASKS = {
    "Find one file's events": (("search", f'file.path:"{TRACED}"'), "-f"),
    "Trace that file backward": (("trace", "--file", TRACED), "-f"),
    "Verify all evidence": (("verify",), "-i"),
}


def run(scratch: Path) -> str:
    ausearch = subprocess.check_output([ROOT / "e2e/ausearch.sh"], text=True).strip()
    path, data, answer = scratch / "audit.log", scratch / "data", scratch / "answer"
    lines = [
        f"On {hardware()}.\n",
        "| import of | events | log | time | CPU time | peak memory | `ausearch -i` "
        "| speed against it | evidence and index | data folder against the log |",
        "|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|",
    ]
    peers = {}
    for name, (maker, events) in IMPORTS.items():
        log, rounds = logs.write(maker, events, path), []
        for number in range(1, ROUNDS + 1):
            print(f"Round {number} of {ROUNDS}", file=sys.stderr)
            rounds.append(
                (logs.checked_import(log, data), measure([ausearch, "--input", path, "-i"]))
            )
        ours, peers["-i"] = map(typical, zip(*rounds, strict=True))
        lines.append(import_row(name, log, data, ours, peers["-i"]))

    peers["-f"] = typical(
        [measure([ausearch, "--input", path, "-f", TRACED]) for _ in range(ROUNDS)]
    )
    lines += [
        "\n| on the repeated samples | time | CPU time | peak memory | peer | peer's time "
        "| speed against peer |",
        "|---|--:|--:|--:|---|--:|--:|",
    ]
    for name, (arguments, flag) in TASKS.items():
        costs = []
        for _ in range(ROUNDS):
            costs.append(measure([SEALTRACE, *arguments, "--data", data, "--json"], answer))
            check_answer(arguments[0], answer)
        lines.append(task_row(name, typical(costs), f"ausearch {flag}", peers[flag]))
    return "\n".join([*lines, ""])


def check_answer(command: str, answer: Path) -> None:
    """A quick wrong answer is no result."""
    first = json.loads(answer.read_bytes().partition(b"\n")[0])
    match command:
        case "search":
            is_right = first["file"]["path"] == TRACED
        case "trace":
            is_right = any(node.get("remote") == "203.0.113.7:21025" for node in first["nodes"])
        case _:
            is_right = first["verdict"] == "intact"
    if not is_right:
        raise SystemExit(f"`sealtrace {command}` gave a wrong answer.")


def cells(cost: Cost) -> str:
    return f"{cost.seconds:.1f} s | {cost.cpu_seconds:.1f} s | {cost.peak_bytes / 1e6:,.0f} MB"


def import_row(name: str, log: logs.Log, data: Path, ours: Cost, theirs: Cost) -> str:
    size, evidence, index = log.path.stat().st_size, used(data / "evidence"), used(data / "index")
    return (
        f"| {name} | {log.events:,} | {size / 1e6:,.0f} MB | {cells(ours)} "
        f"| {theirs.seconds:.1f} s | {theirs.seconds / ours.seconds:.1f}x "
        f"| {evidence / 1e6:,.0f} and {index / 1e6:,.0f} MB | {used(data) / size:.1%} |"
    )


def task_row(task: str, ours: Cost, peer: str, theirs: Cost) -> str:
    return (
        f"| {task} | {cells(ours)} | `{peer}` | {theirs.seconds:.1f} s "
        f"| {theirs.seconds / ours.seconds:.1f}x |"
    )
