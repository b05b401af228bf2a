"""A running guest."""

import shlex
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, Self

from e2e.guest.image import GuestError, cached_image, need

#: The guest's name for this machine's loopback.
HOST = "host.test"
HOST_ADDRESS = "10.0.2.100"
# Only a guard against a hang, never a measure of speed.
PATIENCE_SECONDS = 600

_RELAY = Path(__file__).with_name("relay.py")
KERNEL_OPTIONS = (
    "root=/dev/nvme0n1 rootwait rw console=ttyS0 quiet mitigations=off no_timer_check "
    # The emulated counter is steady, and any other clock takes a device access to read.
    "tsc=reliable "
    "audit=1 audit_backlog_limit=8192"
)


class Outcome(NamedTuple):
    code: int
    stdout: bytes
    stderr: bytes

    @property
    def out(self) -> str:
        return self.stdout.decode(errors="replace")

    @property
    def err(self) -> str:
        return self.stderr.decode(errors="replace")


class Guest:
    """Boots on entering a `with` block and is gone after it. Use it from one thread at a time.

    The host name is web01, auditd runs with Debian's defaults, and the user alice may sudo.
    """

    def __init__(
        self,
        folder: Path,
        reach: Sequence[int] = (),
        packages: Sequence[str] = (),
        cpus: int = 1,
        qemu_options: Sequence[str] = (),
    ) -> None:
        """`folder` gets the console's log. `reach` lists the only ways out: ports of `HOST`."""
        folder.mkdir(parents=True, exist_ok=True)
        self.console = folder / "console.txt"
        image = cached_image(packages)
        forwards = "".join(f",guestfwd={_forward(port)}" for port in reach)
        self._command = [
            # The kernel ends QEMU if the test is killed before it can.
            *(need("setpriv", "util-linux"), "--pdeathsig", "KILL"),
            need("qemu-system-x86_64", "qemu-system-x86"),
            *("-accel", "tcg", "-m", "1024", "-smp", str(cpus), "-nodefaults", "-display", "none"),
            *("-kernel", str(image.kernel), "-append", KERNEL_OPTIONS, "-serial", "stdio"),
            *("-drive", f"file={_escaped(str(image.disk))},format=raw,if=none,id=disk,snapshot=on"),
            *("-device", "nvme,serial=disk,drive=disk"),
            *("-netdev", f"user,id=net,restrict=on,ipv6=off{forwards}"),
            *("-device", "virtio-net-pci,netdev=net,romfile="),
            *("-device", "virtio-serial-pci", "-device", "virtserialport,chardev=commands"),
            *qemu_options,
        ]

    def __enter__(self) -> Self:
        with ExitStack() as resources:
            self._port, theirs = socket.socketpair()
            resources.enter_context(self._port)
            self._port.settimeout(PATIENCE_SECONDS)
            self._answers = resources.enter_context(self._port.makefile("rb"))
            with theirs, self.console.open("wb") as console:
                self.process = subprocess.Popen(
                    [*self._command, "-chardev", f"socket,id=commands,fd={theirs.fileno()}"],
                    stdin=subprocess.DEVNULL,
                    stdout=console,
                    stderr=console,
                    pass_fds=[theirs.fileno()],
                )
            resources.enter_context(self.process)
            resources.callback(self.process.kill)
            self.await_boot()
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def run(self, script: str, stdin: bytes = b"", check: bool = True) -> Outcome:
        """Run a script as root, with `bash -e -o pipefail`. Background jobs outlive it."""
        self._send(script, stdin)
        code, out_bytes, err_bytes = map(int, self._receive().split())
        outcome = Outcome(code, self._receive(out_bytes), self._receive(err_bytes))
        if check and code:
            raise GuestError(f"{script}\nexited with {code}:\n{outcome.out}{outcome.err}")
        return outcome

    def run_as(self, user: str, script: str, check: bool = True) -> Outcome:
        """Run a script as if `user` had logged in: the audit trail gets a login id and session."""
        user = shlex.quote(user)
        login = (
            f"printf %s $(id -u {user}) >/proc/self/loginuid\n"
            f"exec setpriv --reuid {user} --regid {user} --init-groups --reset-env "
            "bash -e -o pipefail -c 'eval \"$(cat)\"'"
        )
        return self.run(login, script.encode(), check)

    def wait_for(self, script: str) -> Outcome:
        """Repeat a script until it succeeds."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (outcome := self.run(script, check=time.monotonic() > deadline)).code:
            time.sleep(0.3)
        return outcome

    def put(self, content: Path | bytes, path: str, mode: int = 0o644) -> None:
        data = content.read_bytes() if isinstance(content, Path) else content
        self.run(f"install -D -m {mode:o} /dev/stdin {shlex.quote(path)}", data)

    def get(self, path: str) -> bytes:
        return self.run(f"cat {shlex.quote(path)}").stdout

    def reboot(self) -> None:
        self._send("systemctl reboot")
        self.await_boot()

    def cut_power(self) -> None:
        """Boot again at once, losing whatever has not reached the disk."""
        self._send("echo b >/proc/sysrq-trigger")
        self.await_boot()

    def await_boot(self) -> None:
        while not self._receive().endswith(b"ready\n"):
            pass
        self.run("systemctl is-system-running --wait", check=False)

    def _send(self, script: str, stdin: bytes = b"") -> None:
        text = script.encode()
        self._port.sendall(b"%d %d\n%b%b" % (len(text), len(stdin), text, stdin))

    def _receive(self, size: int | None = None) -> bytes:
        """That many bytes, or a line."""
        try:
            data = self._answers.readline() if size is None else self._answers.read(size)
        except OSError:
            data = b""
        if len(data) < (1 if size is None else size):
            self.process.kill()
            console = self.console.read_text(errors="replace")[-4000:]
            raise GuestError(f"The guest does not answer. Its console ends:\n{console}")
        return data


def _forward(port: int) -> str:
    relay = shlex.join([sys.executable, "-IS", str(_RELAY), str(port)])
    return f"tcp:{HOST_ADDRESS}:{port}-cmd:{_escaped(relay)}"


def _escaped(value: str) -> str:
    return value.replace(",", ",,")
