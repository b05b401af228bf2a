"""The scrub finds what was changed in the index or the evidence, and nothing else."""

import shutil

import pytest

from backend.tests.audit_log import import_texts
from backend.tests.index.live import LiveLog
from sealtrace.alerts.review import acknowledge, list_alerts
from sealtrace.folder import DataFolder
from sealtrace.index.service import catch_up, reindex, save
from sealtrace.scrub import service


@pytest.fixture(scope="module")
def indexed(tmp_path_factory, sample):
    path, text = tmp_path_factory.mktemp("indexed"), sample("diffusion-cp").read_bytes()
    with DataFolder(path) as folder:
        import_texts(folder, text + b"no audit line\n", host="imported")
        import_texts(folder, text, host="imported")
        LiveLog(folder, "live").send(text)
        catch_up(folder)
        save(folder)
    return path


@pytest.fixture
def folder(indexed, tmp_path):
    with DataFolder(shutil.copytree(indexed, tmp_path / "data")) as copy:
        yield copy


def alerts(folder):
    return [(it["host"], it["verdict"], it["kind"]) for it in list_alerts(folder)["alerts"]]


LIVE = "boot IN (SELECT boot FROM boots WHERE host = 'live')"
ONE = f"{LIVE} AND record = (SELECT max(record) FROM events WHERE {LIVE})"


@pytest.mark.parametrize(
    ("edit", "told"),
    [
        (f"DELETE FROM events WHERE {ONE}", "events: it has 1 event too few"),
        (f"INSERT INTO events FROM events WHERE {ONE}", "events: it has 1 event too many"),
        (f"UPDATE events SET serial = 7 WHERE {ONE}", "in its events."),
        (f"UPDATE terms SET value = '/x' WHERE value = '/secret.txt' AND {LIVE}", "in its events."),
        (f"DELETE FROM open_edges WHERE {LIVE}", "in its edges."),
        (f"UPDATE names SET path = '/x' WHERE path = '/secret.txt' AND {LIVE}", "in its names."),
        (f"UPDATE nodes SET command = 'true' WHERE {LIVE}", "in its nodes."),
    ],
)
def test_index_rows_that_differ_from_the_evidence_are_suspicious(folder, edit, told):
    with folder.index.cursor() as cursor:
        cursor.execute(edit)
    result = service.scrub(folder)
    (finding,) = result["findings"]
    assert (result["verdict"], finding["host"]) == ("suspicious", "live")
    assert told in finding["message"]
    assert finding["after"] < finding["before"]
    assert alerts(folder) == [("live", "suspicious", "index-mismatch")]


def test_rows_of_no_known_boot_are_found_and_a_reindex_mends_them(folder):
    with folder.index.cursor() as cursor:
        cursor.execute(f"INSERT INTO events SELECT * REPLACE (0 AS boot) FROM events WHERE {ONE}")
    assert [finding["host"] for finding in service.scrub(folder)["findings"]] == [None]
    reindex(folder)
    assert service.scrub(folder)["verdict"] == "intact"


def test_the_same_edit_after_a_reindex_is_a_new_alert(folder):
    for number in (1, 2):
        with folder.index.cursor() as cursor:
            cursor.execute(f"DELETE FROM events WHERE {ONE}")
        service.scrub(folder)
        acknowledge(folder, [{"id": number}], "Reindexed.", 0)
        reindex(folder)
    assert len(alerts(folder)) == 2


def test_an_index_cannot_excuse_itself_by_calling_sound_evidence_damaged(folder):
    log = LiveLog(folder, "live")
    log.send(b"type=LOGIN msg=audit(1740000000.000:1): pid=1\n", settled=True)
    (segment,) = (folder.evidence_path / log.id).glob("*.seg")
    sound = segment.read_bytes()
    catch_up(folder)
    log.send(b"no audit line\n")
    whole = segment.read_bytes()
    segment.write_bytes(sound)
    catch_up(folder)
    segment.write_bytes(whole)
    with folder.index.cursor() as cursor:
        cursor.execute(f"DELETE FROM events WHERE {ONE}")
    assert "live" in [finding["host"] for finding in service.scrub(folder)["findings"]]


def test_the_server_scrubs_when_due_and_finds_damage_that_nobody_asked_about(folder, monkeypatch):
    monkeypatch.setattr(service, "PAUSE_SECONDS", 0)
    assert service.status(folder)["finished_at"] is None
    service.scrub_when_due(folder)
    assert (service.status(folder)["verdict"], alerts(folder)) == ("intact", [])

    for segment in folder.evidence_path.glob("*/*.seg"):
        segment.write_bytes(segment.read_bytes()[:-1])
    service.scrub_when_due(folder)
    assert alerts(folder) == []
    later = service.time.time() + 25 * 3600
    monkeypatch.setattr(service.time, "time", lambda: later)
    service.scrub_when_due(folder)
    assert service.status(folder)["verdict"] == "tampered"
    assert {verdict for _, verdict, _ in alerts(folder)} == {"tampered"}
