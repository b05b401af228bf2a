"""How an import's time and memory grow from one million events to ten million."""

from pathlib import Path

from e2e.bench import logs
from e2e.bench.measure import hardware, typical, used

FEW, MANY = 1_000_000, 10_000_000
#: Of the small import. The large one is long enough to even itself out.
ROUNDS = 3


def run(scratch: Path) -> str:
    return "\n".join(
        [
            f"On {hardware()}.\n",
            "| log | events | time | growth, for ten times the events | peak memory | growth "
            "| data folder against the large log |",
            "|---|--:|--:|--:|--:|--:|--:|",
            *(row(name, scratch / "audit.log", scratch / "data") for name in logs.MAKERS),
            "",
        ]
    )


def row(name: str, path: Path, data: Path) -> str:
    few = logs.write(name, FEW, path)
    small = typical([logs.checked_import(few, data) for _ in range(ROUNDS)])
    many = logs.write(name, MANY, path)
    large = logs.checked_import(many, data)
    # A log ends with a whole replay, so the two are not exactly ten times apart.
    slowing = 10 * (large.seconds / many.events) / (small.seconds / few.events)
    return (
        f"| {name} | {few.events / 1e6:.1f} and {many.events / 1e6:.1f} million "
        f"| {small.seconds:.1f} and {large.seconds:.1f} s | {slowing:.1f}x "
        f"| {small.peak_bytes / 1e6:,.0f} and {large.peak_bytes / 1e6:,.0f} MB "
        f"| {large.peak_bytes / small.peak_bytes:.2f}x | {used(data) / path.stat().st_size:.1%} |"
    )
