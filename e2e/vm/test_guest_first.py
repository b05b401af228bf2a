"""Whatever becomes of the tracer, the guest runs on, unless its admin has paused it."""

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from backend.tests.fleet.agents import wait_until
from e2e.guest.image import need
from e2e.vm.machine import Machine, Play, machine
from e2e.vm.tracing import Tracer, agent_vm, tracing

READ, WRITE = 0, 1
both = pytest.mark.parametrize("way", ["hardware", "selective"])


def marks(vm: Machine) -> Play:
    """Each play writes one byte more to /run/mark than the last."""
    return vm.prepare("mark=; while :; do echo $mark >/run/mark; mark=x$mark; pause; done")


def marked(tracer: Tracer) -> list[int]:
    return [int(call["exit"]) for call in tracer.seen.calls(WRITE, name="/run/mark")]


def state(pid: int) -> str:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def await_end(pid: int) -> None:
    wait_until(lambda: state(pid) == "Z")


def freeze(vm: Machine, tracer: Tracer, play: Play) -> None:
    """Leaves the guest at a breakpoint, with a tracer that does not answer."""
    while True:
        os.killpg(tracer.process.pid, signal.SIGSTOP)
        wait_until(lambda: state(tracer.process.pid) == "T")
        # Every few seconds it pauses the guest to look at it.
        if vm.status() != "paused":
            break
        os.killpg(tracer.process.pid, signal.SIGCONT)
    play.start()
    wait_until(lambda: vm.status() == "debug")


@contextmanager
def paused(vm: Machine, tracer: Tracer) -> Iterator[None]:
    # QEMU ignores a pause while the guest is stopped anyway.
    wait_until(lambda: vm.admin("stop") is not None and "is paused" in tracer.said)
    try:
        yield
    finally:
        vm.admin("cont")


@pytest.mark.parametrize("way", ["hardware", pytest.param("selective", marks=pytest.mark.smoke)])
def test_the_guest_runs_on_after_kill_9_of_the_tracers_whole_group(vm: Machine, way: str) -> None:
    play = marks(vm)
    with tracing("--pid", vm.pid, "--intercept", way, "--hold-limit", 3600) as tracer:
        freeze(vm, tracer, play)
        guardian = tracer.guardian
        os.kill(guardian, signal.SIGTERM)
        os.killpg(tracer.process.pid, signal.SIGKILL)
        play.wait()
        await_end(guardian)
    play()
    assert vm.status() == "running"


@both
def test_the_guest_runs_on_whenever_the_kill_comes(vm: Machine, way: str) -> None:
    play = vm.prepare("(while :; do echo >/run/mark; done) & pause; kill $!")
    play()
    for calls in range(1, 9):
        with tracing("--pid", vm.pid, "--intercept", way) as tracer:
            wait_until(lambda: len(marked(tracer)) >= calls)  # noqa: B023
            guardian = tracer.guardian
        await_end(guardian)
        assert vm.status() == "running"
    play()


@both
def test_a_hung_tracer_loses_the_guest_and_says_so_on_waking(vm: Machine, way: str) -> None:
    play = marks(vm)
    with tracing("--pid", vm.pid, "--intercept", way, "--hold-limit", 3) as tracer:
        freeze(vm, tracer, play)
        play.wait()
        play()
        os.killpg(tracer.process.pid, signal.SIGCONT)
        tracer.await_words("Not watching: the tracer did not answer")
        tracer.await_words("Watching", times=2)
        play()
        tracer.detach()
        assert marked(tracer) == [3]
        assert "replaced" not in tracer.said


def test_the_guardian_outwaits_a_qemu_that_is_stuck(vm: Machine) -> None:
    play, sockets = marks(vm), set[str]()

    def count_sockets() -> int:
        with suppress(FileNotFoundError):
            sockets.update(map(os.readlink, Path(f"/proc/{guardian}/fd").iterdir()))
        return sum(name.startswith("socket:") for name in sockets)

    with tracing("--pid", vm.pid, "--hold-limit", 3600) as tracer:
        freeze(vm, tracer, play)
        guardian = tracer.guardian
        before = count_sockets()
        os.kill(vm.pid, signal.SIGSTOP)
    try:
        # It makes one for each attempt.
        wait_until(lambda: count_sockets() >= before + 2)
    finally:
        os.kill(vm.pid, signal.SIGCONT)
    play.wait()
    await_end(guardian)


def test_a_guardian_that_is_killed_is_replaced(vm: Machine) -> None:
    play = marks(vm)
    with tracing("--pid", vm.pid, "--hold-limit", 3600) as tracer:
        os.kill(tracer.guardian, signal.SIGKILL)
        tracer.await_words("is replaced")
        play()
        assert (marked(tracer), "Not watching" in tracer.said) == ([1], False)
        freeze(vm, tracer, play)
        guardian = tracer.guardian
    play.wait()
    await_end(guardian)


@pytest.mark.parametrize("rescue", ["free", "attach"])
def test_a_guest_can_be_freed_after_both_were_killed(vm: Machine, rescue: str) -> None:
    play = marks(vm)
    with tracing("--pid", vm.pid, "--hold-limit", 3600) as tracer:
        freeze(vm, tracer, play)
        os.kill(tracer.guardian, signal.SIGKILL)
    assert vm.status() == "debug"
    if rescue == "free":
        code, said = agent_vm("free", "--pid", vm.pid)
        assert (code, "The guest runs" in said) == (0, True)
        play.wait()
    else:
        with tracing("--pid", vm.pid, "--intercept", "hardware") as tracer:
            play.wait()
            tracer.detach()
    play()


def test_a_pause_misses_nothing(vm: Machine) -> None:
    play = marks(vm)
    with tracing("--pid", vm.pid) as tracer:
        play()
        with paused(vm, tracer):
            play.start()
            assert (vm.status(), marked(tracer)) == ("paused", [1])
        play.wait()
        tracer.await_words("runs again")
        tracer.detach()
        assert (marked(tracer), "Not watching" in tracer.said) == ([1, 2], False)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_nobody_but_its_admin_resumes_a_paused_guest(vm: Machine, ending: int) -> None:
    play = marks(vm)
    with tracing("--pid", vm.pid) as tracer, paused(vm, tracer):
        guardian = tracer.guardian
        tracer.process.send_signal(ending)
        await_end(guardian)
        assert vm.status() == "paused"
        with tracing("--pid", vm.pid) as second:
            second.await_words("is paused")
            second.detach()
        assert "left paused" in agent_vm("free", "--qmp", vm.qmp)[1]
        assert vm.status() == "paused"
    play()


def test_a_resume_in_the_middle_of_a_stop_harms_nothing(vm: Machine) -> None:
    play = marks(vm)
    with tracing("--pid", vm.pid, "--hold-limit", 3600) as tracer:
        freeze(vm, tracer, play)
        vm.admin("cont")
        wait_until(lambda: vm.status() == "debug")
        os.killpg(tracer.process.pid, signal.SIGCONT)
        play.wait()
        tracer.await_words("Not watching: the guest was resumed")
        tracer.await_words("Watching", times=2)
        play()
        tracer.detach()
        assert marked(tracer)[-1] == 2


def test_a_second_tracer_is_refused_and_the_first_goes_on(vm: Machine) -> None:
    play = marks(vm)
    with tracing("--qmp", vm.qmp) as tracer:
        code, said = agent_vm("calls", "--pid", vm.pid)
        assert (code, "A tracer or a debugger is attached" in said) == (2, True)
        play()
        tracer.detach()
        assert marked(tracer) == [1]
    play()


def test_a_reset_is_followed_into_the_new_kernel_until_qemu_ends(tmp_path: Path) -> None:
    with machine(tmp_path) as vm:
        kernel_address = "grep -m1 ' _text$' /proc/kallsyms; cat /proc/sys/kernel/random/boot_id"
        before = vm.guest.run(f"{kernel_address}; sync").out
        with tracing("--pid", vm.pid) as tracer:
            vm.admin("system_reset")
            tracer.await_words("Not watching: the guest rebooted")
            tracer.await_words("Watching", times=2)
            wait_until(lambda: tracer.seen.calls(READ, pid=1))
            # A whole boot would take many thousands of stops.
            tracer.detach()
        vm.guest.await_boot()
        assert vm.guest.run(kernel_address).out != before
        vm.quieten()
        play = vm.prepare("echo o >/proc/sysrq-trigger")
        with tracing("--pid", vm.pid) as tracer:
            play.start()
            tracer.await_words("QEMU has ended")
            assert "Not watching: the guest shut down" in tracer.said
            assert tracer.process.wait() == 0


MEMORY = "-object memory-backend-memfd,id=ram,size=32M,share=on -machine memory-backend=ram"
QMP, GDB = (f"-{name} unix:{name},server=on,wait=off" for name in ("qmp", "gdb"))


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("", "lacks a QMP socket and a gdbstub on a Unix socket and shared memory; start it with"),
        (f"{MEMORY} {GDB}", "lacks a QMP socket; start it with -qmp unix:"),
        (f"{MEMORY} {QMP}", "lacks a gdbstub on a Unix socket; start it with -gdb unix:"),
        (f"{QMP} {GDB}", "-object memory-backend-memfd,id=ram,size=SIZE,share=on"),
        (f"{MEMORY} {QMP} {GDB}", "No x86-64 Linux kernel is running"),
        (f"{MEMORY} {QMP} {GDB}", "use qemu-system-x86_64"),
    ],
)
def test_a_qemu_that_cannot_be_traced_is_told_what_it_lacks(
    tmp_path: Path, options: str, advice: str
) -> None:
    command = f"-accel tcg -m 32 -nodefaults -display none -qmp stdio {options}".split()
    target = "i386" if advice.endswith("x86_64") else "x86_64"
    program, pipe = need(f"qemu-system-{target}", "qemu-system-x86"), subprocess.PIPE
    with subprocess.Popen([program, *command], cwd=tmp_path, stdin=pipe, stdout=pipe) as qemu:
        try:
            qemu.stdout.readline()
            code, said = agent_vm("calls", "--pid", qemu.pid)
            assert (code, advice in said, said.count("\n")) == (2, True, 1), said
            ask = b'{"execute":"qmp_capabilities"}{"execute":"query-status"}'
            qemu.stdin.write(ask)
            qemu.stdin.flush()
            assert b'"running": true' in next(line for line in qemu.stdout if b"status" in line)
        finally:
            qemu.kill()


def test_what_is_no_guest_is_refused(tmp_path: Path) -> None:
    for words, cause in [
        (["--pid", os.getpid()], "is not QEMU"),
        (["--qmp", tmp_path / "none"], "Cannot use the QMP socket"),
        ([], "give --pid, --qmp or --domain"),
    ]:
        code, said = agent_vm("calls", *words)
        assert (code, cause in said) == (2, True), said
