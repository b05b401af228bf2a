"""Reducing what `sealtrace-agent record` wrote, and importing the result."""

from pathlib import Path

import pytest

from backend.tests.support import Cli

TEMPLATES = """version = 1
[[template]]
program = "/ctrl"
steps = [
  { call = "write", fd = 3, path = "/out3", result = 8 },
  { call = "write", fd = 4, path = "/out4", result = 8 },
  { call = "nanosleep" },
]
"""
SERIALS = range(80)


def write(serial: int) -> str:
    """Two threads take turns, and each writes twice between its sleeps."""
    tid, fd, nanos = 7 + serial % 2, 3 + serial // 2 % 2, (1_800_000_000_000 + serial) * 10**6
    wait = f" wait_entered={nanos - 10**6} after_wait=35" if fd == 3 else ""
    records = {
        "SYSCALL": f"arch=c000003e syscall=1 success=yes exit=8 a0={fd} a1=0 a2=8 a3=0 items=0 "
        'ppid=1 pid=7 auid=0 uid=0 comm="ctrl" exe="/ctrl"',
        "SEALTRACE_THREAD": f"tid={tid} entered={nanos} exited={nanos + 5}{wait}",
        "SEALTRACE_OBJECT": f'fd={fd} inode={fd} dev=08:01 mode=0100644 name="/out{fd}"',
        "PROCTITLE": 'proctitle="ctrl"',
    }
    stamp = f"msg=audit(1800000000.{serial:03}:{serial + 1}):"
    return "".join(f"type={kind} {stamp} {body}\n" for kind, body in records.items())


@pytest.mark.parametrize(("flags", "lost"), [([], ()), (["--merge"], ()), (["--merge"], (41,))])
def test_only_serials_that_were_lost_are_missing(
    local_cli: Cli, tmp_path: Path, flags: list[str], lost: tuple[int, ...]
) -> None:
    log, templates, reduced = tmp_path / "log", tmp_path / "templates", tmp_path / "reduced"
    log.write_text("".join(write(serial) for serial in SERIALS if serial not in lost))
    templates.write_text(TEMPLATES)
    options = ["--templates", str(templates), "--reduced", str(reduced), *flags]
    assert local_cli.json("templates", "try", log, *options)["templates"][0]["instances"] > 30
    [boot] = local_cli.json("import", reduced)["hosts"][0]["boots"]
    assert (boot["events"], boot["missing_serials"]) == (len(SERIALS) - len(lost), len(lost))
