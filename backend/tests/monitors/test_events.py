"""Monitors' records beside a host's own: in the index, behind masks, and in exhibits."""

import json
import time

import pytest

from backend.tests.audit_log import START_MILLIS, AuditLog
from backend.tests.auth.site import Site
from backend.tests.exhibits.checked import exhibit
from backend.tests.index.live import LiveLog
from backend.tests.index.test_probe_records import find, referents, send, write
from backend.tests.monitors.records import KEY, MadeUp
from sealtrace.forwarding.events import EventReader
from sealtrace.index import service
from sealtrace.index.boots import read_boots
from sealtrace.ingest.service import accept_blocks
from sealtrace.ledger.service import note
from sealtrace.masking.service import current
from sealtrace.monitors.service import Wanted, list_monitors
from sealtrace.retention.service import prune
from sealtrace.scrub.comparison import compare_index
from sealtrace.settings.service import change

DATA, PASSWORD = "PRIVATEKEY", "hunter2x"


def kernels_part(api, folder, host):
    """All that monitors must not change."""
    graph = api.get("diffusion", params={"path": KEY, "host": host}).raise_for_status().json()
    with folder.index.cursor() as cursor:
        boots = [it.counts for it in read_boots(cursor) if it.host == host and it.is_kernel]
    return (
        [(boot["events"], boot["missing_serials"]) for boot in boots],
        sorted((edge["action"], edge["count"]) for edge in graph["edges"]),
    )


@pytest.mark.both_indexes
def test_they_are_a_stream_apart_whatever_their_times(folder):
    api, audit = Site(folder).owner, AuditLog()
    process = audit.process(4200)
    process.read_file(KEY, 10)
    process.write_file("/tmp/copy", 11)
    plain, watched = LiveLog(folder, "plain"), LiveLog(folder, "watched")
    plain.send(bytes(audit), settled=True)
    monitor = MadeUp(time=START_MILLIS * 1000)
    send(watched, [monitor.start()])
    lines = bytes(audit).splitlines(keepends=True)
    for place, line in enumerate(lines):
        # Twice the same event, and then a clock that is set back.
        send(watched, [monitor.hit(), line, monitor.hit(), monitor.report(hits=2 * place)])
        monitor.time -= 3600 * 10**6
    send(watched, [monitor.hit(action="connect", address="10.0.0.9:25", path=None)])
    send(watched, [monitor.report(dropped=4, lost=4), monitor.end()])
    watched.send(b"", settled=True)

    def own():
        return find(folder, "sealtrace.monitor.owner.name:alice and host.name:watched")

    events = own()
    assert len(events) == 2 * len(lines) + 4
    assert kernels_part(api, folder, "watched") == kernels_part(api, folder, "plain")
    assert kernels_part(api, folder, "plain")[1]
    for query, count in [
        (f'sealtrace.monitor.name:"pgp key" and file.path:"{KEY}"', 2 * len(lines)),
        ("destination.ip:10.0.0.0/8 and destination.port:25 and process.pid:4200", 1),
        ("sealtrace.monitor.lost > 3 and sealtrace.monitor.alert:false", 1),
        ("sealtrace.monitor.watches:*gnupg* and event.action:started-monitor", 1),
    ]:
        assert len(find(folder, query)) == count, query
    forwarded = EventReader(folder).after({}, None).documents
    assert sum("monitor" in document["sealtrace"] for document in forwarded) == len(events)
    assert compare_index(folder) == ([], [])
    service.reindex(folder)
    assert own() == events


def test_they_stand_beside_the_probes_records_and_within_a_long_line(folder):
    log, monitor = LiveLog(folder, "plc"), MadeUp()
    send(log, [*referents(), write(1), monitor.hit(), write(2)])
    end = b"type=USER msg=audit(1700000000.000:9): pid=1 msg='posing as a line'\n"
    send(log, [(2, b"x" * 100), monitor.hit(), end])
    assert [it["event"]["action"] for it in find(folder)] == ["wrote-to-file"] * 2 + [
        "read-file"
    ] * 2


@pytest.mark.both_indexes
def test_a_masked_role_gets_neither_data_nor_passwords(folder, tmp_path):
    site, log, monitor = Site(folder), LiveLog(folder, "web01"), MadeUp()
    note(folder, "host.enrol", log=log.id, host="web01")
    analyst = site.add("ana", "analyst")
    send(log, [MadeUp("other").start(), monitor.start()])
    send(log, [monitor.report()])
    run = monitor.hit(action="exec", path="/bin/login", arguments=["login", "--password", PASSWORD])
    send(log, [monitor.hit(data=DATA.encode().hex(), size=10), run, monitor.hit(action="open")])
    hits = {"query": "sealtrace.monitor.rule:0"}

    def everything(api):
        events = api.get("events", params=hits).json()["events"]
        details = [api.get(f"events/{it['event']['id']}").text for it in events]
        exported = api.get("events/export", params=hits | {"format": "ecs"}).raise_for_status()
        return json.dumps(events) + "".join(details) + exported.text

    secrets = DATA, DATA.encode().hex(), PASSWORD
    forwarded = json.dumps(list(EventReader(folder).after({}, current(folder)).documents))
    assert all(secret in everything(site.owner) for secret in secrets)
    assert not any(secret in everything(analyst) + forwarded for secret in secrets)
    for guess in (DATA, PASSWORD, f"*{DATA.encode().hex()}*"):
        assert analyst.get("events/count", params={"query": guess}).json()["count"] == 0

    whole, masked = (exhibit(api, tmp_path, **hits) for api in (site.owner, analyst))
    assert (whole.result["withheld"], masked.result["withheld"]) == (0, 2)
    assert whole.reveals(DATA) and not masked.reveals(DATA) and not masked.reveals(PASSWORD)
    [started] = masked.of_kind("MONITOR")
    assert started["record"] == 1
    for sentence in (f"cat opened {KEY} for reading", "reading /home/alice/.gnupg or anything"):
        assert sentence.replace(" ", "") in masked.report


@pytest.mark.both_indexes
def test_pruning_takes_the_hits_and_the_monitors_that_ended(folder):
    host, ended, running = LiveLog(folder), MadeUp("ended"), MadeUp("running")

    def send_records(*records):
        assert accept_blocks(folder, host.id, host.sealer.seal(records)).outcome == "stored"

    send_records(ended.start(), running.start(), ended.hit(), running.hit(), ended.end())
    assert (len(find(folder)), list_monitors(folder, Wanted("all"))["total"]) == (5, 2)
    change(folder, {"retention_days": 1})
    assert prune(folder, now=time.time() + 3 * 86400)["blocks"] == 1
    send_records(running.hit())
    assert [it["sealtrace"]["monitor"]["name"] for it in find(folder)] == ["running"]
    [left] = list_monitors(folder, Wanted("all"))["monitors"]
    assert (left["name"], left["hits"]) == ("running", 2)
    assert compare_index(folder) == ([], [])
