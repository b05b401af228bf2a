"""A guest that can be traced from outside, and that makes no call unless it is told to."""

import json
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from e2e.guest import Guest
from e2e.guest.image import GuestError
from e2e.guest.machine import PATIENCE_SECONDS

# Under emulation each stop takes milliseconds, so nothing else may run.
_QUIETEN = """
auditctl -e 0 >/dev/null
journal=(systemd-journald.{service,socket} systemd-journald-{audit,dev-log}.socket)
systemctl mask --runtime --quiet "${journal[@]}"
systemctl kill auditd
systemctl stop "${journal[@]}"
"""
# `pause` says that the script has come so far, and waits for its cue: one write and one read.
_PARKED = """
exec 9<>/dev/ttyS1
stty raw -echo <&9
pause() {{ echo >&9; read -r cue <&9; }}
trap 'echo "$?" >&9; read -r cue <&9' EXIT
pause
{script}
"""


class Play:
    """A script that waits in the guest, so that starting it and seeing it end take few calls."""

    def __init__(self, line: socket.socket) -> None:
        self._line = line

    def start(self) -> None:
        self._line.sendall(b"\n")

    def wait(self) -> None:
        """Until the script's next `pause`, or its end. Its shell stays."""
        said = b""
        while not said.endswith(b"\n"):
            if not (byte := self._line.recv(1)):
                raise GuestError("The guest is gone.")
            said += byte
        if said.strip() not in (b"", b"0"):
            raise GuestError(f"The script exited with {said.decode().strip()}; see /run/play.log.")

    def __call__(self) -> None:
        self.start()
        self.wait()


class Machine:
    """An unchanged Debian kernel on two vCPUs, with KASLR on and auditing off."""

    def __init__(self, guest: Guest, sockets: Path, line: socket.socket) -> None:
        self.guest = guest
        self.pid = guest.process.pid
        #: The tracer's sockets. The admin has a monitor of their own.
        self.qmp, self.gdb = sockets / "qmp", sockets / "gdb"
        self._admin = sockets / "admin"
        self._line = line

    def quieten(self) -> None:
        self.guest.run(_QUIETEN)

    def reboot(self) -> None:
        self.guest.reboot()
        self.quieten()

    def prepare(self, script: str) -> Play:
        """Parks a `dash -e` script, in place of the last one. Do this before attaching."""
        self.guest.run(
            "[ ! -e /run/play.pid ] || kill -9 $(</run/play.pid) || true\n"
            "cat >/run/play\n"
            "LC_ALL=C setsid dash -e /run/play </dev/null >/run/play.log 2>&1 &\n"
            "echo $! >/run/play.pid",
            _PARKED.format(script=script).encode(),
        )
        play = Play(self._line)
        play.wait()
        return play

    def admin(self, command: str, **arguments: Any) -> Any:
        """Runs a QMP command."""
        with _connected(self._admin) as monitor, monitor.makefile("rb") as lines:
            for request in (
                {"execute": "qmp_capabilities"},
                {"execute": command, "arguments": arguments},
            ):
                monitor.sendall(json.dumps(request).encode())
                answer = next(
                    it for it in map(json.loads, lines) if it.keys() & {"return", "error"}
                )
            return answer["return"]

    def status(self) -> str:
        """`running`, `paused`, or `debug` at a breakpoint."""
        return self.admin("query-status")["status"]


def _connected(path: Path) -> socket.socket:
    line = socket.socket(socket.AF_UNIX)
    line.settimeout(PATIENCE_SECONDS)
    line.connect(str(path))
    return line


@contextmanager
def machine(folder: Path, *qemu_options: str, **guest_options: Any) -> Iterator[Machine]:
    # A socket's path has room for only 107 bytes.
    with tempfile.TemporaryDirectory(prefix="vm-") as sockets:
        listen = f"unix:{sockets}/{{}},server=on,wait=off".format
        options = [
            *("-object", "memory-backend-memfd,id=ram,size=1024M,share=on"),
            *("-machine", "memory-backend=ram", "-gdb", listen("gdb"), "-qmp", listen("qmp")),
            *("-qmp", listen("admin"), "-serial", listen("line")),
            *qemu_options,
        ]
        with (
            Guest(folder, cpus=2, qemu_options=options, **guest_options) as guest,
            _connected(Path(sockets, "line")) as line,
        ):
            running = Machine(guest, Path(sockets), line)
            running.quieten()
            yield running
