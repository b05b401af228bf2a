"""Failures and crashes between any two steps, and the life of a feed's logs."""

import errno
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from backend.tests.feeds.senders import Output, assert_intact, count, reads, warnings
from backend.tests.folders import new_folder
from backend.tests.support import serving
from sealtrace import _engine
from sealtrace.evidence import repository as heads
from sealtrace.evidence.service import list_logs
from sealtrace.feeds import watch
from sealtrace.ingest.service import recover_agent_logs
from sealtrace.retention.service import prune

DAY = 86_400


def full_disk(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


def torn_write(evidence, log, _head, blocks, *_):
    (evidence / log).mkdir(exist_ok=True)
    with (evidence / log / f"{0:012}.seg").open("ab") as segment:
        segment.write(blocks[:-20])
    full_disk()


FAULTS = {
    "registering": (heads, "add", full_disk),
    "before the write": (_engine, "accept_blocks", full_disk),
    "within the write": (_engine, "accept_blocks", torn_write),
    "before the head": (heads, "move_heads", full_disk),
}


@pytest.mark.parametrize("crashes", [False, True])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_failed_batch_is_retried_and_raises_no_alert(site, output, monkeypatch, fault, crashes):
    documents = reads(30)
    if fault != "registering":
        output.send(documents[:10])
    with monkeypatch.context() as patch:
        patch.setattr(*FAULTS[fault])
        # The second finds nothing new to seal, yet must not be acknowledged either.
        for _ in range(1 if fault == "within the write" else 2):
            answer = output.post(documents[:20])
            assert (answer.status_code, answer.headers["Retry-After"]) == (503, "5")
    watch.watch(site.folder)
    assert "disk is full" in warnings(site.api)["feed-refused:logstash"]
    if crashes:
        site.crash()
        site.start()
        output.api = site.api
        assert_intact(site.api)
        recover_agent_logs(site.folder)
    output.send(documents)
    assert (count(site.api), output.shown()["records"]) == (30, 30)
    assert assert_intact(site.api)["notes"] == []


def test_a_low_disk_makes_logstash_wait(site, output):
    site.api.patch("settings", json={"min_free_mib": 1 << 30}).raise_for_status()
    assert (output.post(reads(1)).status_code, list_logs(site.folder)) == (503, [])


def test_a_batch_does_not_wait_for_the_index(site, output):
    with site.folder.index.writing:
        assert output.send(reads(3)) == (3, 0)


def test_a_killed_server_keeps_all_that_it_acknowledged(cli):
    new_folder(cli.data)
    documents = reads(600)
    batches = [documents[start : start + 5] for start in range(0, len(documents), 5)]
    acknowledged, enough = [], threading.Event()

    def send(batch):
        with suppress(httpx.TransportError):
            output.send(batch)
            acknowledged.extend(batch)
            if len(acknowledged) >= 100:
                enough.set()

    with serving(cli) as server, ThreadPoolExecutor(4) as workers:
        output = Output(server.api)
        sending = workers.map(send, batches)
        assert enough.wait(60)
        server.process.kill()
        list(sending)
    with serving(cli) as server:
        output.api = server.api
        assert len(acknowledged) < len(documents)
        assert output.send(acknowledged) == (0, len(acknowledged))
        output.send(documents)
        assert (count(server.api), output.shown()["records"]) == (600, 600)
        assert len(assert_intact(server.api)["logs"]) == 2


def test_a_log_lasts_a_day_and_retention_takes_the_old_ones(site, output, monkeypatch):
    documents, today = reads(40), time.time()
    for day in range(4):
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda day=day: today - (3 - day) * DAY)
            output.send(documents[10 * day : 10 * day + 5])
            output.send(documents[: 10 * day + 10])
        assert count(site.api) == 10 * day + 10
    logs = list_logs(site.folder)
    assert [(log.blocks, log.records) for log in logs] == [(2, 10)] * 4
    site.api.patch("settings", json={"retention_days": 1}).raise_for_status()
    hold = site.api.post("holds", json={"host": "web-1", "reason": "a suit"}).json()
    assert prune(site.folder, now=today - 60)["blocks"] == 0
    site.api.post(f"holds/{hold['id']}/release", json={"reason": "settled"}).raise_for_status()
    assert [it["log"] for it in prune(site.folder, now=today - 60)["logs"]] == [
        log.id for log in logs[:2]
    ]
    assert count(site.api) == 20
    prune(site.folder, now=today + 2 * DAY)
    assert output.send(reads(41)[40:]) == (1, 0)
    assert count(site.api) == 1
    assert_intact(site.api)


def test_a_changed_record_is_tampering(site, output):
    output.send(reads(50))
    [segment] = site.folder.evidence_path.glob("*/*.seg")
    stored = bytearray(segment.read_bytes())
    stored[-30] ^= 1
    segment.write_bytes(stored)
    assert site.api.post("verify").json()["verdict"] == "tampered"
