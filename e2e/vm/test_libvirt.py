"""A real libvirt in session mode, in a home of its own. Its guest is a kernel and one process."""

import os
import re
import shutil
import signal
import socket
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from backend.tests.fleet.agents import wait_until
from e2e.guest.image import cached_image, need
from e2e.probe.workloads import workload
from e2e.vm.tracing import Tracer, agent_vm, tracing

WRITE, NOBODY = 1, 65534
DOMAIN = """
<domain type='qemu'>
  <name>web01</name> <memory unit='MiB'>256</memory> <vcpu>2</vcpu>
  <os>
    <type arch='x86_64' machine='q35'>hvm</type>
    <kernel>{home}/kernel</kernel> <initrd>{home}/initrd</initrd>
    <cmdline>console=ttyS0 no_timer_check pti=on -- ticker</cmdline>
  </os>
  <features><acpi/></features>
  <devices>
    <controller type='usb' model='none'/> <memballoon model='none'/>
    <serial type='file'><source path='{home}/console'/></serial>
  </devices>
  {more}
</domain>
"""


class Session:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.env = {"PATH": os.environ["PATH"], "HOME": str(home), "LC_ALL": "C"}
        # For root, libvirt has only the system's mode.
        others = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        self.as_owner = {"env": self.env, "cwd": home, **(others if os.geteuid() == 0 else {})}

    def virsh(self, *words: str) -> str:
        command = [need("virsh", "libvirt-clients"), "--quiet", "-c", "qemu:///session", *words]
        done = subprocess.run(command, capture_output=True, text=True, **self.as_owner)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def start(self, more: str) -> None:
        (self.home / "domain.xml").write_text(DOMAIN.format(home=self.home, more=more))
        self.virsh("create", "domain.xml")


def initrd(program: bytes) -> bytes:
    """A cpio archive with just /init."""
    archive = b""
    for name, mode, data in [(b"init\0", 0o100755, program), (b"TRAILER!!!\0", 0, b"")]:
        fields = [1, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name), 0]
        for part in (b"070701" + b"".join(b"%08x" % field for field in fields) + name, data):
            archive += part + bytes(-len(part) % 4)
    return archive


@pytest.fixture
def libvirt() -> Iterator[Session]:
    with TemporaryDirectory(prefix="virt-") as folder:
        session = Session(home := Path(folder))
        shutil.copy(cached_image().kernel, home / "kernel")
        (home / "initrd").write_bytes(
            initrd(workload("scenes", Path(__file__).parent).read_bytes())
        )
        settings = home / ".config/libvirt/qemu.conf"
        settings.parent.mkdir(parents=True)
        settings.write_text('stdio_handler = "file"\nmax_core = 0\n')
        for path in [home, *home.rglob("*")]:
            os.chown(path, session.as_owner.get("user", -1), session.as_owner.get("group", -1))
        with subprocess.Popen([need("libvirtd", "libvirt-daemon")], **session.as_owner) as daemon:
            try:
                wait_until((home / ".cache/libvirt/libvirt-sock").exists)
                yield session
            finally:
                with suppress(FileNotFoundError, ProcessLookupError):
                    pid_file = home / ".cache/libvirt/qemu/run/web01.pid"
                    os.kill(int(pid_file.read_text()), signal.SIGKILL)
                daemon.kill()


def await_tick(tracer: Tracer) -> None:
    before = len(tracer.seen.calls(WRITE, name="/ticks", pid=1))
    wait_until(lambda: len(tracer.seen.calls(WRITE, name="/ticks", pid=1)) > before)


def assert_let_go_while_migrated(libvirt: Session, tracer: Tracer) -> None:
    """The suite's usual guest has a disk that cannot migrate."""
    path = libvirt.home / "destination"
    with socket.socket(socket.AF_UNIX) as never_read:
        never_read.bind(str(path))
        never_read.listen()
        path.chmod(0o777)
        libvirt.virsh("qemu-monitor-command", "web01", "--hmp", f"migrate -d unix:{path}")
        tracer.await_words("Not watching: the guest was being migrated")
        watches = tracer.said.count("Watching")
        libvirt.virsh("qemu-monitor-command", "web01", "--hmp", "migrate_cancel")
    tracer.await_words("Watching", times=watches + 1)
    await_tick(tracer)


def test_a_domain_is_traced_once_it_has_the_xml_that_the_error_names(libvirt: Session) -> None:
    def attempt() -> tuple[int, str]:
        return agent_vm("calls", "--domain", "web01", env=libvirt.env)

    assert "libvirt runs no domain named web01" in attempt()[1]
    libvirt.start("")
    code, advice = attempt()
    assert code == 2
    libvirt.virsh("destroy", "web01")
    elements = re.findall(
        r"<(?:memoryBacking|commandline).*?</(?:memoryBacking|commandline)>", advice
    )
    assert len(elements) == 2, advice
    libvirt.start("".join(elements).replace("FOLDER", str(libvirt.home)))

    console = libvirt.home / "console"
    wait_until(lambda: "Run /init" in console.read_text(errors="replace"))
    options = ("--domain", "web01")
    with tracing(*options, env=libvirt.env) as tracer:
        await_tick(tracer)
        wait_until(lambda: libvirt.virsh("suspend", "web01") == "" and "is paused" in tracer.said)
        assert libvirt.virsh("domstate", "web01") == "paused"
        libvirt.virsh("resume", "web01")
        await_tick(tracer)
        libvirt.virsh("reset", "web01")
        tracer.await_words("Not watching: the guest rebooted")
        tracer.await_words("Watching", times=2)
        await_tick(tracer)
        assert_let_go_while_migrated(libvirt, tracer)
        tracer.detach()
    wait_until(lambda: libvirt.virsh("domstate", "web01") == "running")

    with tracing(*options, "--intercept", "hardware", env=libvirt.env) as tracer:
        await_tick(tracer)
        libvirt.virsh("destroy", "web01")
        tracer.await_words("QEMU has ended")
