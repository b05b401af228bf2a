"""`sealtrace-agent monitor` as a citizen of the shell."""

import json
from pathlib import Path

import pytest

from e2e.monitor.watching import MONITOR, Broker, User, lines
from e2e.probe.workloads import workload

UNTIL_GO = "until test -e go; do sleep 0.1; done"


@pytest.fixture
def alice(alice: User) -> User:
    alice.run("echo secret >key")
    return alice


def test_the_command_is_watched_from_its_exec_to_its_exit(alice: User) -> None:
    ran = alice.monitor("--process exec,exit --synchronous -- /bin/false", check=False)
    started, ended = lines(ran.stdout)
    assert (started["action"], started["path"]) == ("exec", "/usr/bin/false")
    assert (ended["action"], ended["exit_code"], ran.code) == ("exit", 1, 1)


@pytest.mark.parametrize(
    ("command", "code"), [("sh -c 'kill -9 $$'", 137), ("./nothing", 127), ("./key", 126)]
)
def test_exit_codes_are_a_shells(alice: User, command: str, code: int) -> None:
    assert alice.monitor(f"--file key -- {command}", check=False).code == code


def test_a_descendant_that_outlives_the_command_is_watched(alice: User) -> None:
    alice.write("late", f"{UNTIL_GO}; cat key")
    monitor = alice.start(f"{MONITOR} --file key -- setsid -f sh late", ready="not its descendants")
    alice.run(f"touch go; until_true ended {monitor.pid}")
    assert {event["command"] for event in monitor.lines()} == {"cat"}


def test_the_commands_output_never_mixes_with_the_events(alice: User) -> None:
    shared = alice.monitor("--file key --on open -- cat key")
    assert (len(lines(shared.stdout)), shared.err) == (1, "secret\n")
    apart = alice.monitor("--file key --on open --output events -- cat key")
    assert (apart.out, apart.err) == ("secret\n", "")
    assert alice.run("stat -c %a events; wc -l <events").out == "600\n1\n"


def test_the_command_inherits_what_it_would_have_without_the_monitor(alice: User) -> None:
    alice.write(
        "look", "ls /proc/self/fd; grep -E '^(Sig(Blk|Ign)|Trac|NoNew)' /proc/self/status; cat"
    )
    bare, watched = (
        alice.run(f"echo in | env --default-signal=PIPE nohup {wrapper} sh look 7<key").out
        for wrapper in ("", f"{MONITOR} --file key --output events --")
    )
    assert watched == bare


def test_hostile_names_and_data_are_exact_and_harmless(alice: User) -> None:
    name, data = b"\x1b[2J\n\xff\xc2\x9b", "\x1b]0;\u202e\x07"
    alice.write("odd", r"printf '\e]0;\xe2\x80\xae\a' >$'in/\e[2J\n\xff\xc2\x9b'")
    alice.run("mkdir in")
    output = alice.monitor("--file in --on write --fields path,data -- bash odd").stdout
    assert all(line.decode("ascii").isprintable() for line in output.split(b"\n"))
    [write] = [event for event in lines(output) if event["action"] == "write"]
    assert bytes.fromhex(write["path_hex"]) == f"{alice.home}/in/".encode() + name
    assert (write["data"], "pid" in write) == (data, False)


def test_head_ends_the_watch_but_not_the_command(alice: User) -> None:
    alice.write(
        "work", "cat key; until grep -q unwatched said; do sleep 0.1; done; cat key; exit 5"
    )
    ran = alice.monitor("--file key -- sh work 2>said | head -n 1", check=False)
    assert (ran.code, json.loads(ran.out)["action"]) == (5, "open")
    assert alice.run("grep -c secret said").out == "2\n"

    alice.start("sh -c 'while cat key; do sleep 0.3; done'")
    assert len(lines(alice.monitor("--file key | head -n 1").stdout)) == 1


def test_ctrl_c_reaches_the_command_once_and_its_last_act_is_seen(alice: User) -> None:
    keyboard = workload("keyboard", Path(__file__).with_name("workloads"))
    alice.guest.put(keyboard, "/opt/keyboard", 0o755)
    alice.write(
        "work",
        r"""$SIG{INT} = sub { $times++ }; print "Working\n"; sleep 1 until $times;
        select undef, undef, undef, 0.5; open F, "key"; exit 10 + $times""",
    )
    typed = alice.run(f"/opt/keyboard {MONITOR} --file key --output events -- perl work", False)
    assert typed.code == 11, typed
    assert [event["command"] for event in lines(alice.run("cat events").stdout)] == ["perl"]


def test_a_kill_is_passed_on(alice: User) -> None:
    alice.write("work", f"trap 'cat key; exit' TERM; echo Working; {UNTIL_GO}")
    monitor = alice.start(f"{MONITOR} --file key --on open -- sh work", ready="Working")
    assert [event["command"] for event in monitor.stop()] == ["cat"]


def test_signals_disable_and_enable(alice: User) -> None:
    monitor = alice.start_monitor("--file key --on open --timeout-ms 3600000")
    alice.run(f"""
        cat key
        kill -USR1 {monitor.pid}; until_true grep -q Disabled {monitor.files}.err
        head key
        kill -USR2 {monitor.pid}; until_true grep -q Enabled {monitor.files}.err
        tail key
    """)
    assert [event["command"] for event in monitor.stop("INT")] == ["cat", "tail"]


def test_a_monitor_ends_with_its_last_file(alice: User) -> None:
    monitor = alice.start_monitor("--file key --on read")
    alice.run(f"rm key; until_true ended {monitor.pid}")
    assert monitor.lines() == [{"notice": "rule-removed", "rule": 0}]


def test_a_broker_that_dies_is_a_failure_though_the_command_succeeds(
    alice: User, broker: Broker
) -> None:
    alice.write("work", f"echo Working; {UNTIL_GO}")
    job = alice.start(f"sh -c '{MONITOR} --file key -- sh work; echo $?'", ready="Working")
    broker.stop("KILL")
    alice.run(f"until_true grep -q unwatched {job.files}.err; touch go; until_true ended {job.pid}")
    assert job.lines() == [2]


def test_a_command_that_cannot_be_watched_does_not_run(alice: User) -> None:
    alice.write("bad.toml", "[[file]]\npath = 'key'\non = ['raed']")
    for options, words in [
        ("--file key --socket nowhere", "No broker answers"),
        ("--file nothing", 'Cannot watch "nothing"'),
        ("--spec bad.toml", 'In bad.toml, line 3: "on" cannot be "raed"'),
        ("--spec /dev/zero", "over 1 MiB"),
        ("--file key --on connect", "add --net"),
        ("--net 10.0.0.0/99", "no address range"),
        ("--file key --buffer 0", "buffer of 1 to"),
        ("--file key --output /no/where", "Cannot write to /no/where"),
        ("", "--spec"),
    ]:
        refused = alice.monitor(f"{options} -- echo it ran", check=False)
        assert (refused.code, refused.out, refused.err.count("\n")) == (2, "", 1), refused
        assert words in refused.err
