"""Reliable, droppable and synchronous delivery; what a held process notices; and its release."""

import pytest

from e2e.monitor.acts import installed
from e2e.monitor.watching import MONITOR, Broker, Job, User, lines
from e2e.monitor.witnessing import (
    MANY,
    OPENS,
    assert_broker_serves,
    await_state,
    broker_status,
    install,
    noticed,
    start_witness,
)

NOTHING = {"stops": 0, "continues": 0, "interruptions": 0, "saw_tracer": 0}


def frozen_monitor(user: User, witness: Job, options: str = "--buffer 64") -> Job:
    """As after Ctrl-Z. The witness then begins."""
    monitor = user.start_monitor(f"{OPENS} --pid {witness.pid} {options}")
    user.run(f"""
        kill -STOP {monitor.pid}
        until_true grep -q '^State:.[Tt]' /proc/{monitor.pid}/status
        touch go
    """)
    return monitor


def thaw(monitor: Job) -> None:
    monitor.user.run(f"kill -CONT {monitor.pid}")


def test_a_slow_reader_gets_every_one_of_100_000_events(alice: User) -> None:
    install(alice.guest, "witness")
    counted = alice.run(f"""
        touch key
        {MONITOR} {OPENS} --buffer 512 -- witness key 100000 | {{
            until_true grep -qs '^State:.t' /proc/$(until_true test -s child; cat child)/status
            perl -ne '$n{{/"open"/ ? "open" : $_}}++; $. % 500 or select undef, undef, undef, 0.02;
                      END {{ print join " ", %n }}'
        }}
    """)
    assert counted.out == "open 100000"
    assert noticed(alice) == NOTHING | {"opens": 100_000}


@pytest.mark.smoke
def test_a_running_process_is_held_unnoticed_and_nobody_else_is(alice: User, bob: User) -> None:
    monitor = frozen_monitor(alice, start_witness(alice, f"{MANY} threads"))
    await_state(alice, "t")
    assert_broker_serves(bob)
    thaw(monitor)
    assert noticed(alice) == NOTHING | {"opens": MANY}
    assert len(monitor.stop()) == MANY


def test_a_hold_does_not_break_a_wait(alice: User) -> None:
    witness = start_witness(alice, "4 waits")
    monitor = frozen_monitor(alice, witness, "--buffer 1 --timeout-ms 0")
    await_state(alice, "t")
    thaw(monitor)
    assert noticed(alice)["interruptions"] == 0


@pytest.mark.parametrize("options", ["--buffer 64", "--synchronous"])
def test_a_storm_of_sigcont_ends_no_hold(alice: User, options: str) -> None:
    opens = 200 if options == "--synchronous" else 20_000
    monitor = frozen_monitor(alice, start_witness(alice, f"{opens} storm"), options)
    alice.run("""
        stands() { local before=$(wc -c <progress); sleep 1; [ $before = $(wc -c <progress) ]; }
        until_true stands
        test ! -e noticed
    """)
    if options == "--synchronous":
        alice.guest.wait_for("sealtrace-agent broker --status | grep holding")
        assert [it["events"] for it in broker_status(alice.guest)["monitors"]] == [1]
    thaw(monitor)
    assert noticed(alice)["opens"] == len(monitor.stop()) == opens


def test_droppable_events_are_counted_and_hold_nobody(alice: User) -> None:
    monitor = frozen_monitor(alice, start_witness(alice, f"{MANY}"), "--buffer 64 --droppable")
    assert noticed(alice) == NOTHING | {"opens": MANY}
    thaw(monitor)
    seen = monitor.stop()
    events = sum("action" in line for line in seen)
    assert (events, sum(line.get("count", 0) for line in seen)) == (64, MANY - 64)


def test_a_synchronous_event_is_out_before_its_process_goes_on(alice: User) -> None:
    alice.run("touch key")
    script = 'for round in $(seq 30); do : <key; mapfile <events; echo "${#MAPFILE[@]}"; done'
    counts = alice.monitor(f"{OPENS} --synchronous --output events -- bash -c '{script}'")
    assert counts.out.split() == [str(number) for number in range(1, 31)]


@pytest.mark.parametrize("choice", ["launched", "by pid", "all"])
def test_a_synchronous_monitor_shows_only_as_a_tracer(alice: User, choice: str) -> None:
    if choice == "launched":
        install(alice.guest, "witness")
        alice.run("touch key")
        seen = lines(alice.monitor(f"{OPENS} --synchronous -- witness key 200 threads").stdout)
    else:
        witness = start_witness(alice, "200 threads")
        only = f"--pid {witness.pid}" if choice == "by pid" else ""
        monitor = alice.start_monitor(f"{OPENS} --synchronous {only}")
        alice.run(">go; until_true test -s noticed")
        seen = monitor.stop()
    assert (len(seen), noticed(alice)) == (200, NOTHING | {"opens": 200, "saw_tracer": 1})


def watch_later_login(user: User) -> Job:
    """Synchronously. The witness descends from nothing that the broker has seized."""
    user.run("touch key")
    monitor = user.start_monitor(f"{OPENS} --synchronous")
    start_witness(user, "200")
    return monitor


def test_a_process_of_a_later_login_is_stopped_visibly_at_most_once(alice: User) -> None:
    monitor = watch_later_login(alice)
    alice.run(">go")
    found = noticed(alice)
    # The parent is told of the stop, and again of its end.
    assert found["stops"] <= 2
    assert found["continues"] <= 1
    assert len(monitor.stop()) == 200


def test_a_synchronous_call_that_blocks_is_one_event(alice: User) -> None:
    alice.run("mkfifo pipe; (sleep 2; echo word >pipe) &>/dev/null &")
    assert len(alice.watch("--file pipe --on open --synchronous", "read word <pipe")) == 1


def test_setuid_works_under_a_synchronous_monitor(alice: User) -> None:
    outcome = alice.monitor("--process exec --synchronous --output events -- sudo -n id -u")
    assert outcome.out == "0\n"
    tracer = "sudo -n grep TracerPid /proc/self/status"
    outcome = alice.monitor(f"--process exec --synchronous --output events -- {tracer}")
    assert outcome.out == "TracerPid:\t0\n"


@pytest.mark.parametrize("making", ["chmod u+s", "setcap cap_dac_read_search+p"])
def test_a_program_with_rights_of_its_own_is_seen_but_never_held(
    broker: Broker, alice: User, root: User, making: str
) -> None:
    broker.start("version = 1\nhold_seconds = 3600")
    root.run(f"cp {installed(root.guest, 'steps')} steps; {making} steps")
    alice.run("touch key")
    gate = "until test -e go; do sleep 0.1; done"
    work = alice.start(f"sh -c '{gate}; exec {root.home}/steps lower read key read key'")
    monitor = frozen_monitor(alice, work, "--synchronous --buffer 1")
    alice.run(f"until_true ended {work.pid}")
    thaw(monitor)
    assert len(monitor.stop()) == 2


@pytest.mark.parametrize("victim", ["monitor", "broker"])
@pytest.mark.parametrize(
    ("arguments", "options"),
    [(f"{MANY}", "--buffer 64"), ("200", "--synchronous"), ("200 traced", "--synchronous")],
)
def test_kill_9_leaves_nobody_stuck(
    broker: Broker, alice: User, victim: str, arguments: str, options: str
) -> None:
    monitor = frozen_monitor(alice, start_witness(alice, arguments), options)
    broker.guest.wait_for("sealtrace-agent broker --status | grep holding")
    if victim == "monitor":
        monitor.stop("KILL")
    else:
        broker.stop("KILL")
    assert noticed(alice)["opens"] == int(arguments.split()[0])


def test_the_guardian_continues_what_a_dead_broker_never_heard_of(
    broker: Broker, alice: User
) -> None:
    watch_later_login(alice)
    broker.guest.run(f"kill -STOP {broker.pid}")
    alice.run(">go")
    await_state(alice, "T")
    broker.stop("KILL")
    assert noticed(alice)["opens"] == 200


def test_a_broker_whose_guardian_dies_releases_everything_and_ends(
    broker: Broker, alice: User
) -> None:
    monitor = frozen_monitor(alice, start_witness(alice, "200 traced"), "--synchronous")
    broker.guest.wait_for("sealtrace-agent broker --status | grep holding")
    broker.guest.run(f"kill -KILL $(pgrep -P {broker.pid})")
    alice.run(f"until_true ended {broker.pid}")
    assert "guardian has ended" in broker.guest.get("/run/broker.log").decode()
    assert noticed(alice)["opens"] == 200
    thaw(monitor)


def test_a_suspended_monitor_loses_its_holds_and_is_told(broker: Broker, alice: User) -> None:
    broker.start("version = 1\nhold_seconds = 2")
    monitor = frozen_monitor(alice, start_witness(alice, "200"), "--synchronous")
    assert noticed(alice)["opens"] == 200
    thaw(monitor)
    assert len(monitor.stop()) == 200
    assert "read nothing for 2 s" in monitor.errors()


def test_a_release_does_not_undo_the_users_own_stop(alice: User) -> None:
    monitor = frozen_monitor(alice, start_witness(alice, "200"), "--synchronous")
    alice.guest.wait_for("sealtrace-agent broker --status | grep holding")
    alice.run("kill -STOP $(cat child)")
    monitor.stop("KILL")
    await_state(alice, "T")
    alice.run("test ! -e noticed; kill -CONT $(cat child)")
    assert noticed(alice)["opens"] == 200
