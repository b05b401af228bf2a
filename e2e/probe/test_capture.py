"""What the probe records, against what the workloads know. Most tests run on both kernels."""

import shlex
import time
from pathlib import Path

import pytest

from e2e.guest.machine import Guest
from e2e.probe.recording import I386, Event, Recorder, Recording

READ, WRITE, MMAP, PWRITE, CONNECT, ACCEPT = 0, 1, 9, 18, 42, 43
SENDTO, RECVFROM, SENDMSG, RECVMSG, CLONE, EXECVE, KILL = 44, 45, 46, 47, 56, 59, 62
CHDIR, RENAME, MKDIR, UNLINK, SYMLINK, CHMOD, LCHOWN, MOUNT = 80, 82, 83, 87, 88, 90, 94, 165
CLOCK_NANOSLEEP, EXIT_GROUP, OPENAT, UNLINKAT, LINKAT = 230, 231, 257, 263, 265
PROCESS_VM_READV, RENAMEAT2 = 310, 316


both = pytest.mark.parametrize(
    "recorder", [pytest.param("here", marks=pytest.mark.smoke), "guest"], indirect=True
)


@pytest.fixture
def in_guest(guest: Guest, tmp_path: Path) -> Recorder:
    return Recorder(tmp_path, guest)


def scene(recorder: Recorder, name: str, *options: str) -> Recording:
    return recorder.record(recorder.workload("known_files"), name, options=options)


def only(events: list[Event]) -> Event:
    (event,) = events
    return event


def loopback(port: int) -> str:
    return f"0200{port:04X}7F000001" + "00" * 8


@both
def test_names_have_their_inodes_and_roles(recorder: Recorder) -> None:
    seen, top = scene(recorder, "names"), recorder.folder
    a, b, c, d, s = (seen.facts[name] for name in "abcds")

    def paths(number: int) -> list[tuple[str, str, int | None]]:
        found = (path for call in seen.calls(number) for path in call.paths)
        return [(role, name.replace(str(top), "~"), inode) for role, name, inode in found]

    assert paths(MKDIR) == [("CREATE", "~/d", d)]
    assert paths(SYMLINK) == [("UNKNOWN", "d", None), ("CREATE", "~/s", s)]
    assert [path for path in paths(OPENAT) if path[1].startswith("~")] == [
        *[("CREATE", "~/d/a", a), ("NORMAL", "~/d", d), ("CREATE", "~/d/b", b)],
        *[("CREATE", "~/d/c", c), ("NORMAL", "~/d/a", a), ("UNKNOWN", "~/d/missing", None)],
        ("NORMAL", "~/e/c", a),
    ]
    assert paths(LINKAT) == [("NORMAL", "~/d/a", a), ("CREATE", "~/hard", a)]
    assert paths(CHMOD) + paths(LCHOWN) == [("NORMAL", "~/d/a", a), ("NORMAL", "~/s", s)]
    assert paths(RENAME) == [
        *[("DELETE", "~/d/b", b), ("DELETE", "~/hard", a), ("CREATE", "~/hard", b)],
        *[("DELETE", "~/d", d), ("CREATE", "~/e", d)],
    ]
    assert paths(RENAMEAT2) == [
        *[("DELETE", "~/d/a", a), ("DELETE", "~/d/c", c)],
        *[("CREATE", "~/d/c", a), ("CREATE", "~/d/a", c)],
    ]
    assert paths(UNLINKAT) + paths(CHDIR) == [("DELETE", "~/d/a", c), ("NORMAL", "~/e", d)]
    assert only(seen.calls(OPENAT, exit=-13))["uid"] == "1"

    written = [call["name"] for call in seen.calls(WRITE) if call["a0"] != "1" and call.get("name")]
    assert written[-4:] == [f"{top}/d/c", f"{top}/e/c", "memfd:note", "[eventfd]"]
    mapped = only(seen.calls(MMAP, inode=a))
    assert mapped.all("MMAP") == [{"fd": mapped["fd"], "flags": "0x1"}]
    assert (mapped["mode"], mapped["ouid"]) == ("0100600", "0")


@both
def test_forks_threads_signals_and_ends(recorder: Recorder) -> None:
    seen = scene(recorder, "lifetimes")
    parent, quitter, victim = (seen.facts[name] for name in ["parent", "quitter", "victim"])
    assert seen.calls(WRITE, pid=parent, tid=seen.facts["thread"])
    ends = {int(end["pid"]): (end["a0"], end["a1"], end["exe"]) for end in seen.calls(EXIT_GROUP)}
    program = recorder.workload("known_files")
    assert ends == {
        quitter: ("7", "0", program),
        victim: ("0", "9", program),
        parent: ("0", "0", program),
    }
    assert len(seen.calls(EXIT_GROUP)) == 3
    fork = only(seen.calls(CLONE, exit=quitter))
    assert fork.all("CHILD")[0]["pid"] == str(quitter)
    assert seen.events.index(fork) < seen.events.index(only(seen.calls(EXIT_GROUP, pid=quitter)))
    kill = only(seen.calls(KILL))
    assert (kill["opid"], kill["after_wait"]) == (str(victim), str(CLOCK_NANOSLEEP))
    assert int(kill["wait_entered"]) < int(kill["entered"]) < int(kill["exited"])


@both
def test_an_exec_names_its_script_interpreter_and_loader(recorder: Recorder) -> None:
    made = "printf '#!/bin/sh\\n/bin/true $(seq 9000)' >script; chmod +x script"
    listed = "for name in script /bin/sh /lib64/ld-linux-x86-64.so.2; do realpath $name; done"
    files = recorder.run(f"{made}; {listed}")[0].split()
    seen = recorder.record("./script", "two words", "")
    script = seen.calls(EXECVE, exit=0, comm="script")[0]
    assert [name for _, name, _ in script.paths] == files
    assert script.arguments == ["/bin/sh", "./script", "two words", ""]
    assert (script["cwd"], script["exe"]) == (str(recorder.folder), files[1])
    long = only(seen.calls(EXECVE, comm="true"))
    assert long.arguments[1:4000] == [str(number) for number in range(1, 4000)]
    assert long.all("INCOMPLETE") == [{"what": "arguments", "argc": "9001"}]


@both
def test_a_tracer_can_neither_hide_nor_rewrite_an_exec(recorder: Recorder) -> None:
    assert only(scene(recorder, "traced").calls(EXECVE, comm="true")).arguments == ["original"]


@both
def test_sockets_have_their_addresses_peers_and_passed_descriptors(recorder: Recorder) -> None:
    seen = recorder.record(recorder.workload("known_sockets"))
    facts = seen.facts
    server, client = loopback(facts["server_port"]), loopback(facts["client_port"])
    connect, to_door = seen.calls(CONNECT)
    assert (connect["saddr"], connect["local"], connect["remote"]) == (server, client, server)
    assert seen.calls(ACCEPT)[0]["saddr"] == client
    assert only(seen.calls(WRITE, local=server))["remote"] == client
    assert only(seen.calls(SENDTO))["saddr"] == loopback(facts["receiver_port"])
    assert only(seen.calls(RECVFROM))["saddr"] == loopback(facts["sender_port"])
    assert bytes.fromhex(to_door["remote"]) == b"\1\0door\0"
    assert to_door["cwd"] == str(recorder.folder)
    assert only(seen.calls(SENDMSG, inode=facts["client"]))["peer"] == str(facts["server"])
    passed = only(seen.calls(RECVMSG)).all("OBJECT")[1]
    assert (int(passed["fd"]), int(passed["inode"])) == (facts["received"], facts["pipe"])


@both
def test_a_container_has_its_own_paths_and_the_hosts_pids(recorder: Recorder) -> None:
    seen = scene(recorder, "container")
    init = seen.facts["init"]
    removal = only(seen.calls(UNLINK, pid=init))
    assert removal.paths == [("DELETE", "/data/inner", seen.facts["inner"])]
    assert (removal["inner_pid"], removal["host_name"]) == ("1", "box")
    assert removal["mnt_ns"] == str(seen.facts["mnt_ns"])
    names = [name for _, name, _ in seen.calls(MOUNT)[1].paths]
    assert names == [f"{recorder.folder}/root/data", "scratch"]
    child = only(seen.calls(CLONE, pid=init, exit=2)).all("CHILD")[0]["pid"]
    assert only(seen.calls(EXIT_GROUP, inner_pid=2))["pid"] == child
    assert only(seen.calls(KILL))["opid"] == only(seen.calls(PROCESS_VM_READV))["opid"] == child


@both
def test_32_bit_calls_are_seen(recorder: Recorder) -> None:
    seen = scene(recorder, "compat")
    assert only(seen.calls(5, I386)).paths == [
        ("CREATE", f"{recorder.folder}/old", seen.facts["old"])
    ]
    assert only(seen.calls(4, I386))["inode"] == str(seen.facts["old"])
    socket = only(seen.calls(102, I386))
    assert (socket["fd"], socket["family"]) == (str(seen.facts["socket"]), "1")
    assert socket.all("SOCKETCALL")[0]["a0"] == "1"


@both
def test_a_siblings_dup2_cannot_hide_a_write(recorder: Recorder) -> None:
    seen = scene(recorder, "race", "--ring-mib", "64")
    content = recorder.run("tr '\\0' . <secret")[0].ljust(1501, ".")
    writes = [call for call in seen.calls(PWRITE) if call["a3"] != "0"]
    assert len(writes) == 1500
    for call in writes:
        used = seen.facts["secret" if content[int(call["a3"], 16)] == "x" else "decoy"]
        named = [int(found["inode"]) for found in call.all("OBJECT")]
        assert used in named
        assert len(named) == 1 or call["what"] == "descriptor"
        # The guest's kernel takes the hooks, which leave no doubt.
        assert recorder.guest is None or not call.all("INCOMPLETE")


@both
def test_a_full_ring_is_counted_exactly(recorder: Recorder) -> None:
    whole = scene(recorder, "flood", "--ring-mib", "16")
    seen = scene(recorder, "flood", "--ring-mib", "1")
    assert (whole.lost, len(whole.calls(WRITE, name="/dev/null"))) == (0, 15000)
    assert seen.lost > 2000
    assert len(seen.events) + seen.lost == len(whole.events)
    assert not seen.calls(OPENAT, name=f"{recorder.folder}/late")
    assert only(seen.calls(WRITE, exit=5))["name"] == f"{recorder.folder}/late"


@both
def test_missing_privileges_are_explained(recorder: Recorder) -> None:
    command = f"setpriv --bounding-set -all --inh-caps -all {recorder.agent} record -- true"
    message = recorder.run(f"! {command}")[1]
    assert "CAP_BPF" in message
    assert "auditd source" in message


def watch(recorder: Recorder, scope: str, before: str, during: str) -> Recording:
    """`before` starts a process in the scope, whose snapshot shows that the probe is running."""
    return recorder.recorded_by(f"""
        {before}
        {recorder.agent} record --out recording.log --scope {scope} & agent=$!
        until test -s recording.log; do kill -0 $agent; sleep 0.1; done
        {during}
        echo agent $agent; kill $agent; wait $agent || true
    """)


@both
def test_a_running_tree_is_listed_and_followed(recorder: Recorder) -> None:
    waiter = shlex.quote("exec 7>>held; : >ready; read word <&8; echo $word >&7")
    before = f"""
        mkfifo gate; exec 8<>gate; bash -c {waiter} one 'and two' & root=$!; echo root $root
        until test -e ready; do sleep 0.1; done
    """
    began = time.time()
    seen = watch(recorder, "tree:$root", before, "echo go >&8; wait $root; stat -c 'held %i' held")
    assert {event["pid"] for event in seen.events} == {str(seen.facts["root"])}
    process = seen.events[0]
    assert process.all("PROCESS")
    assert process.arguments[-2:] == ["one", "and two"]
    assert process["cwd"] == str(recorder.folder)
    assert recorder.guest or began - 1 < int(process["started"]) / 1e9 < time.time()
    (held,) = (found for found in process.all("OBJECT") if found["fd"] == "7")
    assert (held["name"], int(held["inode"])) == (f"{recorder.folder}/held", seen.facts["held"])
    assert int(held["flags"], 16) & 0o2003 == 0o2001
    assert seen.calls(READ, name=f"{recorder.folder}/gate")[0]["what"] == "entry"
    assert seen.calls(WRITE, inode=seen.facts["held"], exit=3)


def test_a_cgroup_holds_those_below_it_and_no_others(in_guest: Recorder) -> None:
    group = "/sys/fs/cgroup/watched"
    before = f"""
        mkdir -p {group}/below; sleep 600 >&- 2>&- & echo $! >{group}/cgroup.procs
        stat -c 'id %i' {group}/below
    """
    during = f"sh -c 'echo $$ >{group}/below/cgroup.procs; /bin/touch in'; /bin/touch out"
    seen = watch(in_guest, f"cgroup:{group}", before, during)
    touch = only(seen.calls(EXECVE))
    assert touch.arguments == ["/bin/touch", "in"]
    assert (touch["cgroup"], int(touch["cgroup_id"])) == ("/watched/below", seen.facts["id"])
    assert {event["cgroup"] for event in seen.events} == {"/watched", "/watched/below"}


def test_the_host_is_all_but_the_agent_and_its_times_follow_the_clock(in_guest: Recorder) -> None:
    during = """
        /bin/true early; until grep -q '"early"' recording.log; do sleep 0.2; done
        date -s '+1 hour' >/dev/null; sleep 1; /bin/true late
    """
    seen = watch(in_guest, "host", "", during)
    pids = {int(event["pid"]) for event in seen.events}
    assert 1 in pids
    assert seen.facts["agent"] not in pids
    early, late = (int(call["entered"]) for call in seen.calls(EXECVE, comm="true"))
    assert 3600 < (late - early) / 1e9 < 7200
