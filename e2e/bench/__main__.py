"""Runs the benchmarks that are named, or all, and rewrites their tables in the docs."""

import re
import sys
import tempfile
from pathlib import Path

from backend.tests.support import ROOT
from e2e.bench import (
    agent,
    audits,
    elastic,
    exhibit,
    fleet,
    growth,
    importing,
    monitor,
    panning,
    probe,
    questions,
    vm,
)

PAGE = ROOT / "docs/benchmarks.md"
# The first two measure memory, and their commands' peak is never less than this process's.
BENCHMARKS = {
    "import": importing.run,
    "growth": growth.run,
    "questions": questions.run,
    "panning": panning.run,
    "exhibit": exhibit.run,
    "agent": agent.run,
    "fleet": fleet.run,
    "audits": audits.run,
    "elastic": elastic.run,
    "probe": probe.run,
    "monitor": monitor.run,
    "vm": vm.run,
}


def main() -> None:
    names = sys.argv[1:] or list(BENCHMARKS)
    if not set(names) <= set(BENCHMARKS):
        raise SystemExit(f"Choose among {', '.join(BENCHMARKS)}.")
    (ROOT / ".cache").mkdir(exist_ok=True)
    for name in sorted(names, key=list(BENCHMARKS).index):
        # Not under /tmp, which is often in memory, where a sync costs nothing.
        with tempfile.TemporaryDirectory(dir=ROOT / ".cache") as scratch:
            publish(name, BENCHMARKS[name](Path(scratch)))


def publish(name: str, table: str) -> None:
    print(table)
    marked = re.compile(rf"(?<=<!-- measured: {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    PAGE.write_text(marked.sub(lambda _: table, PAGE.read_text(), count=1))


if __name__ == "__main__":
    main()
