"""Monitors that watch monitors, or whatever reads their output."""

from e2e.monitor.watching import MONITOR, Broker, User, lines

WRITES = "--file / --on write --fields pid,path --timeout-ms 0"


def test_a_monitor_can_watch_a_monitor(alice: User) -> None:
    alice.run("touch key inner")
    inner = f"{MONITOR} --file key --on open --output inner -- cat key"
    outer = alice.watch("--file inner --on write --synchronous", inner)
    assert [line["action"] for line in outer] == ["open", "write"]
    assert len(lines(alice.run("cat inner").stdout)) == 1


def test_of_two_that_would_watch_each_other_the_younger_gives_way(alice: User) -> None:
    older = alice.start_monitor(f"{WRITES} --synchronous")
    younger = alice.start_monitor(f"{WRITES} --synchronous")
    alice.run("echo >mark")
    younger.await_output("/mark")
    assert older.pid not in {line["pid"] for line in younger.stop()}
    assert f"process {older.pid} is not watched" in younger.errors().lower()
    pids = {line["pid"] for line in older.stop()}
    assert younger.pid in pids
    assert older.pid not in pids


def test_a_user_cannot_hide_from_root_by_being_a_monitor(alice: User, root: User) -> None:
    alice.run("touch key")
    hers = alice.start_monitor("--file key --on open")
    roots = root.start_monitor(f"--file {hers.files}.out --on write")
    alice.run("cat key")
    hers.stop()
    assert {line["pid"] for line in roots.stop()} == {hers.pid}


def test_whatever_reads_a_monitors_output_is_left_out(alice: User) -> None:
    pipeline = alice.start(
        f"sh -c '{MONITOR} --file . --on write --synchronous | cat | cat >copy'", ready="Watching"
    )
    alice.run(
        "echo >first; until_true grep -q /first copy; echo >last; until_true grep -q /last copy"
    )
    assert '/copy"' not in alice.run("cat copy").out
    assert pipeline.errors().count("reads this monitor's output") == 2


def test_a_monitors_terminal_is_left_out(alice: User) -> None:
    alice.write(
        "terminal",
        f"""
        open my $master, "+<", "/dev/ptmx" or die;
        my ($zero, $number) = (pack("i", 0)) x 2;
        ioctl $master, 0x40045431, $zero and ioctl $master, 0x80045430, $number or die;
        my $name = "/dev/pts/" . unpack "i", $number;
        open my $kept, "+<", $name or die;
        fork or exec "exec {MONITOR} --file . --on write --synchronous >$name";
        open my $screen, ">", "screen" or die;
        syswrite $screen, $_ while sysread $master, $_, 4096;
        """,
    )
    alice.start("perl terminal", ready="Watching")
    alice.run(
        "echo >one; until_true grep -q /one screen; echo >two; until_true grep -q /two screen"
    )
    assert '/screen"' not in alice.run("cat screen").out


def test_the_broker_and_its_guardian_are_never_watched_or_held(broker: Broker, root: User) -> None:
    guardian = int(broker.guest.run(f"pgrep -P {broker.pid}").out)
    monitor = root.start_monitor("--file /run --on write --synchronous --fields pid,path")
    # The broker then writes its report of this monitor into /run.
    root.run("""
        listed() { sealtrace-agent broker --status | grep -q ' events, '; }
        echo >/run/mark; until_true listed
    """)
    pids = {line["pid"] for line in monitor.stop()}
    assert pids
    assert not pids & {broker.pid, guardian}
