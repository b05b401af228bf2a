"""What a case keeps from pruning, shown by pruning."""

import json
import time

import pytest

from backend.tests.audit_log import AuditLog, import_texts
from backend.tests.evidence.logs import Host, flip, segment, verdict_and_alerts
from backend.tests.folders import new_folder
from backend.tests.index import periodic
from backend.tests.index import test_probe_records as probe
from sealtrace.cases import holding, snapshots
from sealtrace.cases.evidence import list_evidence
from sealtrace.cases.export import export_case
from sealtrace.cases.pins import add_pin, remove_pin
from sealtrace.cases.service import change_case, create_case, get_case, list_activity
from sealtrace.cases.timeline import get_timeline
from sealtrace.errors import BadInput, Conflict, StorageFailure
from sealtrace.evidence import repository
from sealtrace.folder import DataFolder
from sealtrace.ingest.service import accept_blocks
from sealtrace.retention import service as retention
from sealtrace.retention.holds import list_holds
from sealtrace.search.service import Criteria, find_events, get_event
from sealtrace.settings.service import change

LATER = time.time() + 100 * 86400


@pytest.fixture
def folder(tmp_path):
    with DataFolder(new_folder(tmp_path / "data", with_index=True)) as opened:
        change(opened, {"retention_days": 10})
        create_case(opened, {"title": "Leak"})
        yield opened


def send_segment(host, content):
    """A segment of one block."""
    records = content.encode().splitlines(keepends=True) if isinstance(content, str) else content
    host.close_segment()
    assert accept_blocks(host.folder, host.log, host.sealer.seal(records)).outcome == "stored"


def ids(folder, query):
    documents = find_events(folder, Criteria(query), 100).documents
    return [json.loads(document)["event"]["id"] for document in documents]


def pin_event(folder, event):
    return add_pin(folder, 1, {"kind": "event", "event": event})


def kept(host):
    return [int(path.stem) for path in sorted(host.path.glob("*.seg"))]


def prune(folder, dry_run=False):
    return retention.prune(folder, dry_run, LATER)


def test_a_pinned_event_is_held_until_the_case_is_released(folder):
    host = Host(folder)
    for _ in range(3):
        host.close_segment()
        host.send(2)
    first, *_, last = ids(folder, "")
    pin_event(folder, first)
    remove_pin(folder, 1, pin_event(folder, last)["id"])
    change_case(folder, 1, {"status": "closed"})
    shown = get_timeline(folder, 1)

    planned = prune(folder, dry_run=True)
    assert prune(folder) == {**planned, "dry_run": False}
    assert planned["logs"][0]["spared"] == [
        {"first": 0, "last": 1, "reason": "Kept for case 1."},
        {"first": 4, "last": 5, "reason": "Kept for case 1."},
    ]
    assert kept(host) == [0, 4]
    assert get_timeline(folder, 1) == shown
    assert shown["entries"][0]["seals"][0]["verified"]
    [hold] = list_holds(folder)["cases"]
    assert (hold["title"], hold["is_closed"], hold["blocks"]) == ("Leak", True, 2)

    with pytest.raises(BadInput, match="reason is empty"):
        holding.release(folder, 1, " ")
    holding.release(folder, 1, "Too much is held")
    assert list_holds(folder)["cases"] == []
    assert holding.hold_again(folder, 1)["blocks"] == 1
    prune(folder)
    assert kept(host) == [0]

    holding.release(folder, 1, "The court has ruled")
    assert list_activity(folder, 1)["entries"][0]["details"]["reason"] == "The court has ruled"
    prune(folder)
    assert kept(host) == []
    [entry] = get_timeline(folder, 1)["entries"]
    assert (entry["event"], entry["message"], entry["seals"]) == (first, None, [])
    assert "was pruned" in entry["problem"]
    assert list_evidence(folder, 1)["logs"][0]["pruned"] == [{"first": 0, "last": 0}]
    assert verdict_and_alerts(folder) == ("intact", [])


def test_a_match_keeps_its_template_and_a_probe_entry_its_referents(folder):
    steps = [periodic.step("write", 3, size=8, result=8)] * 2
    start = periodic.START_MILLIS
    texts = [
        periodic.match(steps, 7, 2, (n, start + n), (n + 5, start + n + 5)) for n in (1, 11, 21)
    ]
    definition, *_ = texts[0].splitlines(keepends=True)
    reducing, probed = Host(folder, "plc-1"), Host(folder, "plc-2")
    send_segment(reducing, texts[0])
    for text in texts[1:]:
        send_segment(reducing, text.partition("\n")[2])
    for serial in (1, 2):
        send_segment(probed, [*probe.referents(), probe.write(serial)])
    expanded, entry = ids(folder, "host.name:plc-1")[-1], ids(folder, "host.name:plc-2")[-1]
    for event in (expanded, entry):
        pin_event(folder, event)
    before = get_timeline(folder, 1)

    prune(folder)
    assert (kept(reducing), kept(probed)) == ([0, 2], [1])
    assert get_timeline(folder, 1) == before
    assert [each["reconstructed"] for each in before["entries"]] == [False, True]
    for event, log in zip((expanded, entry), list_evidence(folder, 1)["logs"], strict=True):
        records = get_event(folder, event)["records"]
        assert log["records"] == [record["record"] for record in records]
    assert get_event(folder, expanded)["records"][0]["text"] == definition.strip()


def test_a_graph_holds_the_stretch_that_it_spans(folder):
    log, host, other = AuditLog(), Host(folder), Host(folder, "web-2")

    def close_segment():
        send_segment(host, "".join(log.events))
        log.events.clear()

    bystander = log.process(5)
    close_segment()
    thief = log.process(6)
    thief.read_file("/secret", 10)
    close_segment()
    bystander.write_file("/unrelated", 11)
    send_segment(other, "".join(log.events))
    close_segment()
    thief.write_file("/tmp/copy", 12)
    close_segment()
    bystander.write_file("/later", 13)
    close_segment()

    pin = add_pin(folder, 1, {"kind": "graph", "address": "/diffusion?path=/secret"})
    assert (pin["title"], pin["hosts"], pin["kept"]) == ("Diffusion of /secret", ["web-1"], 2)
    prune(folder)
    assert (kept(host), kept(other)) == ([1, 2, 3], [])
    assert not any(entry["problem"] for entry in get_timeline(folder, 1, "all")["entries"])


@pytest.mark.both_indexes
def test_a_session_holds_its_time_with_the_templates_that_matched_in_it(folder):
    steps, start = [periodic.step("write", 3, size=8, result=8)] * 2, periodic.START_MILLIS
    host, log = Host(folder, "plc"), AuditLog(serial=20, millis=start + 2000)

    def send_match(serial, millis):
        text = periodic.match(steps, 7, 2, (serial, start + millis), (serial + 5, start + millis))
        text = text.replace("ses=1", "ses=2")
        send_segment(host, text if serial == 1 else text.partition("\n")[2])

    send_match(1, 0)
    send_match(11, 1000)
    shell = log.process(5)
    send_segment(host, log.events.pop())
    send_match(22, 2500)
    log.serial, log.millis = 30, start + 3000
    shell.exec("/bin/ls", 10)
    send_segment(host, "".join(log.events))
    send_match(41, 4000)

    address = f"/sessions?session={ids(folder, 'process.pid:5')[0]}"
    pin = add_pin(folder, 1, {"kind": "session", "address": address})
    assert (pin["title"], pin["kept"]) == ("Session of 1000 on plc", 2)
    prune(folder)
    assert kept(host) == [0, 2, 3, 4]


def test_an_import_is_held_whole(folder):
    log = AuditLog()
    log.process(5).read_file("/secret", 10)
    import_texts(folder, log)
    pin_event(folder, ids(folder, "")[0])
    with folder.transaction() as connection:
        connection.execute(repository.logs.update().values(created_at=0))
    result = prune(folder)
    assert (result["blocks"], result["logs"][0]["spared"][0]["reason"]) == (0, "Kept for case 1.")


def test_a_pin_that_comes_while_pruning_plans_wins(folder, monkeypatch):
    host = Host(folder)
    host.send()
    [event], plan = ids(folder, ""), retention._engine.Pruning

    def pin_then_plan(*arguments):
        pin_event(folder, event)
        return plan(*arguments)

    monkeypatch.setattr(retention._engine, "Pruning", pin_then_plan)
    assert prune(folder)["blocks"] == 0
    assert kept(host) == [0]


def test_a_pin_that_pruning_overtakes_is_refused(folder, monkeypatch):
    Host(folder).send()
    [event], take = ids(folder, ""), snapshots.of_event

    def take_then_prune(*arguments):
        snapshot = take(*arguments)
        assert prune(folder)["blocks"] == 1
        return snapshot

    monkeypatch.setattr(snapshots, "of_event", take_then_prune)
    with pytest.raises(Conflict, match="has just been pruned"):
        pin_event(folder, event)
    assert get_case(folder, 1)["pins"] == []


def test_altered_evidence_is_never_shown_as_verified(folder):
    host = Host(folder)
    host.send(2)
    sound, altered = ids(folder, "")
    for event in (sound, altered):
        pin_event(folder, event)
    flip(segment(folder.path, host.log), -1)
    entries = get_timeline(folder, 1)["entries"]
    assert [entry["seals"][0]["verified"] for entry in entries] == [True, False]
    assert export_case(folder, 1, "markdown", "pinned").count(b"NOT VERIFIED") == 1
    with pytest.raises(StorageFailure, match="cannot be read"):
        snapshots.of_event(folder, altered)
