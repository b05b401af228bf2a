"""Programs that a monitor holds, and what they notice of it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from e2e.guest import Guest
from e2e.monitor.watching import SOCKET, Job, User
from e2e.probe.workloads import workload

OPENS = "--file key --on open --fields pid"
#: More than a pipe and a small buffer hold.
MANY = 6000


def install(guest: Guest, name: str) -> None:
    if guest.run(f"test -e /usr/local/bin/{name}", check=False).code:
        program = workload(name, Path(__file__).with_name("workloads"))
        guest.put(program, f"/usr/local/bin/{name}", 0o755)


def start_witness(user: User, arguments: str) -> Job:
    """It opens `key` once there is a file `go`."""
    install(user.guest, "witness")
    user.run("test -e key || touch key")
    job = user.start(f"witness key {arguments} gate")
    user.run("until_true test -s child")
    return job


def await_state(user: User, state: str) -> None:
    """Of the witness's child: `t` in a quiet hold, `T` when it is stopped."""
    user.run(f"until_true grep -q '^State:.{state}' /proc/$(cat child)/status")


def noticed(user: User) -> Any:
    """Once the witness has ended."""
    return json.loads(user.run("until_true test -s noticed; cat noticed").out)


def broker_status(guest: Guest) -> Any:
    return json.loads(guest.run("sealtrace-agent broker --status --json").out)


def assert_broker_serves(user: User) -> None:
    user.run("touch sample")
    assert len(user.watch("--file sample --on open", ": <sample")) == 1


@contextmanager
def hanging_file(root: User) -> Iterator[Job]:
    """`/mnt/hanging` answers users, but not the broker."""
    install(root.guest, "rude")
    root.run("""
        grep -qw fuse /proc/filesystems || insmod /lib/modules/*/kernel/fs/fuse/fuse.ko*
        mkdir -p /mnt; touch /mnt/hanging
    """)
    server = root.start("rude /mnt/hanging hang", ready="done")
    try:
        yield server
    finally:
        server.stop("KILL")
        root.run("umount -l /mnt/hanging")


def hang_a_thread(user: User, server: Job) -> None:
    """One of the broker's, where not even SIGKILL ends it."""
    user.start(f"rude {SOCKET} descriptors /mnt/hanging", ready="done")
    server.user.run(f"until_true grep -q hangs {server.files}.err")
