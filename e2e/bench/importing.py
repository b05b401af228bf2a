"""Import, search, trace and verify, beside `ausearch`."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from backend.tests.support import ROOT, SEALTRACE
from e2e.bench.measure import Cost, hardware, measure, typical, used
from e2e.bench.workload import write_log

EVENTS = 1_000_000
ROUNDS = 3
# A file that one replay in the middle of the log steals.
TRACED = "/tmp/150/.cache/data.tar.gz"


def run(scratch: Path) -> str:
    ausearch = subprocess.check_output([ROOT / "e2e/ausearch.sh"], text=True).strip()
    log, data, answer = scratch / "audit.log", scratch / "data", scratch / "answer"
    events = write_log(ROOT / "samples", log, EVENTS)
    here = ("--data", data, "--json")
    pairs = {
        "Import: seal, parse, graph, index": (("import", log), ("-i",)),
        "Find one file's events": (("search", f'file.path:"{TRACED}"'), ("-f", TRACED)),
        "Trace that file backward": (("trace", "--file", TRACED), ("-f", TRACED)),
        "Verify all evidence": (("verify",), ("-i",)),
    }
    ours: dict[str, list[Cost]] = {name: [] for name in pairs}
    peers: dict[tuple[str, ...], list[Cost]] = {flags: [] for _, flags in pairs.values()}
    for number in range(1, ROUNDS + 1):
        print(f"Round {number} of {ROUNDS}", file=sys.stderr)
        shutil.rmtree(data, ignore_errors=True)
        for name, (arguments, _) in pairs.items():
            ours[name].append(measure([SEALTRACE, *arguments, *here], answer))
            check_answer(arguments[0], answer, events)
        for flags, costs in peers.items():
            costs.append(measure([ausearch, "--input", log, *flags]))

    rows = [
        row(name, typical(ours[name]), f"ausearch {flags[0]}", typical(peers[flags]))
        for name, (_, flags) in pairs.items()
    ]
    size, evidence, index = log.stat().st_size, used(data / "evidence"), used(data / "index")
    return "\n".join(
        [
            f"{events:,} events, {size / 1e6:,.0f} MB, on {hardware()}.\n",
            "| task | time | CPU time | peak memory | peer | peer's time | speed against peer |",
            "|---|--:|--:|--:|---|--:|--:|",
            *rows,
            f"\nThe data folder takes {used(data) / size:.1%} of the log's size: "
            f"evidence {evidence / 1e6:,.0f} MB and index {index / 1e6:,.0f} MB.\n",
        ]
    )


def check_answer(command: str, answer: Path, events: int) -> None:
    """A quick wrong answer is no result."""
    first = json.loads(answer.read_bytes().partition(b"\n")[0])
    match command:
        case "import":
            is_right = (first["events"], first["unparsed"]) == (events, 0)
        case "search":
            is_right = first["file"]["path"] == TRACED
        case "trace":
            is_right = any(node.get("remote") == "203.0.113.7:21025" for node in first["nodes"])
        case _:
            is_right = first["verdict"] == "intact"
    if not is_right:
        raise SystemExit(f"`sealtrace {command}` gave a wrong answer.")


def row(task: str, ours: Cost, peer: str, theirs: Cost) -> str:
    return (
        f"| {task} | {ours.seconds:.1f} s | {ours.cpu_seconds:.1f} s "
        f"| {ours.peak_bytes / 1e6:,.0f} MB | `{peer}` | {theirs.seconds:.1f} s "
        f"| {theirs.seconds / ours.seconds:.1f}x |"
    )
