"""The ways in which an audit log misleads a naive graph builder."""

import pytest

from backend.tests.audit_log import (
    DEVICE,
    DIRECTORY,
    FIFO,
    O_CLOEXEC,
    O_RDWR,
    O_WRONLY,
    AuditLog,
    address,
    import_texts,
    path,
)
from sealtrace.traces import service, traversal
from sealtrace.traces.starts import Subject

SECRET = "/secret", 10


@pytest.fixture
def log():
    return AuditLog()


@pytest.fixture
def spread(folder, log):
    """Imports the log, and gives the paths and addresses that the secret reached."""

    def reached(view="ever"):
        import_texts(folder, log)
        nodes = service.diffusion(folder, "/secret", view)["nodes"]
        paths = {name for node in nodes for name in node.get("paths", [])}
        return (paths | {node["remote"] for node in nodes if node.get("remote")}) - {"/secret"}

    return reached


@pytest.mark.parametrize(
    ("call", "args", "result"),
    [
        ("copy_file_range", (3, 0, 4), 10),
        ("splice", (3, 0, 4), 10),
        ("sendfile", (4, 3), 10),
        ("ioctl", (4, 0x40049409, 3), 0),
    ],
)
def test_data_moves_without_a_write(log, spread, call, args, result):
    copier = log.process(1)
    copier.open(3, *SECRET)
    copier.create(4, "/copy", 11)
    copier.call(call, *args, exit=result)
    assert spread() == {"/copy"}


def test_a_shared_mapping_takes_what_is_read_later_and_a_private_one_nothing(log, spread):
    mapper = log.process(1)
    for fd, name, flags in [(3, "/shared", "0x1"), (4, "/private", "0x2")]:
        mapper.create(fd, name, 20 + fd, O_RDWR)
        mapper.call("mmap", 0, 4096, 3, exit=4096, records=[("MMAP", f"fd={fd} flags={flags}")])
        mapper.call("close", fd)
    mapper.read_file(*SECRET)
    assert spread() == {"/shared"}


def test_order_comes_from_serials_not_from_times(log, spread):
    writer, reader = log.process(1), log.process(2)
    writer.read_file(*SECRET)
    writer.write_file("/relay", 11)
    reader.open(3, "/relay", 11)
    reader.read(3, began_millis_ago=5000)
    reader.write_file("/copy", 12)
    assert spread() == {"/relay", "/copy"}


@pytest.mark.parametrize("sender", ["write", "splice"])
def test_a_pipes_read_may_be_logged_before_its_write(log, spread, sender):
    writer = log.process(1)
    writer.pipe(3, 4)
    reader = writer.fork(2)
    reader.read(3)
    reader.write_file("/before", 11)
    writer.open(5, *SECRET)
    if sender == "write":
        writer.read(5)
    reader.read(3)
    reader.write_file("/after", 12)
    writer.call(sender, *((4,) if sender == "write" else (5, 0, 4)), exit=10)
    assert spread() == {"/after"}


def test_only_a_connect_in_progress_outlives_its_failure(log, spread):
    client = log.process(1, logs_reads=False)
    client.open(3, *SECRET)
    client.call("connect", 4, exit=-115, records=[address("192.0.2.1:80")])
    client.call("connect", 5, exit=-111, records=[address("192.0.2.2:80")])
    assert spread() == {"192.0.2.1:80"}


def test_a_child_may_appear_before_its_fork(folder, log, spread):
    parent = log.process(1)
    parent.read_file(*SECRET)
    parent.create(3, "/copy", 11)
    child = parent.child(2).exec("/bin/tee", 12)
    parent.call("vfork", exit=2)
    child.write(3)
    assert spread() == {"/copy"}
    edges = service.diffusion(folder, "/secret", "ever")["edges"]
    assert [(e["count"], e["inferred"]) for e in edges if e["action"] == "fork"] == [(1, False)]


def test_a_shared_table_shows_what_the_other_process_opens(log, spread):
    parent = log.process(1)
    sharer, copier = parent.fork(2, flags=0x411), parent.fork(3)
    parent.open(3, *SECRET)
    for process, name in [(sharer, "/shared"), (copier, "/copied")]:
        process.read(3)
        process.write_file(name, 20 + process.pid)
    assert spread() == {"/shared"}


def test_threads_are_no_processes(folder, log):
    parent = log.process(1)
    parent.call("clone", 0x3D0F00, exit=2)
    parent.call("clone3", exit=3)
    import_texts(folder, log)
    assert len(service.trace(folder, Subject(pid=1), "forward")["nodes"]) == 1


@pytest.mark.parametrize("way", ["flag", "fcntl", "range"])
def test_exec_closes_what_is_marked(log, spread, way):
    process = log.process(1)
    process.open(3, *SECRET, O_CLOEXEC if way == "flag" else 0)
    if way != "flag":
        process.call(*(("fcntl", 3, 2, 1) if way == "fcntl" else ("close_range", 3, 2**32 - 1, 4)))
    process.exec("/bin/other", 12).read(3)
    process.write_file("/copy", 11)
    assert spread() == set()


@pytest.mark.parametrize(("name", "rdev"), [("/dev/null", "01:03"), ("/dev/pts/0", "88:00")])
def test_a_device_passes_nothing_on(log, spread, name, rdev):
    writer, reader = log.process(1), log.process(2)
    writer.read_file(*SECRET)
    for process, use in [(writer, writer.write), (reader, reader.read)]:
        process.open(3, name, 5, O_RDWR, mode=DEVICE, rdev=rdev)
        use(3)
    reader.write_file("/copy", 11)
    assert spread() == {name} - {"/dev/null"}


def test_a_descriptor_from_before_the_log_passes_nothing_on(folder, log, spread):
    shell = log.process(1)
    shell.write(1)
    printer = shell.fork(2)
    printer.read_file(*SECRET)
    printer.write(1)
    shell.read(1)
    shell.write_file("/copy", 11)
    assert spread() == set()
    labels = {node["label"] for node in service.diffusion(folder, "/secret", "ever")["nodes"]}
    assert "descriptor 1 of pid 1" in labels


def test_names_follow_a_directory_descriptor_and_a_renamed_directory(log, spread):
    process = log.process(1)
    process.read_file(*SECRET)
    process.open(3, "/old", 30, mode=DIRECTORY)
    records = [path("/work", 30, "PARENT", DIRECTORY), path("copy", 11, "CREATE")]
    process.call("openat", 3, 0, O_WRONLY, exit=4, records=records)
    process.write(4)
    process.rename("/old", "/new", 30, mode=DIRECTORY)
    assert spread() == {"/old/copy", "/new/copy"}
    assert spread("current") == {"/new/copy"}


def test_a_stale_directory_descriptor_gives_no_false_name(log, spread):
    process = log.process(1)
    process.read_file(*SECRET)
    process.open(3, "/stale", 30, mode=DIRECTORY)
    records = [path("/work", 31, "PARENT", DIRECTORY), path("copy", 11, "CREATE")]
    process.call("openat", 3, 0, O_WRONLY, exit=4, records=records)
    process.write(4)
    assert spread() == {"copy"}


def test_a_fork_in_a_pid_namespace_returns_a_number_that_means_another_process(log, spread):
    bystander, parent = log.process(7), log.process(5000)
    parent.open(3, *SECRET)
    parent.fork(7)
    parent.call("close", 3)
    for process, name in [(bystander, "/innocent"), (parent.child(5001), "/copy")]:
        process.read(3)
        process.write_file(name, process.pid)
    assert spread() == {"/copy"}


def test_a_pid_that_is_reused_without_a_logged_exit_is_another_process(log, spread):
    parent = log.process(1)
    parent.fork(2).read_file(*SECRET)
    parent.fork(2).write_file("/unrelated", 11)
    assert spread() == set()


def test_a_flow_through_a_descriptor_from_before_a_gap_is_only_inferred(folder, log):
    process = log.process(1)
    process.open(3, *SECRET)
    log.serial += 5
    process.read(3)
    process.write_file("/copy", 11)
    import_texts(folder, log)
    graph = service.diffusion(folder, "/secret", "ever")
    assert {edge["action"]: edge["inferred"] for edge in graph["edges"]} == {
        "read": True,
        "write": False,
    }
    assert any("Serials are missing from the log (5)" in note for note in graph["notes"])


def test_inferred_flows_last_while_the_descriptor_is_open(folder, log, spread):
    process = log.process(1, logs_reads=False)
    process.create(3, "/closed-first", 11)
    process.create(4, "/still-open", 12)
    process.call("close", 3)
    process.open(3, *SECRET)
    assert spread() == {"/still-open"}
    assert all(edge["inferred"] for edge in service.diffusion(folder, "/secret", "ever")["edges"])


def test_flows_are_inferred_for_a_user_whose_reads_the_rules_leave_out(log, spread):
    log.process(1).read_file("/other", 12)
    unlogged = log.process(2, logs_reads=False)
    unlogged.open(3, *SECRET)
    unlogged.create(4, "/copy", 11)
    assert spread() == {"/copy"}


def test_a_planted_file_is_followed_across_a_reboot_and_processes_are_not(log, spread):
    before = log.process(1)
    before.read_file(*SECRET)
    before.write_file("/planted", 11)
    log.reboot()
    log.process(1).write_file("/unrelated", 12)
    log.process(2).exec("/planted", 11).write_file("/copy", 13)
    assert spread() == {"/planted", "/copy"}


def test_a_program_run_from_memory_and_a_pipe_opened_by_name_keep_their_history(log, spread):
    dropper = log.process(1)
    dropper.call("memfd_create", exit=3)
    dropper.pipe(4, 5)
    runner, reader = dropper.fork(2), dropper.fork(3)
    dropper.read_file(*SECRET)
    dropper.write(3)
    runner.exec("/proc/self/fd/3", 77).write(5)
    reader.open(6, "/dev/fd/4", 78, mode=FIFO)
    reader.read(6)
    reader.write_file("/copy", 11)
    assert spread() == {"/copy"}


@pytest.mark.parametrize("accept_first", [False, True])
@pytest.mark.parametrize(
    ("bound", "dialled"), [("/run/s", "/run/s"), ("0.0.0.0:80", "127.0.0.1:80")]
)
def test_both_ends_of_a_local_connection_are_one(log, spread, bound, dialled, accept_first):
    server, client = log.process(1), log.process(2)
    server.call("socket", 2, 1, exit=3)
    server.call("bind", 3, records=[address(bound)])
    client.read_file(*SECRET)
    calls = [
        lambda: client.call("connect", 3, records=[address(dialled)]),
        lambda: server.call("accept", 3, exit=4),
    ]
    for call in calls[:: -1 if accept_first else 1]:
        call()
    client.write(3)
    server.read(4)
    server.write_file("/copy", 11)
    assert spread() == {dialled, "/copy"}


def test_each_peer_of_a_datagram_socket_is_apart(log, spread):
    process = log.process(1)
    process.call("socket", 2, 2, exit=3)
    process.call("sendto", 3, exit=10, records=[address("192.0.2.1:53")])
    process.read_file(*SECRET)
    process.call("sendto", 3, exit=10, records=[address("192.0.2.2:53")])
    assert spread() == {"192.0.2.2:53"}


@pytest.mark.parametrize(
    ("server_clock", "joined"), [(-1500, True), (1500, True), (-9000, False), (9000, False)]
)
def test_hosts_are_joined_within_the_clock_skew(folder, server_clock, joined):
    near, far = AuditLog("near"), AuditLog("far")
    far.millis += server_clock
    client, server = near.process(1), far.process(1)
    client.read_file(*SECRET)
    client.call("connect", 3, records=[address("192.0.2.9:443")])
    client.write(3)
    server.call("bind", 3, records=[address("192.0.2.9:443")])
    server.call("accept", 3, exit=4, records=[address("192.0.2.1:40000")])
    server.read(4)
    server.write_file("/copy", 11)
    import_texts(folder, near, far)
    forward = service.diffusion(folder, "/secret", "ever")["nodes"]
    backward = service.trace(folder, Subject(file="/copy"), "backward")["nodes"]
    assert (("far", "/copy") in {(node["host"], node["label"]) for node in forward}) == joined
    assert (("near", "/secret") in {(node["host"], node["label"]) for node in backward}) == joined


def test_a_trace_from_an_event_starts_at_its_moment(cli, log):
    process = log.process(1)
    process.read_file("/earlier", 11)
    process.write_file("/written-before", 12)
    process.call("ptrace")
    process.read_file("/later", 13)
    process.write_file("/written-after", 14)
    cli.run("import", "-", stdin=bytes(log))
    (event,) = cli.json_lines("search", "auditd.data.syscall:ptrace")
    for direction, label in [("backward", "/earlier"), ("forward", "/written-after")]:
        graph = cli.json("trace", "--event", event["event"]["id"], "--direction", direction)
        assert {node["label"] for node in graph["nodes"]} == {"sh", label}


def test_a_written_library_is_not_noise(folder, log):
    log.process(1).write_file("/usr/lib/planted.so", 11)
    victim = log.process(2)
    victim.read_file("/usr/lib/planted.so", 11)
    victim.read_file("/usr/lib/libc.so.6", 12)
    import_texts(folder, log)
    nodes = service.trace(folder, Subject(pid=2), "backward")["nodes"]
    assert {node["label"] for node in nodes if node["noise"]} == {"/usr/lib/libc.so.6"}


@pytest.mark.parametrize(("forks", "truncated"), [(64, False), (65, True)])
def test_a_long_chain_is_cut_at_the_hop_limit_and_says_so(folder, log, forks, truncated):
    process = log.process(1)
    for pid in range(2, forks + 2):
        process = process.fork(pid)
    process.exit()
    import_texts(folder, log)
    graph = service.trace(folder, Subject(pid=1), "forward")
    assert (len(graph["nodes"]), graph["truncated"]) == (65, truncated)
    assert any("64 hops" in note for note in graph["notes"]) == truncated


@pytest.mark.parametrize(("children", "truncated"), [(49_999, False), (50_000, True)])
def test_a_wide_walk_is_cut_at_the_node_limit(children, truncated):
    def edges(frontier, limit):
        fan = range(1, children + 1) if 0 in frontier else []
        return [traversal.Crossing(0, far, "fork", 1, True, 0, 0, 1, False) for far in fan]

    found = traversal.walk({0: 0}, "forward", edges)
    assert (len(found.nodes), found.limit) == (50_000, "50,000 nodes" if truncated else None)
