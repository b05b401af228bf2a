"""An index that follows agents: cheap rounds, late records, crashes and damage."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from backend.tests.audit_log import AuditLog
from backend.tests.fleet.agents import wait_until
from backend.tests.folders import new_folder
from backend.tests.index.live import LiveLog, portions
from sealtrace.alerts.service import warnings
from sealtrace.checkpoints import service as checkpoints
from sealtrace.errors import DiskFull
from sealtrace.evidence import freezer
from sealtrace.folder import DataFolder
from sealtrace.index import health, indexing, service
from sealtrace.ledger.service import entries_of
from sealtrace.retention import service as retention
from sealtrace.scrub.comparison import compare_index
from sealtrace.search.service import Criteria, count_events, find_events
from sealtrace.settings.service import change
from sealtrace.traces import service as traces
from sealtrace.traces.overview import overview


def copies(count):
    log = AuditLog()
    shell = log.process(1)
    for pid in range(2, count + 2):
        copier = shell.fork(pid)
        copier.read_file("/secret", 10)
        copier.write_file(f"/copy{pid}", 100 + pid)
        copier.exit()
    return [event.encode() for event in log.events]


def count(folder):
    return count_events(folder, Criteria())["count"]


def boot_numbers(folder):
    with folder.index.cursor() as cursor:
        return cursor.execute("SELECT DISTINCT boot FROM events").fetchall()


@pytest.mark.parametrize("name", ["intrusion", "diffusion-mixed", "intrusion-sparse"])
def test_rounds_and_crashes_give_the_index_of_one_pass(tmp_path, sample, name):
    chance, text = random.Random(name), sample(name).read_bytes()
    blocks = list(portions(text, chance, text.count(b"\n") // 6))
    with DataFolder(new_folder(tmp_path, with_index=True)) as folder:
        log = LiveLog(folder)
        for block in blocks:
            log.send(block)
            service.follow(folder)
            match chance.randrange(4):
                case 0:
                    # What a crash loses.
                    folder.index.indexer = folder.index.position = None
                case 1:
                    service.save(folder)
                case 2:
                    overview(folder)
        assert compare_index(folder) == ([], [])
        assert count(folder) > 100


def test_the_graph_is_whole_after_a_crash_with_nothing_new(tmp_path):
    events = copies(4)
    with DataFolder(new_folder(tmp_path, with_index=True)) as folder:
        log = LiveLog(folder)
        for block in (events[:5], events[5:]):
            log.send(b"".join(block))
            service.follow(folder)
        assert not indexing.position(folder.index).has_graph
    with DataFolder(new_folder(tmp_path, with_index=True)) as folder:
        nodes = traces.diffusion(folder, "/secret", "ever")["nodes"]
        assert sum("/copy" in node["label"] for node in nodes) == 4
        assert count(folder) == len(events)


def test_a_late_event_goes_back_to_a_mark_and_not_to_the_boot(folder):
    events, log = copies(30), LiveLog(folder)
    late = events.pop(150)
    log.send(b"".join(events[:100]), settled=True)
    service.follow(folder)
    boots = boot_numbers(folder)
    for block in (b"".join(events[100:]), late):
        log.send(block, settled=True)
        service.follow(folder)
    assert (count(folder), boot_numbers(folder)) == (len(events) + 1, boots)
    assert compare_index(folder) == ([], [])


def test_an_event_later_than_the_last_save_goes_back_to_an_older_mark(folder):
    events, log = copies(4000), LiveLog(folder)
    late = events.pop(21_000)
    for start in range(0, len(events), 2050):
        log.send(b"".join(events[start : start + 2050]), settled=True)
        service.follow(folder)
        service.save(folder)
    boots = boot_numbers(folder)
    log.send(late, settled=True)
    service.follow(folder)
    folder.index.indexer = folder.index.position = None
    assert (count(folder), boot_numbers(folder)) == (len(events) + 1, boots)
    assert compare_index(folder) == ([], [])


def test_the_last_event_of_a_killed_agent_is_searchable_and_can_still_be_finished(
    folder, monkeypatch
):
    events, log = copies(2), LiveLog(folder)
    cut = next(at for at, event in enumerate(events) if at > 5 and event.count(b"\n") > 2)
    first_line, rest = events[cut].split(b"\n", 1)
    monkeypatch.setattr(service, "QUIET_SECONDS", 3600)
    log.send(b"".join(events[:cut]) + first_line + b"\n")
    service.follow(folder)
    assert count(folder) == cut
    monkeypatch.setattr(service, "QUIET_SECONDS", 0)
    assert count(folder) == cut + 1
    assert compare_index(folder) == ([], [])
    log.send(rest)
    assert count(folder) == cut + 1
    assert compare_index(folder) == ([], [])


def test_indexing_goes_on_past_blocks_that_never_arrived(folder):
    events, log = copies(6), LiveLog(folder)
    log.send(b"".join(events[:10]))
    service.follow(folder)
    log.seal(b"".join(events[10:20]))
    log.send(b"".join(events[20:]), settled=True, lacks_from=1)
    assert count_events(folder, Criteria()) == {"count": len(events) - 10, "warnings": []}
    assert compare_index(folder) == ([], [])


def test_a_pruning_that_is_recorded_but_not_yet_done_leaves_no_rows(folder, monkeypatch):
    LiveLog(folder).send(b"".join(copies(2)), settled=True)
    checkpoints.publish(folder)
    service.catch_up(folder)
    change(folder, {"retention_days": 1})
    record, entered = retention._record, []

    def frozen(folder):
        entered.append(True)
        return freezer.frozen(folder)

    def record_and_let_the_job_in(*arguments):
        record(*arguments)
        job = pool.submit(service.forget_pruned, folder)
        wait_until(lambda: entered or job.done())

    monkeypatch.setattr(service, "frozen", frozen)
    monkeypatch.setattr(retention, "_record", record_and_let_the_job_in)
    with ThreadPoolExecutor() as pool:
        assert retention.prune(folder, now=time.time() + 3 * 86400)["blocks"]
    assert (count(folder), compare_index(folder)) == (0, ([], []))


def damage(folder, log, offset):
    (segment,) = (folder.evidence_path / log.id).glob("*.seg")
    stored = bytearray(segment.read_bytes())
    stored[offset] ^= 1
    segment.write_bytes(stored)


def test_a_damaged_block_is_left_out_with_a_warning(folder):
    events = copies(6)
    hurt, sound = LiveLog(folder, "hurt"), LiveLog(folder, "sound")
    for log in (hurt, sound):
        log.send(b"".join(events[:10]), settled=True)
    damage(folder, hurt, -3)
    for log in (hurt, sound):
        log.send(b"".join(events[10:]), settled=True)
    answer = count_events(folder, Criteria())
    assert answer["count"] == 2 * len(events) - 10
    assert answer["warnings"][0].startswith("Events of hurt are missing, as their evidence is")
    assert answer["warnings"][0] in traces.diffusion(folder, "/secret", "ever")["notes"]
    assert service.reindex(folder, skip_damaged=True)["events"] == answer["count"]


def test_a_page_leaves_out_events_that_were_damaged_after_indexing(folder):
    events, log = copies(6), LiveLog(folder, "hurt")
    for block in (events[:-10], events[-10:]):
        log.send(b"".join(block), settled=True)
    service.catch_up(folder)
    damage(folder, log, -3)
    page = find_events(folder, Criteria(), 1000)
    assert (len(page.documents), page.total) == (len(events) - 10, len(events))
    assert page.warnings[0].startswith("This page leaves out 10 events, as the evidence is damaged")
    assert compare_index(folder) == (
        [],
        ["The index of hurt was not checked, as some of its evidence is damaged."],
    )


def test_an_index_that_is_down_or_behind_still_answers_and_is_a_health_warning(folder, monkeypatch):
    events, log = copies(3), LiveLog(folder)
    log.send(b"".join(events[:10]), settled=True)
    health.follow(folder)
    log.send(b"".join(events[10:]), settled=True)

    def fail(*_):
        raise DiskFull

    with monkeypatch.context() as patch:
        patch.setattr(indexing, "_store_boots", fail)
        patch.setattr(health, "BEHIND_SECONDS", 1e-9)
        with pytest.raises(DiskFull):
            health.follow(folder)
        health.watch_lag(folder)
        answer = count_events(folder, Criteria())
        assert answer["count"] == 10
        assert "indexing failed. The disk is full" in answer["warnings"][0]
        assert {warning["kind"] for warning in warnings(folder)} == {"index-down", "index-behind"}
    health.follow(folder)
    health.watch_lag(folder)
    assert (count(folder), warnings(folder)) == (len(events), [])


def test_searches_and_traces_go_into_the_ledger(folder):
    LiveLog(folder).send(b"".join(copies(1)))
    find_events(folder, Criteria("process.pid:2", start="2020"), 1)
    traces.diffusion(folder, "/secret", "ever")
    with folder.reading() as connection:
        assert list(entries_of(connection, "search")) == [
            {"query": "process.pid:2", "from": "2020"}
        ]
        assert list(entries_of(connection, "diffusion")) == [{"path": "/secret", "view": "ever"}]
