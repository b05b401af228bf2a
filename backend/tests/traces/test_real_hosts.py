"""What threads, shells and daemons really leave in a log."""

import pytest

from backend.tests.audit_log import (
    DEVICE,
    O_CLOEXEC,
    O_TRUNC,
    O_WRONLY,
    AuditLog,
    address,
    import_texts,
)
from sealtrace.traces import service

SECRET = "/secret", 10


@pytest.fixture
def log():
    return AuditLog()


def reached(folder, *logs, view="ever"):
    """The labels of all that the secret reached, in order."""
    import_texts(folder, *logs)
    nodes = service.diffusion(folder, "/secret", view)["nodes"]
    return sorted(node["label"] for node in nodes if node["label"] != "/secret")


def test_the_threads_of_a_deleted_program_are_one_process(folder, log):
    daemon = log.process(1, "/bin/java")
    daemon.open(3, *SECRET, O_CLOEXEC)
    daemon.read(3)
    daemon.write_file("/copy", 11)
    deleted = b"/bin/java (deleted)".hex()
    log.events = [
        event.replace('comm="java" exe="/bin/java"', f'comm="worker-{n}" exe={deleted.upper()}')
        for n, event in enumerate(log.events)
    ]
    assert reached(folder, log) == ["/copy", "java (deleted)"]


def test_a_threads_call_may_be_logged_after_its_process_exits(folder, log):
    shell = log.process(1)
    shell.read_file(*SECRET)
    program = shell.fork(2)
    program.create(3, "/copy", 11)
    program.exit()
    program.write(3, began_millis_ago=15)
    program.call("accept", 4, exit=-512, began_millis_ago=30)
    shell.exit()
    assert reached(folder, log, view="current") == ["/copy"]


@pytest.mark.parametrize(("began_millis_ago", "expected"), [(15, ["/copy", "sh"]), (0, [])])
def test_a_close_may_be_logged_after_the_open_that_reuses_its_number(
    folder, log, began_millis_ago, expected
):
    server = log.process(1)
    server.open(3, "/other", 12)
    server.open(3, *SECRET)
    server.call("close", 3, began_millis_ago=began_millis_ago)
    server.read(3)
    server.write_file("/copy", 11)
    assert reached(folder, log) == expected


@pytest.mark.parametrize("opener", ["child", "shell"])
def test_each_redirection_is_followed_where_only_opens_and_execs_are_logged(folder, log, opener):
    shell = log.process(1, logs_reads=False)
    for pid, output, source in [(2, "/earlier", ("/other", 11)), (3, "/copy", SECRET)]:
        child = shell.child(pid)
        redirecting = child if opener == "child" else shell
        redirecting.create(3, output, 20 + pid)
        redirecting.open(3, "/dev/null", 5, O_WRONLY, mode=DEVICE, rdev="01:03")
        child.exec("/bin/cat", 12).open(3, *source)
    assert reached(folder, log) == ["/copy", "cat"]


@pytest.mark.parametrize("adopter", [1, 40])
def test_a_daemon_comes_from_its_fork_though_its_parent_ended_unseen(folder, log, adopter):
    starter = log.process(50, ppid=40)
    starter.read_file(*SECRET)
    daemon = starter.fork(51)
    daemon.ppid = adopter
    daemon.write_file("/copy", 11)
    assert reached(folder, log) == ["/copy", "sh", "sh"]


def test_the_clients_of_syslog_do_not_hear_each_other(folder, log):
    names = ["syslogd", "teller", "bystander"]
    server, *clients = (log.process(n, name, logs_reads=False) for n, name in enumerate(names, 1))
    server.call("socket", 1, 2, exit=3)
    server.call("bind", 3, records=[address("/dev/log")])
    clients[0].open(4, *SECRET)
    for client in clients:
        client.call("connect", 3, records=[address("/dev/log")])
    server.exit()
    assert reached(folder, log) == ["/dev/log", "syslogd", "teller"]


def test_a_round_trip_between_hosts_does_not_go_back_in_time(folder):
    near, far = AuditLog("near"), AuditLog("far")
    client, server = near.process(1), far.process(1)
    for fd in (4, 5):
        server.call("bind", fd + 10, records=[address(f"192.0.2.9:{fd}")])
        client.call("connect", fd, records=[address(f"192.0.2.9:{fd}")])
        server.call("accept", fd + 10, exit=fd, records=[address(f"192.0.2.1:4000{fd}")])
    client.read(5)
    client.write_file("/written-before", 11)
    client.read_file(*SECRET)
    client.write(4)
    server.read(4)
    server.write(5)
    for process in (client, server):
        process.exit()
    assert "/written-before" not in reached(folder, near, far)
    assert "192.0.2.9:4" in reached(folder, near, far, view="current")


@pytest.mark.parametrize(("bound", "is_remote"), [("0.0.0.0:80", True), ("127.0.0.1:80", False)])
def test_a_peer_whose_address_was_not_asked_for_keeps_what_it_got(folder, log, bound, is_remote):
    server = log.process(1)
    server.call("bind", 3, records=[address(bound)])
    server.call("accept", 3, exit=4)
    server.read_file(*SECRET)
    server.write(4)
    server.exit()
    assert reached(folder, log, view="current") == [bound] * is_remote


def test_an_inferred_flow_reaches_each_version_of_a_log_that_is_rotated_in_place(folder, log):
    names = ["daemon", "logrotate", "cp"]
    daemon, rotator, copier = (
        log.process(n, name, logs_reads=False) for n, name in enumerate(names, 1)
    )
    daemon.create(3, "/log", 11)
    rotator.open(3, "/log", 11, O_WRONLY | O_TRUNC)
    daemon.open(4, *SECRET)
    copier.open(3, "/log", 11)
    copier.create(4, "/log.1", 12)
    copier.exit()
    rotator.open(3, "/log", 11, O_WRONLY | O_TRUNC)
    daemon.exit()
    assert reached(folder, log) == ["/log", "/log", "/log.1", "cp", "daemon"]


@pytest.mark.parametrize(("name", "expected"), [("/unrelated", []), ("/proc/self/fd/3", ["3"])])
def test_an_inode_is_reused_unseen_where_opens_are_not_logged(folder, log, name, expected):
    shell = log.process(1, logs_reads=False)
    shell.unlink(*SECRET)
    shell.child(2).exec(name, 10)
    assert reached(folder, log) == expected
