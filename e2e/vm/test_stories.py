"""Stories whose answers are known, in the terminal and on the server."""

import signal
import socket
from pathlib import Path
from typing import Any

import pytest

from backend.tests.exhibits.checked import exhibit
from backend.tests.fleet.agents import GAP, findings, hosts, verdict, wait_until
from backend.tests.support import Cli, Server
from e2e.vm.following import Follower
from e2e.vm.machine import Machine

HYPERVISOR = socket.gethostname()
HR = "/srv/hr"
SECRET = f"{HR}/salaries"
STAGE = f"""
rm -rf {HR} /tmp/moved /tmp/plain*; mkdir -p {HR}; cd {HR}
seq 100000 130000 >salaries; echo weather >/tmp/plain
"""
# Perl's modules would cost hundreds of stops. 40 is sendfile, and 9 is mmap.
ADDRESS = 'pack("S n C4 x8", 2, 4000, 192, 0, 2, 7)'
RECEIVE = f"""
socket(L, 2, 1, 0); setsockopt(L, 1, 2, 1); bind(L, {ADDRESS}) or die; listen(L, 1);
open(R, ">listening"); accept(C, L); sysread(C, $data, 99);
open(O, ">received"); syswrite(O, $data)
"""
SEND = f"""
socket(S, 2, 1, 0); connect(S, {ADDRESS}) or die; open(F, "<first");
syscall(40, fileno(S), fileno(F), 0, 99) > 0 or die
"""
MAP = """
open(O, "+>mapped"); truncate(O, 99); $out = syscall(9, 0, 99, 3, 1, fileno(O), 0);
open(F, "<received"); syscall(0, fileno(F), $out, 7) == 7 or die
"""
# `cat` writes more than a pipe holds, so `head` has ended before that write returns.
SECOND_STORY = f"""
{STAGE}
ip address replace 192.0.2.7/32 dev lo
perl -e '{RECEIVE}' &
until [ -e listening ]; do sleep 0.1; done
sync; echo 3 >/proc/sys/vm/drop_caches
pause
cat salaries 2>/dev/null | head -c 99 >first
dash -c 'read -r line <salaries; (echo "$line" >by-child); true'
mv by-child /tmp/moved
cp salaries doomed; rm doomed
cp salaries emptied; : >emptied
cp /tmp/plain /tmp/plain-copy
perl -e '{SEND}'; wait
perl -e '{MAP}'
ln mapped linked; rm mapped
"""


@pytest.fixture
def follower(tmp_path: Path, vm: Machine) -> Follower:
    return Follower(tmp_path / "hypervisor", vm)


def in_words(rows: list[Any]) -> list[str]:
    """Both the tracer's rows and the server's nodes."""

    def words(row: Any) -> str:
        if row["kind"] == "file":
            return row["paths"][-1]
        if row["kind"] == "process":
            return Path(row["executable"]).name
        return row.get("remote") or row["label"] if row["kind"] == "socket" else "pipe"

    return sorted(map(words, rows))


def get(server: Server, route: str, **parameters: object) -> Any:
    return server.api.get(route, params=parameters).raise_for_status().json()


def assert_views(server: Server, lists: Any, ever: list[str], current: list[str]) -> None:
    [secret] = lists["classified"]
    for view, truth in (("ever", ever), ("current", current)):
        nodes = get(server, "diffusion", path=secret, view=view)["nodes"]
        assert in_words(lists[view]) == sorted(truth), view
        assert in_words(nodes) == sorted(truth), view
        pids = (
            sorted(it["pid"] for it in rows if it["kind"] == "process")
            for rows in (nodes, lists[view])
        )
        assert next(pids) == next(pids)


@pytest.mark.parametrize("way", [pytest.param("selective", marks=pytest.mark.smoke), "hardware"])
def test_five_copies_give_five_processes_and_six_files(
    vm: Machine, follower: Follower, server: Server, way: str
) -> None:
    copies = [f"/copy0{number}-secret.txt" for number in range(1, 6)]
    play = vm.prepare(
        "rm -f /copy0?-secret.txt; echo 'top secret' >/secret.txt; pause\n"
        + "".join(f"cp /secret.txt {copy}\n" for copy in copies)
    )
    play()
    follower.use(server)
    with follower.attached("--classified", "/secret.txt", "--intercept", way) as run:
        play()
        lists = run.detach()

    files = ["/secret.txt", *copies]
    assert_views(server, lists, ever=["cp"] * 5 + files, current=files)
    inodes = vm.guest.run(f"stat -c %i {' '.join(files)}").stdout.decode().split()
    assert [it["inode"] for it in lists["current"]] == inodes
    # Each copy, and each exit.
    calls = get(server, "events", query="auditd.data.syscall:*")["events"]
    assert [it["process"]["name"] for it in calls] == ["cp"] * 10
    # A call can have several paths, and execs and the opens of managed files need theirs too.
    assert lists["calls"] > 3 * len(calls) and lists["paths"] <= 5 * len(calls)
    assert verdict(server) == "intact"


def test_a_secret_spreads_by_every_means_while_auditing_is_off(
    vm: Machine, follower: Follower, server: Server, cli: Cli, tmp_path: Path
) -> None:
    assert b"enabled 0" in vm.guest.run("auditctl -s").stdout
    play = vm.prepare(SECOND_STORY)
    play()
    cli.run("classified", "add", SECRET, "--label", "Payroll")
    follower.use(server)
    with follower.attached("--classified", SECRET) as run:
        assert "is not in the guest's caches" in follower.said
        play()
        wait_until(lambda: f"{HR}/linked" in in_words(follower.lists()["current"]))
        lists = run.detach()

    kept = [f"{HR}/{name}" for name in ("salaries", "first", "received", "linked")]
    current = [*kept, "/tmp/moved", "192.0.2.7:4000"]
    processes = ["cat", "head", "dash", "dash", "cp", "cp", "perl", "perl", "perl"]
    gone = ["pipe", f"{HR}/doomed", f"{HR}/emptied"]
    assert_views(server, lists, ever=current + processes + gone, current=current)
    assert vm.guest.run(f"head -c 6 {HR}/linked").stdout == b"100000"
    assert follower.lists()["ever"] == lists["ever"]
    text = follower.run("vm", "list").stdout
    assert "Ever held the data on guest01: 9 processes, 7 files, 1 pipe, 1 socket" in text
    assert "Currently holds it on guest01: 0 processes, 5 files, 1 socket" in text

    assert_marked_as_a_guest(server, cli)
    wait_until(lambda: len(get(server, "classified/alerts")["alerts"]) == 2)
    alerts = get(server, "classified/alerts")["alerts"]
    escapes = {(it["kind"], way["destination"]) for it in alerts for way in it["escapes"]}
    assert escapes == {("folder", "/tmp/moved"), ("remote", "192.0.2.7:4000")}

    checked = exhibit(server.api, tmp_path, query="host.name:guest01")
    [note] = checked.result["notes"]
    assert f'observed from outside by the hypervisor "{HYPERVISOR}". Only the calls' in note
    assert "Observedfromoutside" in checked.report and SECRET in checked.report
    assert "onthecomputeritself" not in checked.report
    assert b"/tmp/moved" in checked.text and checked.of_kind("GUEST")
    assert verdict(server) == "intact"


def assert_marked_as_a_guest(server: Server, cli: Cli) -> None:
    [host] = hosts(server)
    assert (host["name"], host["rules"]["guest"]["hypervisor"]) == ("guest01", HYPERVISOR)
    for words in (["list"], ["show", "guest01"]):
        assert f"from outside, by {HYPERVISOR}" in cli.text("hosts", *words)
    events = get(server, "events", query="host.name:guest01")["events"]
    assert {it["sealtrace"]["observed_from"] for it in events} == {HYPERVISOR}
    notes = " ".join(get(server, "diffusion", path=SECRET)["notes"])
    assert "observed from outside" in notes and "Only changes" in notes
    assert "Serials are missing" not in notes


def test_a_first_tracer_that_is_killed_at_once_still_leaves_a_gap(
    vm: Machine, follower: Follower
) -> None:
    with follower.attached("--classified", SECRET) as run:
        wait_until(lambda: follower.status()["blocks"])
        run.process.kill()
    with follower.attached() as run:
        run.detach()
    (gap,) = follower.sealed(GAP)
    assert b"the guest was not watched from" in gap


def test_files_stay_managed_through_a_kill_and_a_reboot_and_the_time_between_is_a_gap(
    vm: Machine, follower: Follower, server: Server
) -> None:
    play = vm.prepare(
        f"{STAGE}\npause\nread -r line <salaries; pause\n"
        'cp salaries unseen; pause\necho "$line" >first; echo new >later'
    )
    play()
    # There is no server yet.
    with follower.attached("--classified", SECRET) as run:
        play()
        # The shell has the secret by the time that it says `pause` on its line.
        wait_until(lambda: "/dev/ttyS1" in in_words(follower.lists()["ever"]))
        run.process.kill()
    play()
    with follower.attached() as run:
        play()
        run.detach()
    vm.guest.run("sync")
    vm.reboot()
    play = vm.prepare(f"cd {HR}; cp first second")
    follower.use(server)
    with follower.attached() as run:
        play()
        lists = run.detach()

    files = [f"{HR}/{name}" for name in ("salaries", "first", "later", "second")]
    assert_views(server, lists, ever=[*files, "/dev/ttyS1", "dash", "cp"], current=files)
    gaps = follower.sealed(GAP)
    assert len(gaps) == 2 and all(b"the guest was not watched from" in gap for gap in gaps)
    assert verdict(server) == "gaps" and sorted(findings(server)) == ["gap", "gap", "recovery"]
    assert "The log has 2 gaps" in lists["notes"][0]


def test_a_tracer_that_hangs_and_is_then_ended_seals_the_time_that_it_missed(
    vm: Machine, follower: Follower
) -> None:
    play = vm.prepare(f"{STAGE}\npause\ncp salaries unseen")
    play()
    with follower.attached("--classified", SECRET, "--hold-limit", 3) as run:
        run.process.send_signal(signal.SIGSTOP)
        play()
        run.process.terminate()
        run.process.send_signal(signal.SIGCONT)
        lists = run.detach()
    [gap] = follower.sealed(GAP)
    assert b"the tracer did not answer" in gap and "The log has 1 gap" in lists["notes"][0]


def test_a_classified_folder_is_followed_through_a_bind_mount(
    vm: Machine, follower: Follower, server: Server
) -> None:
    play = vm.prepare(
        f"{STAGE}\nmkdir -p /run/other; mount --bind {HR} /run/other; pause\n"
        "cp /run/other/salaries /tmp/moved; cp /tmp/plain /tmp/plain-copy"
    )
    play()
    follower.use(server)
    with follower.attached("--classified", HR) as run:
        play()
        lists = run.detach()
    vm.guest.run("umount /run/other")
    files = [SECRET, "/tmp/moved"]
    assert_views(server, lists | {"classified": [SECRET]}, ever=[*files, "cp"], current=files)


@pytest.mark.parametrize("log", ["lists", "calls"])
def test_a_file_that_does_not_exist_yet_is_followed_however_much_is_logged(
    vm: Machine, follower: Follower, server: Server, log: str
) -> None:
    play = vm.prepare(f"{STAGE}\npause\necho draft >new; cp new copy; cp /tmp/plain other")
    play()
    follower.use(server)
    with follower.attached("--classified", f"{HR}/new", "--log", log) as run:
        play()
        lists = run.detach()

    files = [f"{HR}/new", f"{HR}/copy"]
    assert_views(server, lists, ever=[*files, "cp"], current=files)
    others, listed = (
        get(server, "events", query=query)["events"]
        for query in (f'file.path:"{HR}/other"', "event.action:listed-managed-set")
    )
    assert (bool(others), bool(listed)) == (log == "calls", log == "lists")


def test_mistakes_say_what_to_change(vm: Machine, follower: Follower, server: Server) -> None:
    named = ["vm", "--name", "guest01", "--pid", vm.pid]
    assert "give --classified PATH" in follower.refusal(*named)
    assert "begin it with /" in follower.refusal(*named, "--classified", "secret")
    assert "run `vm` first" in follower.refusal("vm", "list", "--name", "guest01")
    follower.enrol(server, "hypervisor")
    assert "a state folder of its own" in follower.refusal(*named, "--classified", SECRET)
    assert vm.status() == "running"
