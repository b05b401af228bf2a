"""What is read from outside equals what the guest's own /proc says.

SEALTRACE_GUEST_KERNELS may list more kernel images to try, with colons between them. They need
NVMe, ext4 and the virtio console built in, as Debian's cloud kernels have from 6.12 on.
"""

import json
import os
import re
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest

from e2e.guest import Guest
from e2e.guest.machine import KERNEL_OPTIONS

ROOT = Path(__file__).parents[2]
ONE_BACKEND = "-object memory-backend-memfd,id=ram,size={0},share=on -m {0} -M memory-backend=ram"
# The image's drivers are for its own kernel.
NO_DRIVERS = (
    f"{KERNEL_OPTIONS} init=/bin/sh -- -c "
    "\"echo '#!/bin/sh' >/usr/local/sbin/guest-devices; exec /sbin/init\""
)
MACHINES = {
    "pc-with-a-hole": ONE_BACKEND.format("5G").split(),
    "q35-two-backends-five-levels-pti": [
        *("-M", "q35", "-m", "4G", "-cpu", "qemu64,+la57"),
        *("-object", "memory-backend-file,id=low,size=1G,mem-path=/dev/shm,share=on"),
        *("-object", "memory-backend-memfd,id=high,size=3G"),
        *("-numa", "node,memdev=low,cpus=0", "-numa", "node,memdev=high,cpus=1"),
        *("-append", KERNEL_OPTIONS.replace("mitigations=off", "pti=on")),
    ],
} | {
    Path(kernel).name: [*ONE_BACKEND.format("1G").split(), "-kernel", kernel, "-append", NO_DRIVERS]
    for kernel in filter(None, os.environ.get("SEALTRACE_GUEST_KERNELS", "").split(":"))
}

SCENE = """
ip link set lo up
mkdir -m 777 /tmp/scene /run/crowd
mount -t tmpfs scene /tmp/scene
ln -s ../tmp/scene /run/way
(cd /run/crowd; touch a-name-of-several-words; seq 1000 | xargs touch)
printf 1000 >/proc/self/loginuid
unshare --pid --fork --uts --ipc --mount setpriv --reuid alice --regid 50 --clear-groups \
    env LC_ALL=C perl /run/scene.pl 'two words' '' >/run/scene.out 2>&1 &
"""
STAT = "stat -L -c '%Hd:%Ld %i %f %u %g'"
LINKS = f"paste -d '|' <(ls) <({STAT} $(ls)) <(readlink $(ls))"


class Watched:
    def __init__(self, guest: Guest, qmp: Path, program: Path) -> None:
        self.guest, self._qmp, self._program = guest, qmp, program

    def monitor(self, command: str) -> str:
        with socket.socket(socket.AF_UNIX) as line, line.makefile("rb") as lines:
            line.connect(str(self._qmp))
            line.sendall(b'{"execute": "qmp_capabilities"}')
            request = {"execute": "human-monitor-command", "arguments": {"command-line": command}}
            line.sendall(json.dumps(request).encode())
            answers = (said["return"] for said in map(json.loads, lines) if "return" in said)
            return next(answer for answer in answers if isinstance(answer, str))

    def inspect(self, *paths: str, when: str = "CPL=0.*HLT=1") -> Any:
        """Pauses the guest at a moment when the first vCPU's registers match."""
        for _ in range(5000):
            self.monitor("stop")
            try:
                if re.search(when, self.monitor("info registers")):
                    command = [self._program, str(self.guest.process.pid), self._qmp, *paths]
                    return json.loads(subprocess.check_output(command))
            finally:
                self.monitor("cont")
        pytest.fail(f"The first vCPU never showed {when}.")

    def said(self, script: str) -> str:
        return self.guest.run(script).out.strip()


@pytest.fixture(scope="module")
def program() -> Path:
    build = ["cargo", "build", "--locked", "-q", "-p", "sealtrace-vmm", "--example", "inspect"]
    subprocess.run(build, cwd=ROOT, check=True)
    return ROOT / "target/debug/examples/inspect"


@contextmanager
def booted(folder: Path, options: list[str], program: Path) -> Iterator[Watched]:
    with tempfile.TemporaryDirectory(prefix="vm-") as sockets:
        qmp = ["-qmp", f"unix:{sockets}/qmp,server=on,wait=off"]
        with Guest(folder, cpus=2, qemu_options=[*options, *qmp]) as guest:
            yield Watched(guest, Path(sockets, "qmp"), program)


@pytest.fixture(scope="module", params=MACHINES)
def watched(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory, program: Path
) -> Iterator[Watched]:
    with booted(tmp_path_factory.mktemp("memory"), MACHINES[request.param], program) as watched:
        watched.guest.put(Path(__file__).with_name("memory_scene.pl"), "/run/scene.pl")
        watched.guest.run(SCENE)
        watched.guest.wait_for("grep -q -e ready -e scene.pl /run/scene.out")
        assert watched.said("cat /run/scene.out").endswith("ready")
        yield watched


def scene(watched: Watched) -> Any:
    """The scene's process, put together from its pieces."""
    pid = int(watched.said("pgrep -u alice perl"))
    pieces = [process for process in watched.inspect()["processes"] if process["pid"] == pid]
    assert len(pieces) > 1
    lists = ("descriptors", "mappings")
    return pieces[0] | {key: [held for piece in pieces for held in piece[key]] for key in lists}


def test_the_running_kernel_is_found_among_planted_notes(watched: Watched) -> None:
    report = watched.inspect()
    assert report["release"] == watched.said("uname -r")
    assert f"{report['text']:x} T _stext" == watched.said("grep -m1 ' _stext$' /proc/kallsyms")
    assert (report["current"], report["is_running"], report["unread"]) == ("swapper/0", True, 0)
    print(report["release"], report["microseconds"])


def test_it_is_found_from_user_mode_too(watched: Watched) -> None:
    isolates = "pti=on" in watched.said("cat /proc/cmdline")
    flags = set(watched.said("grep -m1 flags /proc/cpuinfo").split())
    assert not isolates or {"pti", "la57"} <= flags
    busy = watched.said("taskset 1 perl -e '1 while 1' >/dev/null 2>&1 & echo $!")
    try:
        assert watched.inspect(when="CPL=3")["boot"] == watched.inspect(when="CPL=")["boot"]
    finally:
        watched.guest.run(f"kill {busy}")


def test_the_list_has_each_user_process_and_no_other(watched: Watched) -> None:
    # Kernel threads have no program, and the lister's own processes come and go.
    lister = "for folder in /proc/[0-9]*; do [ ! -e $folder/exe ] || echo ${folder#/proc/}; done"
    before = set(map(int, watched.said(lister).split()))
    listed = {process["pid"] for process in watched.inspect()["processes"]}
    after = set(map(int, watched.said(lister).split()))
    assert {1} < before & after <= listed
    assert all(pid in before or pid > max(before) for pid in listed)


def test_a_task_is_as_proc_has_it(watched: Watched) -> None:
    process = scene(watched)
    proc = f"cd /proc/{process['pid']};"
    status = dict(re.findall(r"(\w+):\t(.*)", watched.said(f"{proc} cat status")))
    for key, line in {"uids": "Uid", "gids": "Gid"}.items():
        assert process[key] == list(map(int, status[line].split()))
    assert status["NSpid"].split() == [str(process["pid"]), str(process["inner_pid"])]
    assert (process["name"], str(process["ppid"])) == (status["Name"], status["PPid"])
    assert process["arguments"] == ["perl", "/run/scene.pl", "two words", ""]
    for key, script in {
        "login_uid": "cat loginuid",
        "session": "cat sessionid",
        "executable": "readlink exe",
        "working_directory": "readlink cwd",
        "cgroup": "sed -n s/^0:://p cgroup",
        "host_name": "hostname",
    }.items():
        assert str(process[key]) == watched.said(proc + script)
    spaces = watched.said(f"{proc} cd ns; stat -L -c %i mnt pid net user uts ipc").split()
    names = ["mount", "pid", "net", "user", "uts", "ipc"]
    assert process["namespaces"] == dict(zip(names, map(int, spaces), strict=True))
    call = [int(word, 0) for word in watched.said(f"{proc} cat syscall").split()]
    assert process["call"] == call[:2] + call[-2:]


def test_descriptors_and_mappings_are_as_proc_has_them(watched: Watched) -> None:
    process = scene(watched)
    proc = f"/proc/{process['pid']}"
    flags = dict(re.findall(r"(\d+):flags:\s(\d+)", watched.said(f"grep -r flags {proc}/fdinfo")))
    expected = []
    for line in watched.said(f"cd {proc}/fd; {LINKS}").splitlines():
        number, stat, link = line.split("|")
        path = link.removesuffix(" (deleted)") if link.startswith("/") else ""
        expected.append((int(number), stat, path, int(flags[number], 8)))
    held = [(number, it["stat"], it["path"], how) for number, it, how in process["descriptors"]]
    assert held == sorted(expected)

    shared = re.findall(r" ...s .* (/tmp/scene/file (\d+))", watched.said(f"cat {proc}/maps"))
    assert len(shared) == 160
    assert [(it["path"], can_write) for it, can_write in process["mappings"]] == [
        (path, int(number) % 2 == 1) for path, number in shared
    ]


def test_sockets_have_the_addresses_that_their_owner_sees(watched: Watched) -> None:
    objects = {number: held for number, held, _ in scene(watched)["descriptors"]}
    rows = [line.split(",") for line in watched.said("grep , /run/scene.out").splitlines()]
    assert len(rows) == 11
    for number, *addresses in rows:
        read = objects[int(number)]["socket"]
        # An unnamed Unix socket has only a family.
        expected = ["" if address == "0100" else address for address in addresses]
        assert [bytes(read["local"]).hex(), bytes(read["remote"]).hex()] == expected
    for one, other in (0, 1), (3, 4):
        near, far = objects[int(rows[one][0])], objects[int(rows[other][0])]
        assert near["socket"]["peer"] == int(far["stat"].split()[1])
        assert far["socket"]["peer"] == int(near["stat"].split()[1])


def test_names_are_looked_up_through_links_mounts_and_crowds(watched: Watched) -> None:
    names = ["/bin/sh", "/run/way/file 9", "/run/way/../../dev/null", "/run/crowd/1"]
    names.append("/run/crowd/a-name-of-several-words")
    expected = [watched.said(f"{STAT} '{name}'; realpath '{name}'") for name in names]
    watched.guest.run("! test -e /etc/nonesuch")
    *found, missing, unknown = watched.inspect(*names, "/etc/nonesuch", "/etc/unasked")["paths"]
    assert [f"{held['stat']}\n{held['path']}" for held in found] == expected
    assert (missing, unknown) == ("missing", "unknown")


def test_after_a_reboot_the_old_kernel_is_ignored(tmp_path: Path, program: Path) -> None:
    with booted(tmp_path, ONE_BACKEND.format("1G").split(), program) as watched:
        before = watched.inspect()
        watched.guest.cut_power()
        after = watched.inspect()
        assert after["boot"] != before["boot"]
        assert f"{after['text']:x} T _stext" == watched.said("grep -m1 ' _stext$' /proc/kallsyms")
