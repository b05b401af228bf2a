"""Pruning in place. The tests follow one folder through time, beside one that rebuilds DuckDB."""

import json
import time
from dataclasses import dataclass

import pytest

from backend.tests.audit_log import START_MILLIS, AuditLog, import_texts
from backend.tests.detections import support as detections
from backend.tests.elastic.helpers import asked, call, copies, in_kibana, indices
from backend.tests.evidence.logs import Host
from backend.tests.folders import new_folder
from sealtrace.checkpoints import service as checkpoints
from sealtrace.elastic import checksums, upkeep
from sealtrace.errors import DiskFull
from sealtrace.evidence import repository
from sealtrace.evidence.service import list_logs
from sealtrace.folder import DataFolder
from sealtrace.index import pruning, service
from sealtrace.index.boots import read_boots
from sealtrace.ingest.service import accept_blocks
from sealtrace.retention import holds
from sealtrace.retention.service import prune
from sealtrace.scrub.comparison import compare_index
from sealtrace.search.service import Criteria, count_events, find_events
from sealtrace.settings.service import change
from sealtrace.traces import service as traces
from sealtrace.traces.starts import Subject

pytestmark = pytest.mark.elasticsearch

DAY = 86400
NOW = int(time.time()) + 3600
QUERIES = ("", "host.name:web-1", "host.name:held", "file.path:/secret", "file.path:/spring")


@dataclass
class Site:
    folder: DataFolder
    host: Host
    log: AuditLog

    def send(self, day, text=None):
        """A segment of what has happened since the last."""
        text, move = text or self.take(), repository.move_heads
        self.host.close_segment()
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(repository, "move_heads", lambda *it: move(*it[:2], NOW + day * DAY))
            block = self.host.sealer.seal(text.splitlines(keepends=True))
            assert accept_blocks(self.folder, self.host.log, block).outcome == "stored"

    def take(self):
        text = bytes(self.log)
        self.log.events.clear()
        return text

    def prune(self, day):
        checkpoints.publish(self.folder)
        assert prune(self.folder, now=NOW + (day + 10.5) * DAY)["blocks"]


def fill(folder):
    """web-1 has June on day 0, and July on days 1 and 2. Its daemon and the held May last."""
    change(folder, {"retention_days": 10})
    service.prepare_for_pruning(folder)
    detections.install(folder, "once")
    site = Site(folder, Host(folder), AuditLog())
    may = AuditLog(millis=START_MILLIS - 30 * DAY * 1000)
    import_texts(folder, b"".join(copies(2, may)), host="held")
    holds.add_hold(folder, {"log": list_logs(folder)[-1].id, "reason": "case 7"})
    site.daemon = site.log.process(1, "/bin/daemon")
    site.daemon.create(7, "/journal", 70)
    gone = detections.run(site.daemon, 50, "once")
    gone.write_file("/spring", 52)
    gone.unlink("/spring", 52)
    gone.write_file("/summer", 54)
    gone.exec("/bin/true", 53)
    gone.exit()
    site.daemon.write_file("/reuses-the-inode", 52)
    site.log.millis += 120_000
    site.daemon.read_file("/secret", 10)
    site.send(0)
    site.log.millis += 30 * DAY * 1000
    for day in (1, 2):
        site.log.millis += 120_000
        site.daemon.read_file("/secret", 10)
        site.daemon.write_file(f"/day{day}", 100 + day)
        site.send(day)
    service.catch_up(folder)
    return site


@pytest.fixture(scope="module")
def sites(tmp_path_factory, index_kind):
    scratch = tmp_path_factory.mktemp("pruning")
    with (
        DataFolder(new_folder(scratch / "remote")) as remote,
        pytest.MonkeyPatch.context() as patch,
    ):
        assert remote.index.is_remote
        patch.delenv("SEALTRACE_ELASTICSEARCH")
        with DataFolder(new_folder(scratch / "local")) as local:
            assert not local.index.is_remote
            yield fill(remote), fill(local)


def answers(site):
    counts = [count_events(site.folder, Criteria(query)) for query in QUERIES]
    page = find_events(site.folder, Criteria(), limit=500)
    events = [(it["@timestamp"], it["event"]["original"]) for it in map(json.loads, page.documents)]
    with site.folder.index.cursor() as cursor:
        names = ("events", "first", "last", "first_serial", "last_serial", "missing_serials")
        boots = [[boot.counts[name] for name in names] for boot in read_boots(cursor)]
    return counts, events, page.warnings, boots, asked(site.folder)


def told(folder):
    return " ".join(f"{it['host']}: {it['message']}" for it in compare_index(folder)[0])


def stored(folder, **columns):
    tests = [{"term": {f"sealtrace.row.{name}": value}} for name, value in columns.items()]
    body = {"size": 1000, "query": {"bool": {"filter": tests}}}
    return call(folder, "POST", "@-*/_search", body)["hits"]["hits"]


def test_a_month_is_dropped_and_the_held_one_and_the_rest_are_not_written_again(sites):
    folder = sites[0].folder
    before, ids = indices(folder), {hit["_id"] for hit in in_kibana(folder)}
    assert stored(folder, executable="/opt/once") and stored(folder, path="/spring")
    assert len(detections.stored(folder)) == 1
    for site in sites:
        site.prune(0)
    assert indices(folder) == [name for name in before if "2025.06" not in name] != before
    assert {hit["_id"] for hit in in_kibana(folder)} < ids
    assert answers(sites[0]) == answers(sites[1])
    assert not stored(folder, executable="/opt/once") and not stored(folder, path="/spring")
    assert not detections.stored(folder)
    assert told(folder) == ""


def test_a_pruning_that_is_cut_short_hides_its_events_and_is_taken_up_again(sites, monkeypatch):
    folder, before = sites[0].folder, indices(sites[0].folder)
    shown = len(in_kibana(folder))

    def fail(*_):
        raise DiskFull

    sites[1].prune(1)
    with monkeypatch.context() as patch, pytest.raises(DiskFull):
        patch.setattr(checksums.Change, "store", fail)
        sites[0].prune(1)
    with monkeypatch.context() as patch:
        patch.setattr(upkeep, "tidy", lambda *_: None)
        patch.setattr(pruning, "_prune_graph", fail)
        with pytest.raises(DiskFull):
            service.forget_pruned(folder)
        assert (answers(sites[0]), len(in_kibana(folder))) == (answers(sites[1]), shown)
    folder.index.indexer = folder.index.position = None
    service.forget_pruned(folder)
    assert (answers(sites[0]), indices(folder)) == (answers(sites[1]), before)
    assert len(in_kibana(folder)) == asked(folder)[0] < shown
    assert told(folder) == ""


def test_indexing_goes_on_with_a_process_and_a_file_that_only_pruned_events_described(sites):
    for site in sites:
        site.daemon.read_file("/late", 11)
        site.daemon.write(7)
        site.send(3)
    assert answers(sites[0]) == answers(sites[1])
    trace = traces.trace(sites[0].folder, Subject(file="/late"), "forward")
    assert "/journal" in json.dumps(trace)
    assert told(sites[0].folder) == ""


def test_an_event_with_lines_on_both_sides_of_the_cut_goes_whole(sites):
    site, before = sites[0], indices(sites[0].folder)
    site.daemon.open(8, "/halved", 12)
    first, rest = site.take().split(b"\n", 1)
    site.daemon.read_file("/after", 13)
    site.send(4, first + b"\n")
    site.send(5, rest + site.take())
    assert count_events(site.folder, Criteria("file.path:/halved"))["count"] == 1
    site.prune(4)
    assert count_events(site.folder, Criteria("file.path:/halved")) == {"count": 0, "warnings": []}
    assert (told(site.folder), indices(site.folder)) == ("", before)


@pytest.mark.parametrize(
    ("table", "id_ending", "changes", "expected"),
    [
        ("events", "", {"message": "Nothing happened"}, "in its events."),
        ("events", "", {"sealtrace.assurance": "sgx"}, "in its events."),
        ("events", "", None, "1 event too few"),
        ("events", "999", {}, "1 event too many"),
        ("nodes", "", {"sealtrace.row.label": "harmless"}, "in its nodes."),
    ],
)
def test_the_scrub_still_finds_a_changed_document(sites, table, id_ending, changes, expected):
    folder = sites[0].folder
    hit = stored(folder, table=table)[0]
    path = f"{hit['_index']}/_doc/{hit['_id']}"
    if changes is None:
        call(folder, "DELETE", path)
    else:
        call(folder, "PUT", path + id_ending, hit["_source"] | changes)
    try:
        assert expected in told(folder)
    finally:
        call(
            folder, *(("DELETE", path + id_ending) if id_ending else ("PUT", path, hit["_source"]))
        )


def test_a_kept_copy_of_a_pruned_event_takes_its_place(sites):
    folder, events = sites[0].folder, copies(2)
    import_texts(folder, b"".join(events), host="twice")
    import_texts(folder, b"".join(events[3:]), host="twice")
    holds.add_hold(folder, {"log": list_logs(folder)[-1].id, "reason": "case 8"})
    sites[0].prune(4)
    assert count_events(folder, Criteria("host.name:twice"))["count"] == len(events) - 3
    assert told(folder) == ""
