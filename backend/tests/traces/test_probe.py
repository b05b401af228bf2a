"""What the probe's events add: kernel objects, threads, true times, snapshots and containers."""

import pytest

from backend.tests.audit_log import DIRECTORY, START_MILLIS, address, import_texts
from backend.tests.traces.probe_log import ProbeLog, file, pipe, socket
from sealtrace.traces import service
from sealtrace.traces.starts import Subject
from sealtrace.traces.tree import print_tree

LONG_AGO = START_MILLIS - 60_000


@pytest.fixture
def log():
    return ProbeLog()


def spread(folder, log):
    import_texts(folder, log)
    return service.diffusion(folder, "/secret", "ever")


def files(graph):
    return {path for node in graph["nodes"] for path in node.get("paths", [])} - {"/secret"}


def relay(process, fd, name, inode):
    process.read(fd)
    process.write_file(name, inode)


def test_a_reflink_of_a_range_spreads_data(folder, log):
    log.process(100).read_file("/secret", 10)
    ends = [f"fd=4 {file('/clone', 11)}", f"fd=3 {file('/secret', 10)}"]
    records = [("SEALTRACE_OBJECT", end) for end in ends]
    log.process(200).call("ioctl", 4, 0x4020940D, 0x7000, records=records)
    assert files(spread(folder, log)) == {"/clone"}


def test_a_siblings_dup2_cannot_hide_a_write(folder, log):
    process = log.process(100)
    process.create(3, "/harmless", 11)
    process.read_file("/secret", 10)
    process.fork(101, flags=0x10000)
    # The swap is logged after the write that it redirected.
    process.objects[3] = process.objects[4] = file("/hidden", 12)
    process.write(3)
    process.call("dup2", 4, 3, exit=3, tid=101)
    rival = "SEALTRACE_OBJECT", f"fd=5 {file('/second', 14)}"
    process.objects[5] = file("/first", 13)
    process.write(5, records=[rival, ("SEALTRACE_INCOMPLETE", 'what="descriptor"')])

    graph = spread(folder, log)
    labels = {node["id"]: node["label"] for node in graph["nodes"]}
    doubts = {labels[edge["target"]]: edge["inferred"] for edge in graph["edges"]}
    assert doubts == {"sh": False, "/hidden": False, "/first": True, "/second": True}


@pytest.mark.parametrize("clock_step", [0, -3_600_000, -500, 3_600_000])
def test_a_write_begins_at_its_entry_whatever_the_clock_does(folder, log, clock_step):
    writer, reader, early = (log.process(pid, objects={3: pipe(5)}) for pid in (100, 200, 300))
    writer.read_file("/secret", 10)
    relay(early, 3, "/too-early", 11)
    writer.call("close", 90)
    relay(reader, 3, "/copy", 12)
    log.millis += clock_step
    writer.write(3, began_millis_ago=35)
    # A small step back cannot be told from a write that was logged late.
    possible = {"/too-early"} if clock_step == -500 else set()
    assert files(spread(folder, log)) - possible == {"/copy"}


def test_threads_overlap(folder, log):
    process = log.process(100, objects={3: file("/secret", 10)})
    process.write_file("/before", 11)
    process.write_file("/during", 12)
    process.read(3, tid=101, began_millis_ago=15)
    assert files(spread(folder, log)) == {"/during"}


def test_a_call_that_overlaps_a_truncation_meets_both_versions(folder, log):
    writer, reader, emptier = (
        log.process(pid, objects={3: file("/f", 11)}) for pid in (100, 200, 300)
    )
    writer.read_file("/secret", 10)
    writer.write(3)
    emptier.call("ftruncate", 3, 0, began_millis_ago=15)
    emptier.call("ftruncate", 3, 0)
    reader.read(3, began_millis_ago=15)
    reader.write_file("/copy", 12)
    relay(emptier, 3, "/clean", 13)
    assert files(spread(folder, log)) == {"/f", "/copy"}


@pytest.mark.both_indexes
def test_connections_join_by_peer_and_port_not_by_order(folder, log):
    server = log.process(100)
    guilty, innocent = log.process(200), log.process(300)
    elsewhere = log.process(
        400, namespace=2, objects={3: socket(29, "127.0.0.1:80", "127.0.0.1:5001")}
    )
    guilty.read_file("/secret", 10)
    for n, client in enumerate([innocent, guilty]):
        client.objects |= {
            3: socket(20 + n, f"127.0.0.1:{5000 + n}", "127.0.0.1:80"),
            4: socket(30 + n, remote="/run/s", family=1),
        }
        client.call("connect", 3, records=[address("127.0.0.1:80")])
        client.call("connect", 4, records=[address("/run/s")])
        client.write(3)
        client.write(4)
    relay(elsewhere, 3, "/other-namespace", 11)
    for pid, (name, accepted) in enumerate(
        {
            "/tcp": socket(41, "127.0.0.1:80", "127.0.0.1:5001"),
            "/tcp-clean": socket(40, "127.0.0.1:80", "127.0.0.1:5000"),
            "/unix": socket(51, "/run/s", peer=31, family=1),
            # Its client is gone, so only the order is left.
            "/unix-clean": socket(50, "/run/s", family=1),
        }.items(),
        start=101,
    ):
        server.call("accept", 3, exit=5, made={5: accepted})
        relay(server.fork(pid), 5, name, pid)
    assert files(spread(folder, log)) == {"/tcp", "/unix"}
    assert len(service.trace(folder, Subject(pid=104), "backward")["nodes"]) == 4


def test_a_reply_reaches_a_udp_client_whose_port_shows_late(folder, log):
    server = log.process(100, objects={3: socket(20, "127.0.0.1:53", style=2)})
    server.read_file("/secret", 10)
    server.call("sendto", 3, exit=9, records=[address("127.0.0.1:5001")])
    for port in (5000, 5001):
        client = log.process(port, objects={3: socket(port, f"0.0.0.0:{port}", style=2)})
        client.call("recvfrom", 3, exit=9, records=[address("127.0.0.1:53")])
        client.write_file(f"/{port}", port)
    assert files(spread(folder, log)) == {"/5001"}


def test_containers_have_their_own_files_and_the_hosts_pids(folder, log, capsys):
    runtime = log.process(100)
    runtime.open(3, "/data/x", 20)
    runtime.read_file("/secret", 10)
    inside = runtime.fork(5000, returned=1)
    inside.namespace, inside.cgroup = 2, f"/system.slice/docker-{'ab' * 32}.scope"
    inside.write_file("/data/x", 21)
    inside.rename("/data", "/moved", 22, mode=DIRECTORY)

    graph = spread(folder, log)
    processes = {node["pid"]: node.get("container") for node in graph["nodes"] if "pid" in node}
    assert processes == {100: None, 5000: "ab" * 6}
    print_tree(graph, False)
    assert f"container {'ab' * 6}]" in capsys.readouterr().out
    both = service.trace(folder, Subject(file="/data/x"), "forward")["nodes"]
    assert [node["paths"] for node in both] == [["/data/x"], ["/data/x", "/moved/x"]]


def test_snapshots_begin_continue_and_end_processes(folder, log):
    shared = file("/dev/shm/ring", 11)
    init = log.process(1, "/bin/init")
    daemon = log.process(50, "/bin/daemon", 1, objects={3: file("/secret", 10)})
    peer, gone, reused = (log.process(pid, f"/bin/p{pid}", 1) for pid in (60, 70, 80))
    daemon.snapshot(LONG_AGO + 1, [shared])
    peer.snapshot(LONG_AGO + 2, [shared])
    for process in (gone, reused, init):
        process.snapshot(LONG_AGO)
    for process in (daemon, gone, reused):
        process.read_file("/secret", 10)

    log.millis += 5000
    stranger = log.process(80, "/bin/stranger", 1).snapshot(log.millis - 100)
    for process in (init, daemon, peer):
        process.snapshot(LONG_AGO)
    peer.write_file("/copy", 12)
    stranger.write_file("/clean", 13)

    assert files(spread(folder, log)) == {"/dev/shm/ring", "/copy"}
    holders = service.diffusion(folder, "/secret", "current")["nodes"]
    assert [node["command"] for node in holders if "pid" in node] == [
        "/bin/daemon --old",
        "/bin/p60 --old",
    ]
    past = service.trace(folder, Subject(file="/copy"), "backward")
    assert {"/bin/init", "/bin/daemon"} <= files(past)
