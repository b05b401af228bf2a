"""The listener, with Elastic's own client and with one that misbehaves."""

import json
import socket
import ssl
import struct
import threading
import time
import zlib
from contextlib import ExitStack, suppress

import pytest

from backend.tests.feeds.senders import assert_intact, count, feed, reads, warnings, write_lines
from backend.tests.fleet.agents import wait_until
from backend.tests.folders import new_folder
from backend.tests.in_process import LocalCli
from backend.tests.support import serving
from e2e import lumber
from sealtrace.feeds import certificates, watch
from sealtrace.feeds.listener import Beats, listening
from sealtrace.feeds.lumberjack import Limits
from sealtrace.feeds.writer import Writer
from sealtrace.network.address import listen_on

PATIENCE_SECONDS = 60


def window(*documents, compressed=False, count=None):
    texts = [it if isinstance(it, bytes) else json.dumps(it).encode() for it in documents]
    frames = b"".join(struct.pack(">2sII", b"2J", n, len(it)) + it for n, it in enumerate(texts, 1))
    if compressed:
        frames = struct.pack(">2sI", b"2C", len(packed := zlib.compress(frames, 1))) + packed
    return struct.pack(">2sI", b"2W", count or len(texts)) + frames


def answer(connection):
    """The next acknowledgement that is no keep-alive, or None once the connection is closed."""
    with suppress(ConnectionError, ssl.SSLError):
        while frame := connection.recv(6):
            if sequence := int.from_bytes(frame.removeprefix(b"2A")):
                return sequence
    return None


def exchange(connection, data):
    with suppress(ConnectionError, ssl.SSLError):
        connection.sendall(data)
    return answer(connection)


class Listener:
    def __init__(self, site, place, resources):
        self.site, self.place, self.resources = site, place, resources
        self.files = self.issue("beats")

    def issue(self, name):
        key = certificates.new_key()
        request = {"name": name, "public_key": certificates.public_pem(key)}
        issued = self.site.api.post("feeds/certificates", json=request).json()
        files = self.place / f"credential-{issued['credential']['id']}"
        files.mkdir()
        (files / "ca.pem").write_text(issued["authority"])
        (files / "client.pem").write_text(issued["certificate"])
        (files / "client.key").write_text(certificates.private_pem(key))
        return files

    def start(self, **limits):
        self.beats = Beats(self.resources.enter_context(listen_on("127.0.0.1:0")))
        self.resources.enter_context(listening(self.site.folder, self.beats, Limits(**limits)))

    def plain(self):
        address = self.beats.socket.getsockname()
        return self.resources.enter_context(socket.create_connection(address, PATIENCE_SECONDS))

    def connect(self, files=None, *, anonymous=False):
        context, files = (
            ssl.create_default_context(cafile=self.files / "ca.pem"),
            files or self.files,
        )
        if not anonymous:
            context.load_cert_chain(files / "client.pem", files / "client.key")
        secured = context.wrap_socket(self.plain(), server_hostname="localhost")
        return self.resources.enter_context(secured)

    def told(self):
        watch.watch(self.site.folder)
        return warnings(self.site.api)


@pytest.fixture
def listener(site, tmp_path):
    with ExitStack() as resources:
        yield Listener(site, tmp_path, resources)


def test_elastics_client_sends_to_a_served_folder(cli, tmp_path):
    new_folder(cli.data)
    local, files = LocalCli(cli.data), tmp_path / "certificate"
    assert "give --beats-listen" in local.refusal("serve", "--beats-name", "x")
    documents = write_lines(tmp_path / "events", reads(700) + reads(300, "web-2"))
    with documents.open("a") as file:
        file.write("not JSON\n")
    with serving(cli, "--beats-listen", "127.0.0.1:0") as server:
        local.run("feeds", "certificate", "beats", "--out", files)
        address = local.json("feeds", "list")["beats_address"]
        assert lumber.send(address, files, documents, 300) == 1001
        assert lumber.send(address, files, documents, 77, compression=0) == 1001
        assert (count(server.api), count(server.api, "host.name:web-2")) == (1000, 300)
        shown = local.json("feeds", "show", "beats")
        assert (shown["records"], shown["duplicates"], shown["unparsed"]) == (1001, 1001, 1)
        assert "not JSON" in local.text("feeds", "unparsed", "beats")
        assert_intact(server.api)
        local.run("feeds", "revoke", "beats")
        with pytest.raises(lumber.Failed) as failure:
            lumber.send(address, files, documents)
        assert failure.value.acknowledged == 0
    assert server.process.returncode == 0


def test_keep_alives_hold_a_beat_while_the_disk_is_slow(listener, monkeypatch, tmp_path):
    write = Writer.write
    monkeypatch.setattr(Writer, "write", lambda *args: time.sleep(2.5) or write(*args))
    listener.start(keep_alive_seconds=0.05)
    documents = write_lines(tmp_path / "events", reads(3))
    assert lumber.send(listener.beats.address, listener.files, documents, timeout_seconds=2) == 3
    assert feed(listener.site.api, "beats")["records"] == 3


def test_windows_may_follow_each_other_unacknowledged_and_in_any_pieces(listener):
    listener.start()
    documents, connection = reads(6), listener.connect()
    stream = (
        window(*documents[:2]) + window(*documents[2:5], compressed=True) + window(documents[5])
    )
    for start in range(0, len(stream), 701):
        connection.sendall(stream[start : start + 701])
    assert [answer(connection) for _ in range(3)] == [2, 3, 1]
    assert count(listener.site.api) == 6


def test_what_cannot_be_stored_is_not_acknowledged(listener):
    listener.start()
    listener.site.api.patch("settings", json={"min_free_mib": 1 << 30}).raise_for_status()
    assert exchange(listener.connect(), window(*reads(1))) is None
    assert "nearly full" in listener.told()["feed-refused:beats"]


def test_only_a_certificate_in_force_gets_in(listener, tmp_path):
    listener.start()
    stranger, key = tmp_path / "stranger", certificates.new_key()
    stranger.mkdir()
    (stranger / "client.key").write_text(certificates.private_pem(key))
    unlisted = certificates.authority(listener.site.folder).for_client(
        "beats", certificates.public_pem(key)
    )
    (stranger / "client.pem").write_text(certificates.pem(unlisted))
    events = window(*reads(1))
    assert exchange(listener.plain(), events) is None
    assert exchange(listener.connect(anonymous=True), events) is None
    assert listener.told() == {}
    assert exchange(listener.connect(stranger), events) is None
    assert list(listener.told()) == ["feed-unknown"]

    first, second = listener.connect(), listener.connect(listener.issue("beats"))
    assert exchange(first, events) == 1
    listener.site.api.post("feeds/beats/revoke", json={"credential": 1}).raise_for_status()
    assert exchange(first, window(*reads(3))) is None
    assert exchange(second, window(*reads(2))) == 2
    assert "revoked certificate 1" in listener.told()["feed-refused:beats"]
    assert count(listener.site.api) == 2


def test_bad_frames_close_the_connection_and_the_admin_is_told(listener):
    listener.start()
    for data, cause in [
        (b"POST / HTTP/1.1\r\n", "does not speak Lumberjack v2"),
        (window(count=1) + struct.pack(">2sII", b"2J", 1, 16 << 20), "16 MiB"),
        (window(b" " * (64 << 20), compressed=True), "64 MiB decompressed"),
    ]:
        assert exchange(listener.connect(), data) is None
        assert cause in listener.told()["feed-refused:beats"]
    assert exchange(listener.connect(), window(*reads(1))) == 1
    assert (listener.told(), count(listener.site.api)) == ({}, 1)


def test_slow_clients_are_dropped(listener):
    listener.start(handshake_seconds=2, idle_seconds=0.5, stall_seconds=0.3, window_seconds=0.6)
    mute, idle, stalled, trickling = (listener.plain(), *(listener.connect() for _ in range(3)))
    events = window(*reads(9))
    stalled.sendall(events[:-1])
    with pytest.raises((ConnectionError, ssl.SSLError)):
        for byte in events:
            trickling.sendall(bytes([byte]))
            time.sleep(0.02)
    assert [answer(it) for it in (mute, idle, stalled)] == [None] * 3
    assert feed(listener.site.api, "beats")["records"] == 0


def test_neither_strangers_nor_a_greedy_feed_keep_others_out(listener):
    listener.start(strangers=3, held_bytes=4 << 20, connections=3)
    strangers = [listener.plain() for _ in range(5)]
    assert [answer(it) for it in strangers[:2]] == [None, None]
    unfinished = window(b" " * (3 << 20), compressed=True, count=2)
    assert exchange(listener.connect(), unfinished) is None
    others = listener.issue("others")
    for _ in range(3):
        # Each gives its share back.
        assert exchange(listener.connect(others), window(b"x" * (1 << 20))) == 1
    assert exchange(listener.connect(), window(*reads(1))) is None
    wait_until(lambda: "3 connections" in listener.told().get("feed-refused:beats", ""))


def test_a_window_counts_until_it_is_stored_though_its_beat_has_left(listener, monkeypatch):
    disk, write, waiting = threading.Event(), Writer.write, []

    def stalled(writer, batch):
        if not waiting:
            waiting.append(batch)
            disk.wait(PATIENCE_SECONDS)
        return write(writer, batch)

    monkeypatch.setattr(Writer, "write", stalled)
    listener.start(keep_alive_seconds=0.01, held_bytes=4 << 20)
    large = window(b"x" * (3 << 19), compressed=True)
    with listener.connect() as leaving:
        leaving.sendall(large)
        wait_until(lambda: waiting)
    time.sleep(0.5)
    meanwhile = exchange(listener.connect(), large)
    disk.set()
    assert meanwhile is None
    wait_until(lambda: exchange(listener.connect(), large))
