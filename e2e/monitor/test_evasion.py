"""No other name, place or parent hides an act from a monitor."""

import pytest

from e2e.monitor.acts import acts, installed
from e2e.monitor.watching import User

OPENS = "--file box --on open"


@pytest.fixture(autouse=True)
def box(alice: User) -> None:
    alice.run("mkdir -p box/sub out; for f in box/{key,other,sub/deep} plain; do echo 1 >$f; done")


@pytest.mark.smoke
def test_links_and_renames_do_not_hide_a_file(alice: User) -> None:
    script = """
        ln -s box/key soft; : <soft
        ln box/key hard; rm box/key; : <hard
        mv box/other moved; : <moved
        mv box/sub out/sub; : <out/sub/deep
        mv out/sub/deep further; : <further
        mv box renamed; : >renamed/new
        : <plain
    """
    told = ["box/key", "hard", "moved", "out/sub/deep", "further", "renamed/new"]
    assert acts(alice, alice.watch(OPENS, script)) == [f"open {path}" for path in told]


def test_a_watched_file_is_seen_under_any_name(alice: User) -> None:
    alice.run("ln box/key before")
    script = "ln -s box/key soft; ln box/key after; mv box/key moved; : >box/key"
    script += "; : <before; : <after; : <moved; : <box/key; exec 3<moved; : </proc/self/fd/3"
    told = ["before", "after", "moved", "moved", "moved"]
    seen = alice.watch("--file box/key --on open", script)
    assert acts(alice, seen) == [f"open {path}" for path in told]


def test_links_from_before_and_by_others_outlast_the_kernels_cache(alice: User, root: User) -> None:
    file_acts = installed(alice.guest, "file_acts")
    alice.run("ln box/key before; echo >swapped; echo >inward")
    job = alice.start_monitor(OPENS)
    # Alice's monitor sees none of this.
    root.run(f"""
        cd {alice.home}
        ln box/sub/deep after; ln inward box/inward; {file_acts} exchange swapped box/other
        sync; echo 2 >/proc/sys/vm/drop_caches
    """)
    names = ["before", "after", "inward", "swapped"]
    alice.run(f"for name in {' '.join(names)} plain; do : <$name; done")
    assert acts(alice, job.stop()) == [f"open {name}" for name in names]


def test_an_ignored_folder_is_no_hiding_place(alice: User) -> None:
    script = """
        : <box/sub/deep
        ln box/key box/sub/linked; : <box/sub/linked
        mv box/other box/sub/moved; : <box/sub/moved
        mkdir box/more box/sub/bound; : >box/more/file
        unshare -rm sh -c 'mount --bind box/more box/sub/bound; : <box/sub/bound/file'
    """
    told = ["box/sub/linked", "box/sub/moved", "box/more/file", "box/sub/bound/file"]
    seen = alice.watch(f"{OPENS} --ignore box/sub", script)
    assert acts(alice, seen) == [f"open {path}" for path in told]


def test_bind_mounts_do_not_hide_a_file(alice: User, root: User) -> None:
    disk = f"{alice.home}/box/disk"
    root.run(f"mkdir {disk}; mount -t tmpfs none {disk}; mkdir {disk}/in; touch {disk}/in/far")
    inside = """
        mount --bind box/sub out; : <out/deep
        mount --bind box/key plain; : <plain
        mount --bind box/disk/in out; mount -t tmpfs none box; : <out/far
    """
    seen = alice.watch(OPENS, f"unshare -rm sh -ec '{inside}'")
    root.run(f"umount {disk}")
    assert acts(alice, seen) == ["open out/deep", "open plain", "open out/far"]


def test_depth_does_not_hide_a_file(alice: User) -> None:
    [event] = alice.watch(OPENS, f"{installed(alice.guest, 'file_acts')} bury box")
    assert event["truncated"] and event["path"].startswith("dd/")
    assert event["path"].endswith("/dd/buried")


def test_a_passed_descriptor_is_seen_in_use(alice: User) -> None:
    alice.write(
        "spec.toml",
        'processes = { executable = "/usr/bin/head" }\nfile = [{ path = "box", on = ["read"] }]',
    )
    job = alice.start_monitor("--spec spec.toml")
    alice.run(f"{installed(alice.guest, 'file_acts')} pass box/key")
    assert acts(alice, job.stop()) == ["read box/key"]


def test_a_program_is_known_by_its_inode(alice: User) -> None:
    alice.run("cp /usr/bin/cat tool; cp tool copy")
    alice.write(
        "spec.toml", 'processes = { executable = "tool" }\nfile = [{ path = "box", on = ["open"] }]'
    )
    job = alice.start_monitor("--spec spec.toml")
    alice.run("ln tool alias; rm tool; mv copy tool; ./tool box/other; ./alias box/key")
    assert acts(alice, job.stop()) == ["open box/key"]


def test_a_double_fork_stays_a_descendant(alice: User) -> None:
    # `later` is running before the monitor, and is orphaned before it does anything.
    alice.run("mkfifo go on")
    alice.write("later", "read x <on; setsid -f sh -c 'sleep 0.3; : <box/key; touch done'")
    parent = alice.start("sh -c '(sh later & echo started >&2; read x <go)'", ready="started")
    job = alice.start_monitor(f"{OPENS} --pid {parent.pid}")
    alice.run(f"""
        echo >go; until_true ended {parent.pid}
        echo >on; until_true test -e done
        : <box/other
    """)
    assert acts(alice, job.stop()) == ["open box/key"]


def test_too_many_files_to_follow_is_said(alice: User) -> None:
    alice.run("mkdir box/many; cd box/many; touch {1..1901}")
    outcome = alice.monitor(f"{OPENS} -- sh -c 'mv box/many/* out'")
    assert outcome.err.count("many files have left") == 1


def test_32_bit_calls_are_seen_with_their_data(alice: User) -> None:
    alice.run("printf secret >box/key")
    script = f"{installed(alice.guest, 'steps')} read-32 box/key"
    seen = alice.watch("--file box --on read --fields path,data", script)
    assert acts(alice, seen) == ["open box/key", "read box/key"]
    assert seen[1]["data"] == "secret"
