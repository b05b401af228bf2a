"""Both ways of intercepting, against what the scenes are known to do and what the probe sees.

SEALTRACE_GUEST_KERNELS may list more kernel images to try, as for `test_memory`.
"""

import os
from collections import Counter
from operator import itemgetter
from pathlib import Path

import pytest

from e2e.probe.recording import I386, Event, Recorder, Recording
from e2e.probe.workloads import workload
from e2e.vm.machine import Machine, machine
from e2e.vm.test_memory import NO_DRIVERS
from e2e.vm.tracing import agent_vm, tracing

READ, WRITE, CLONE, VFORK, EXECVE, FTRUNCATE, EXIT_GROUP, OPENAT = 0, 1, 56, 58, 59, 77, 231, 257
STAGE = "/root/stage"
CLEAR = f"rm -rf {STAGE}; mkdir -m 777 {STAGE}"
OTHER_KERNELS = os.environ.get("SEALTRACE_GUEST_KERNELS", "").split(":")

both = pytest.mark.parametrize("way", ["hardware", "selective"])


def prepare(vm: Machine, script: str):
    vm.guest.put(workload("scenes", Path(__file__).parent), "/usr/local/bin/scenes", 0o755)
    return vm.prepare(f"{CLEAR}; cd {STAGE}; pause\n{script}")


def watch(vm: Machine, way: str, script: str) -> Recording:
    play = prepare(vm, script)
    play()
    with tracing("--pid", vm.pid, "--intercept", way) as tracer:
        play()
        seen = tracer.detach()
        assert way == "selective" or tracer.count("breakpoints") == 4
    return seen


def kind(record: dict[str, str]) -> str:
    """A file's name within the stage, or else its type."""
    name = record.get("name", "").removeprefix(f"{STAGE}/")
    return name or {"010": "pipe", "014": "socket"}[record["mode"][:3]]


def moves(seen: Recording) -> set[tuple[object, ...]]:
    """The number, the result and the descriptors of each call in a scene."""
    return {
        (int(call["syscall"]), int(call["exit"]), *map(kind, call.all("OBJECT")))
        for call in seen.events
        if call["comm"] == "scenes" and call.get("exit")
    }


def names(seen: Recording, number: int, **fields: object) -> list[list[str]]:
    return [
        [f"{role} {name.removeprefix(f'{STAGE}/')}" for role, name, _ in call.paths]
        for call in seen.calls(number, comm="scenes", **fields)
    ]


@both
def test_each_way_to_move_data_is_seen(vm: Machine, way: str) -> None:
    seen = watch(vm, way, "scenes movers")
    unsupported = -95
    assert moves(seen) >= {
        *[(0, 1, "from"), (17, 2, "from"), (19, 3, "from"), (295, 4, "from"), (327, 5, "from")],
        *[(18, 999, "from"), (1, 6, "to"), (20, 7, "to"), (296, 8, "to"), (328, 9, "to")],
        *[(326, 10, "from", "to"), (40, 11, "to", "from"), (275, 12, "from", "pipe")],
        *[(276, 12, "pipe", "pipe"), (278, 13, "pipe"), (44, 14, "socket"), (45, 14, "socket")],
        *[(46, 15, "socket"), (47, 15, "socket"), (307, 1, "socket"), (299, 1, "socket")],
        *[(53, 0, "socket", "socket"), (FTRUNCATE, 0, "to")],
    }
    reflinks = [[*map(kind, call.all("OBJECT"))] for call in seen.calls(16, exit=unsupported)]
    assert reflinks == [["to", "from"]] * 2
    assert [kind(call.all("OBJECT")[0]) for call in seen.calls(9)] == ["to"]
    *opens, [nameless] = names(seen, OPENAT)
    assert opens == [["CREATE from"], ["CREATE to"], ["NORMAL to"]]
    assert nameless.startswith("NORMAL #")
    assert names(seen, 76) + names(seen, 86) == [["NORMAL to"], ["NORMAL to", "CREATE also"]]
    assert names(seen, 82) == [["DELETE from", "DELETE also", "CREATE also"]]
    assert seen.calls(87)[0].paths == [("DELETE", f"{STAGE}/also", seen.calls(82)[0].paths[0][2])]
    assert not [call for call in seen.events if call["comm"] == "scenes" and call.get("what")]


@both
def test_32_bit_calls_are_no_way_around(vm: Machine, way: str) -> None:
    seen = watch(vm, way, "scenes compat")
    narrow = Recording([call for call in seen.events if call["arch"] == I386], "", "")
    assert moves(narrow) >= {
        *[(5, 3, "from"), (4, 99, "from"), (3, 1, "from"), (180, 2, "from"), (146, 3, "to")],
        *[(187, 4, "to", "from"), (102, 5, "socket"), (194, 0, "to")],
    }
    ends = [(call["a0"], call.get("family")) for call in seen.calls(102, I386)]
    assert ends == [("9", "1"), ("a", "1")]
    mapped = [kind(call.all("OBJECT")[0]) for old in (90, 192) for call in seen.calls(old, I386)]
    assert mapped == ["from", "to"]
    assert names(seen, 38, arch=I386) == [["DELETE from", "CREATE moved"]]
    assert names(seen, 10, arch=I386) == [["DELETE moved"]]
    [fork], [started] = seen.calls(2, I386), seen.calls(11, I386, exit=0)
    assert fork.all("CHILD")[0]["pid"] == fork["exit"] == started["pid"]


@pytest.mark.parametrize("kernel", [*filter(None, OTHER_KERNELS)])
def test_other_kernels(tmp_path: Path, kernel: str) -> None:
    with machine(tmp_path, "-kernel", kernel, "-append", NO_DRIVERS) as vm:
        test_each_way_to_move_data_is_seen(vm, "selective")
        test_32_bit_calls_are_no_way_around(vm, "selective")
        test_a_call_may_sleep_migrate_or_never_return(vm, "selective")
        if vm.guest.run("grep -qw syscall_exit_to_user_mode /proc/kallsyms", check=False).code:
            code, said = agent_vm("calls", "--pid", vm.pid, "--intercept", "hardware")
            assert (code, "use --intercept selective" in said) == (2, True)
        else:
            test_a_call_may_sleep_migrate_or_never_return(vm, "hardware")


test_other_kernels.__test__ = any(OTHER_KERNELS)


@pytest.mark.parametrize("way", [pytest.param("hardware", marks=pytest.mark.smoke), "selective"])
def test_two_vcpus_at_once_lose_and_mix_nothing(vm: Machine, way: str) -> None:
    seen = watch(vm, way, "scenes crowd")
    for name, first in [("even", 2), ("odd", 3)]:
        writes = seen.calls(WRITE, name=f"{STAGE}/{name}")
        assert [int(call["exit"]) for call in writes] == [*range(first, 42, 2)]
        assert all(int(call["a2"], 16) == int(call["exit"]) for call in writes)
        assert len({call["tid"] for call in writes}) == 1


@both
def test_a_call_may_sleep_migrate_or_never_return(vm: Machine, way: str) -> None:
    seen = watch(vm, way, "scenes sleeper")
    [fork], [vfork] = seen.calls(CLONE, comm="scenes"), seen.calls(VFORK, comm="scenes")
    child, crasher = fork["exit"], vfork["exit"]
    [woken], [waker] = seen.calls(READ, pid=child, a2="63"), seen.calls(WRITE, exit=7)
    assert (woken["exit"], woken["inode"]) == ("7", waker["inode"])
    assert int(woken["entered"]) < int(waker["entered"]) < int(woken["exited"])
    assert seen.calls(WRITE, pid=child, exit=0), "it woke up on the same vCPU"
    ends = [(end["pid"], end["a1"]) for end in seen.calls(EXIT_GROUP)]
    assert ends == [(child, "f"), (crasher, "b"), (fork["pid"], "0")]
    for made in (fork, vfork):
        own = [call for call in seen.events if call["pid"] == made["exit"]]
        assert seen.events.index(made) < seen.events.index(own[0])


@both
def test_a_call_that_was_asleep_before_attaching_is_seen(vm: Machine, way: str) -> None:
    [cue, *_] = watch(vm, way, "true").calls(READ, name="/dev/ttyS1")
    assert (cue["exit"], cue["what"], cue["comm"]) == ("1", "entry", "dash")


@both
def test_a_success_that_seccomp_fakes_is_not_believed(vm: Machine, way: str) -> None:
    seen = watch(vm, way, "scenes faker")
    assert seen.calls(WRITE, name=f"{STAGE}/kept")
    assert not seen.calls(FTRUNCATE)


@both
def test_a_process_that_jumps_to_a_breakpoint_makes_no_call(vm: Machine, way: str) -> None:
    address, *_ = vm.guest.run("grep -w taskstats_exit /proc/kallsyms").stdout.decode().split()
    seen = watch(vm, way, f"TO={address} scenes jumper || true")
    assert [end["a0"] for end in seen.calls(EXIT_GROUP, comm="scenes")] == ["b"]


def test_the_file_that_is_truncated_is_taken_from_the_kernel(vm: Machine) -> None:
    assert names(watch(vm, "selective", "scenes alias"), 76) == [["NORMAL emptied"]]


def test_other_calls_cost_no_stop_even_while_a_read_sleeps(vm: Machine) -> None:
    play = prepare(vm, "mkfifo never; cat <>never & sleep 1; pause; scenes idler; kill $!")
    play()
    play()
    with tracing("--qmp", vm.qmp) as tracer:
        play()
        assert tracer.detach().calls(EXECVE, comm="scenes")
        assert tracer.count("stops") < 50, "the scene makes 3,000 calls"


def essence(call: Event) -> tuple[object, ...]:
    """All but what differs from run to run: times, pids, addresses, ports and inodes."""
    kept = ["arch", "syscall", "success", "uid", "comm", "exe", "fd", "mode", "dev", "ouid", "name"]
    kept += ["nametype", "family", "style", "cwd", "argc", "flags", "fd0", "host_name", "what"]
    return tuple(
        (kind, *(f"{name}={record[name]}" for name in kept if name in record))
        for kind, record in sorted(call.records, key=itemgetter(0))
        if not record.get("name", "").startswith("/run/")
    )


@pytest.mark.parametrize(
    "scene",
    [
        "known_files names",
        "known_files lifetimes",
        "known_files container",
        "known_files compat",
        "known_sockets",
    ],
)
def test_the_calls_are_those_that_the_probe_gives(vm: Machine, scene: str) -> None:
    inside = Recorder(Path(STAGE), vm.guest)
    program, *words = scene.split()
    vm.guest.run(CLEAR)
    probed = inside.record(inside.workload(program), *words)
    traced = watch(vm, "hardware", f"{scene} 9>&-")

    def calls(seen: Recording) -> Counter[tuple[object, ...]]:
        own = [call for call in seen.events if call["comm"] == program and call.get("syscall")]
        return Counter(map(essence, own))

    assert len(calls(probed)) > 4
    assert calls(traced) == calls(probed)
