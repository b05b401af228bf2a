"""A user's monitor shows only what that user could see without it."""

from collections.abc import Iterator

import pytest

from e2e.monitor.acts import acts, installed
from e2e.monitor.watching import Line, User

DATA = "--on read --fields path,data"


@pytest.fixture
def box(root: User) -> str:
    """A folder whose files all may read. Each holds its own name."""
    root.run("mkdir box; cd box; for f in one two three four; do printf $f >$f; done")
    return f"{root.home}/box"


@pytest.fixture
def yama(root: User) -> Iterator[None]:
    root.run("echo 1 >/proc/sys/kernel/yama/ptrace_scope")
    yield
    root.run("echo 0 >/proc/sys/kernel/yama/ptrace_scope")


def reads(lines: list[Line]) -> list[tuple[str, str]]:
    """The name of each file that was read, with its data or the word `withheld`."""
    found = [line for line in lines if line["action"] == "read"]
    assert not any("withheld" in line and {"data", "size"} & set(line) for line in found)
    return [
        (line.get("path", "").split("/")[-1], "withheld" if "withheld" in line else line["data"])
        for line in found
    ]


def test_a_second_user_learns_nothing_about_the_first(alice: User, bob: User, box: str) -> None:
    socket_acts = installed(alice.guest, "socket_acts")
    alice.run("mkfifo go")
    alice.write("work", f"read x <go; cat {box}/one; {socket_acts} tcp 127.0.0.1 7001; kill $$")
    work = alice.start("sh work")
    everything = f"--file {box} --net ::/0 --process fork,exec,exit,signal,identity --buffer 512"
    job = bob.start_monitor(everything)
    alice.run(f"echo >go; until_true ended {work.pid}; unshare -r cat {box}/two")
    bob.run(f"cat {box}/three")
    seen = job.stop()
    assert {line["uid"] for line in seen} == {1001}
    assert {line["path"] for line in seen if line["action"] == "open"} == {f"{box}/three"}


def test_hidden_events_are_not_even_counted(alice: User, bob: User, box: str) -> None:
    job = bob.start_monitor(f"--file {box} --droppable --buffer 1")
    alice.run(f"for i in {{1..200}}; do : <{box}/one; done")
    assert job.stop() == []


@pytest.mark.parametrize("successor", ["alice", "bob"])
def test_a_reused_pid_is_another_process(bob: User, root: User, box: str, successor: str) -> None:
    bob.run("mkfifo go")
    first = bob.start(f"sh -c 'read x <go; : <{box}/one'")
    job = bob.start_monitor(f"--file {box} --on open --pid {first.pid}")
    bob.run(f"echo >go; until_true test ! -e /proc/{first.pid}")
    root.run(f"""
        reuse() {{
            echo {first.pid - 1} >/proc/sys/kernel/ns_last_pid
            setpriv --reuid {successor} --regid {successor} --clear-groups \\
                sh -c ': <{box}/two; cat {box}/three; test $$ = {first.pid}'
        }}
        until_true reuse
    """)
    assert acts(root, job.stop()) == ["open box/one"]


@pytest.mark.parametrize(
    "making",
    ["chmod u+s", "chown bob steps; chmod u+s", "chgrp bob steps; chmod g+s"],
    ids=["setuid-root", "setuid-bob", "setgid-bob"],
)
def test_nothing_shows_across_setuid_until_the_user_returns(
    alice: User, bob: User, root: User, box: str, making: str
) -> None:
    plain = installed(root.guest, "steps")
    root.run(f"cp {plain} steps; {making} steps")
    bobs = bob.start_monitor(f"--file {box} {DATA}")
    script = f"{root.home}/steps read {box}/one lower read {box}/two raise read {box}/three"
    script += f" become 1000 exec {plain} read {box}/four"
    seen = alice.watch(f"--file {box} {DATA} --process exec,identity", script)
    assert reads(seen) == [("two", "withheld"), ("four", "four")]
    assert not any(line.get("path", "").endswith(("/one", "/three")) for line in seen)
    assert [e["path"] for e in seen if e["action"] == "exec"] == ["/usr/bin/bash", plain]
    changes = [(e["euid"], e["egid"]) for e in seen if e["action"] == "identity"]
    assert changes[0] != (1000, 1000) and changes[-1] == (1000, 1000)
    assert bobs.stop() == []


def test_capabilities_hide_a_program_as_setuid_does(alice: User, root: User, box: str) -> None:
    root.run(f"cp {installed(root.guest, 'steps')} steps; setcap cap_dac_read_search+ep steps")
    script = f"{root.home}/steps read {box}/one; steps read {box}/two"
    assert reads(alice.watch(f"--file {box} {DATA}", script)) == [("two", "two")]


def test_an_undumpable_process_is_seen_but_keeps_its_secrets(
    alice: User, root: User, box: str
) -> None:
    steps = installed(root.guest, "steps")
    root.run(f"install -m 711 {steps} unreadable; mkdir -m 711 box/shut; echo >box/shut/name")
    script = f"""
        {steps} read {box}/one undumpable read {box}/two read {box}/shut/name
        {root.home}/unreadable read {box}/three
    """
    seen = alice.watch(f"--file {box} {DATA} --process exec", script)
    kept = [("two", "withheld"), ("", "withheld"), ("three", "withheld")]
    assert reads(seen) == [("one", "one"), *kept]
    [start] = [line for line in seen if line.get("path", "").endswith("/unreadable")]
    assert start["withheld"] and "data" not in start
    # Root could read its memory.
    seen = root.watch(f"--file {box} {DATA}", f"{steps} undumpable read {box}/two")
    assert reads(seen) == [("two", "two")]


def test_a_user_namespace_is_its_makers(alice: User, bob: User, root: User, box: str) -> None:
    steps = installed(root.guest, "steps")
    alice.run("mkfifo go")
    # As `newuidmap` would, but with Bob's id as its second user.
    script = f"echo inside >&2; read x <go; exec {steps} become 1 read {box}/one"
    inside = alice.start(f"unshare -U --keep-caps sh -c '{script}'", ready="inside")
    root.run(f"""
        for map in /proc/{inside.pid}/[ug]id_map; do
            printf '0 1000 1\\n1 1001 1\\n' | dd of=$map status=none iflag=fullblock
        done
    """)
    jobs = [user.start_monitor(f"--file {box} {DATA}") for user in (alice, bob)]
    root.run(f"nsenter -U --preserve-credentials -t {inside.pid} {steps} read {box}/two")
    alice.run(f"echo >go; until_true ended {inside.pid}")
    assert [reads(job.stop()) for job in jobs] == [[("one", "one")], []]


@pytest.mark.usefixtures("yama")
def test_yama_keeps_data_to_a_monitors_descendants(alice: User, box: str) -> None:
    steps = installed(alice.guest, "steps")
    job = alice.start_monitor(f"--file {box} {DATA}")
    assert reads(alice.watch(f"--file {box} {DATA}", f"{steps} read {box}/one")) == [("one", "one")]
    assert reads(job.stop()) == [("one", "withheld")]
