"""What each kind of rule matches, and what its events carry."""

import pytest

from e2e.monitor.acts import acts, installed
from e2e.monitor.watching import Line, User


def watch_spec(user: User, spec: str, script: str) -> list[Line]:
    user.write("spec.toml", spec)
    job = user.start_monitor("--spec spec.toml")
    user.run(script)
    return job.stop()


def test_each_operation_on_a_file_is_told_once(alice: User) -> None:
    file_acts = installed(alice.guest, "file_acts")
    alice.run("mkdir box; cp /bin/true box/run")
    script = f"""
        cd box
        echo one >a; : >>a; truncate -s 2 a; chmod 640 a; chgrp alice a; touch -c a
        mkdir d; ln a d/b; ln -s a s; mv a c; rm d/b; rmdir d; mkfifo f; {file_acts} mknod m
        ./run; {file_acts} attribute m
        ! rm /etc/passwd 2>/dev/null </dev/null
    """
    seen = alice.watch("--file box --file /etc/passwd --on metadata,directory,execute", script)
    assert acts(alice, seen) == [
        *("create box/a", "chmod box/a", "chown box/a", "set-times box/a", "mkdir box/d"),
        *("link box/a box/d/b", "symlink box/s", "rename box/a box/c", "delete box/d/b"),
        *("rmdir box/d", "create box/f", "create box/m", "execute box/run", "map box/run"),
        *("set-attribute box/m", "set-attribute box/m"),
    ]
    assert seen[1]["mode"] == 0o640
    device, inode = map(int, alice.run("stat -c '%d %i' box/c").out.split())
    assert (seen[0]["device"], seen[0]["inode"]) == (device, inode)

    seen = alice.watch("--file box --on read,write", "truncate -s 1 box/c; echo box/*; : <box/c")
    told = ["open box/c", "truncate box/c", "open box", "list box", "list box", "open box/c"]
    assert acts(alice, seen) == told
    assert seen[1]["size"] == 1


def test_every_way_of_moving_data_is_a_read_and_a_write(alice: User) -> None:
    file_acts = installed(alice.guest, "file_acts")
    ways = ["vector", "mmap", "sendfile", "splice", "copy_file_range", "io_uring"]
    alice.run(f"mkdir box; for w in {' '.join(ways)}; do printf hello | tee box/$w box/$w.to; done")
    script = "".join(f"{file_acts} {way} box/{way} box/{way}.to\n" for way in ways)
    seen = alice.watch("--file box --on read,write --fields path,data", script)
    for way in ways:
        for name, op in [(way, "read"), (f"{way}.to", "write")]:
            moves = [e for e in seen if e["path"].endswith(f"/{name}") and e["action"] != "open"]
            assert any(op in event["ops"] for event in moves), (name, moves)
    vectors = [(e["action"], e["data"]) for e in seen if "vector" in e["path"] and "data" in e]
    assert vectors == [("read", "hello"), ("write", "hello")]

    seen = alice.watch("--file box --on execute", f"{file_acts} mprotect box/mmap box/mmap.to")
    assert acts(alice, seen) == ["map box/mmap"]


def test_only_the_chosen_fields_are_given_and_long_data_says_that_it_is_cut(alice: User) -> None:
    alice.run("touch f")
    [bare] = alice.watch("--file f --on open --fields inode", ": <f")
    assert set(bare) == {"action", "rule", "ops", "device", "inode"}
    script = "head -c 5000 /dev/zero | tr '\\0' x >big; dd if=big of=f bs=5000 status=none"
    seen = alice.watch("--file f --on write --fields data", script)
    [write] = [event for event in seen if event["action"] == "write"]
    assert (write["size"], write["data"], write["truncated"]) == (5000, "x" * 4096, True)


def test_the_deepest_rule_decides_across_mounts(alice: User, root: User) -> None:
    alice.run("mkdir -p top/{skip/{again,mounted},mounted} only only/in below")
    mounts = f"{alice.home}/top/mounted {alice.home}/top/skip/mounted"
    root.run(f"for folder in {mounts}; do mount -t tmpfs none $folder; done")
    files = "top/a top/skip/b top/skip/again/c top/mounted/d top/skip/mounted/e only/in/f below/g"
    alice.run(f"touch {files}")
    scopes = [
        ("top/skip/again", "tree"),
        ("top", "tree"),
        ("top/skip", "ignore"),
        ("only", "self"),
        ("below", "subdirectories"),
    ]
    spec = "".join(f'[[file]]\npath="{p}"\nscope="{s}"\non=["open"]\n' for p, s in scopes)
    seen = watch_spec(alice, spec, f"for f in {files} only below top/skip; do : <$f; done")
    root.run(f"umount {mounts}")
    told = ["top/a", "top/skip/again/c", "top/mounted/d", "below/g", "only"]
    assert acts(alice, seen) == [f"open {path}" for path in told]
    assert [event["rule"] for event in seen] == [1, 0, 1, 4, 3]


def test_a_rule_ends_with_its_file_and_a_reused_inode_does_not_match(alice: User) -> None:
    script = """
        exec 3<old; number=$(stat -c %i old); rm old
        read -u 3
        exec 3<&-
        for try in {1..200}; do echo >new$try; test $(stat -c %i new$try) != $number || break; done
        test $(stat -c %i new$try) = $number
        read <new$try
    """
    alice.run("echo >old")
    seen = alice.watch("--file old --on read", script)
    assert acts(alice, seen) == ["open old", "read old"]
    assert seen[-1] == {"notice": "rule-removed", "rule": 0}


def test_a_rule_ends_with_its_filesystem(alice: User, root: User) -> None:
    root.run("mkdir disk; mount -t tmpfs none disk; touch disk/f")
    job = alice.start_monitor(f"--file {root.home}/disk/f")
    root.run("umount disk")
    assert job.stop() == [{"notice": "rule-removed", "rule": 0}]


def test_sockets_match_by_range_and_port(alice: User) -> None:
    socket_acts = installed(alice.guest, "socket_acts")
    within = [
        ("tcp", "127.1.2.3", 7001),
        ("tcp", "::ffff:127.1.0.1", 7002),
        ("tcp", "::1", 7003),
        ("fast-open", "127.1.0.1", 7004),
        ("sendfile", "127.1.0.1", 7005),
        ("udp", "::ffff:127.1.0.1", 7006),
        ("udp-of-no-family", "127.1.0.1", 7009),
    ]
    without = [("tcp", "127.2.0.1", 7001), ("tcp", "127.1.0.1", 7010), ("udp", "::1", 7000)]
    script = "".join(f"{socket_acts} {how} {ip} {port}\n" for how, ip, port in within + without)
    options = "--net 127.1.0.0/16 --net ::1/128 --ports 7001-7009 --on bind,connect,send"
    seen = alice.watch(f"{options} --fields data", script)
    assert [(e["action"], e["address"], e["port"], e["protocol"]) for e in seen] == [
        (action, ip.removeprefix("::ffff:"), port, 17 if "udp" in how else 6)
        for how, ip, port in within
        for action in (["bind", "send"] if "udp" in how else ["bind", "connect", "send"])
    ]
    sent = [(e["size"], e.get("data")) for e in seen if e["action"] == "send"]
    assert sent == [(5, None if how == "sendfile" else "hello") for how, _, _ in within]


def test_incoming_connections_and_data_name_their_peer(alice: User) -> None:
    socket_acts = installed(alice.guest, "socket_acts")
    spec = """
        socket = [
            { network = "::/0", ports = 7001, on = ["accept"] },
            { network = "127.0.0.1/32", on = ["receive"], fields = ["data"] },
        ]
    """
    ways = ["tcp 127.0.0.1 7001", "tcp ::1 7001", "tcp ::1 7002", "udp 127.0.0.1 7003"]
    seen = watch_spec(alice, spec, "".join(f"{socket_acts} {way}\n" for way in ways))
    assert [(e["action"], e["address"], e.get("data")) for e in seen] == [
        ("accept", "127.0.0.1", None),
        ("receive", "127.0.0.1", "hello"),
        ("accept", "::1", None),
        ("receive", "127.0.0.1", "hello"),
    ]


def test_the_life_of_a_process(alice: User) -> None:
    steps = installed(alice.guest, "steps")
    script = f"""
        {steps} read-in-thread /etc/passwd exec sh -c 'exit 7' || true
        sh -c 'kill -USR1 $$' || true
    """
    seen = alice.watch("--process fork,exec,exit,signal --fields pid,path,data", script)
    shell, (first, second) = seen[0]["pid"], [e["other_pid"] for e in seen if e["action"] == "fork"]

    def life(pid: int) -> list[tuple[str, object]]:
        parts = {"exec": "data", "exit": "exit_code", "signal": "other_pid"}
        return [(e["action"], e.get(parts[e["action"]])) for e in seen if e["pid"] == pid]

    assert life(first)[1:] == [("exec", "sh\0-c\0exit 7\0"), ("exit", 7)]
    assert life(second)[1:] == [("signal", second), ("exit", None)]
    assert [e["signal"] for e in seen if "signal" in e] == [10, 10]
    assert (seen[0]["path"], seen[-1]["pid"]) == ("/usr/bin/bash", shell)


@pytest.mark.parametrize("negated", [False, True])
def test_each_of_the_eight_ids_selects(root: User, negated: bool) -> None:
    steps = installed(root.guest, "steps")
    names = ["uid", "euid", "suid", "fsuid", "gid", "egid", "sgid", "fsgid"]
    terms = ", ".join(f"{{ {name} = {500 + place} }}" for place, name in enumerate(names))
    choice = f"{{ not = {{ or = [{terms}] }} }}" if negated else f"{{ or = [{terms}] }}"
    spec = f"""
        processes = {{ and = [{{ executable = "{steps}" }}, {choice}] }}
        file = [{{ path = "box", on = ["open"] }}]
    """
    root.run(f"mkdir box; cd box; touch none {' '.join(names)}")
    # One process, so that a stale match would show. At `none`, each number is that of another id.
    script = f"cat box/none; {steps} ids 501,502,503,504,505,506,507,500 read box/none"
    for place, name in enumerate(names):
        ids = ",".join(str(500 + place if other == place else 9) for other in range(8))
        script += f" ids {ids} read box/{name}"
    seen = watch_spec(root, spec, script)
    assert acts(root, seen) == [f"open box/{name}" for name in (["none"] if negated else names)]
    if negated:
        assert [seen[0][name] for name in names] == [*range(501, 508), 500]


def test_a_pid_is_one_process_with_its_threads(alice: User) -> None:
    steps = installed(alice.guest, "steps")
    alice.run("mkdir box; touch box/{own,thread,child}; mkfifo go")
    job = alice.start(
        f"{steps} read go read box/own read-in-thread box/thread exec sh -c 'cat box/child; :'"
    )
    spec = f'processes = {{ pid = {job.pid} }}\nfile = [{{ path = "box", on = ["open"] }}]'
    seen = watch_spec(alice, spec, f"echo >go; until_true ended {job.pid}")
    assert acts(alice, seen) == ["open box/own", "open box/thread"]
    assert [(e["pid"], e["tid"] == job.pid) for e in seen] == [(job.pid, True), (job.pid, False)]
