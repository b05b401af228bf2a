"""Each way to tamper with the ledger shows, and no crash looks like one."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from sealtrace.alerts.review import list_alerts
from sealtrace.checkpoints import audit
from sealtrace.checkpoints import service as checkpoints
from sealtrace.folder import DataFolder
from sealtrace.ledger import anchor, merkle, notes, repository
from sealtrace.ledger.ed25519 import ServerKey
from sealtrace.ledger.key import KEY_FILE, KeyUnusable, server_key
from sealtrace.ledger.service import note


def edit(path, script):
    with closing(sqlite3.connect(path / "sealtrace.db")) as database:
        triggers = database.execute("SELECT name FROM sqlite_schema WHERE type = 'trigger'")
        drops = "".join(f"DROP TRIGGER {name};" for (name,) in triggers.fetchall())
        database.executescript(drops + script)


def kinds(path):
    with DataFolder(path) as folder:
        return {finding["kind"] for finding in audit.check(folder)}


def test_an_untouched_ledger_is_sound_across_pages(written, monkeypatch):
    monkeypatch.setattr(audit, "PAGE_ROWS", 2)
    assert kinds(written) == set()


@pytest.mark.parametrize("table", ["ledger_entries", "ledger_checkpoints"])
def test_rows_cannot_be_changed_by_accident(written, table):
    with closing(sqlite3.connect(written / "sealtrace.db")) as database:
        for statement in (f"DELETE FROM {table}", f"UPDATE {table} SET time = 0"):
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                database.execute(statement)


EDITS = {
    "bytes": ("UPDATE ledger_entries SET entry = entry || ' ' WHERE number = 2", "ledger-altered"),
    "type": ("UPDATE ledger_entries SET entry = 7, hashes = 7 WHERE number = 2", "ledger-altered"),
    "hidden": ("UPDATE ledger_entries SET kind = 'other' WHERE number = 2", "ledger-altered"),
    "removed": ("DELETE FROM ledger_entries WHERE number = 2", "ledger-altered"),
    "subtree": (
        "UPDATE ledger_entries SET hashes = substr(hashes, 1, 32) WHERE number = 1",
        "ledger-altered",
    ),
    "cut": ("DELETE FROM ledger_entries WHERE number > 10", "ledger-rolled-back"),
    "cut with its checkpoint": (
        "DELETE FROM ledger_entries WHERE number > 8;DELETE FROM ledger_checkpoints WHERE size > 9",
        "ledger-rolled-back",
    ),
    "emptied": ("DELETE FROM ledger_entries; DELETE FROM ledger_checkpoints", "ledger-rolled-back"),
    "checkpoint": (
        "UPDATE ledger_checkpoints SET size = 4, "
        "note = replace(note, char(10, 53, 10), char(10, 52, 10)) WHERE size = 5",
        "checkpoint-forged",
    ),
}


@pytest.mark.parametrize(("script", "kind"), EDITS.values(), ids=EDITS)
def test_an_edit_shows(written, script, kind):
    edit(written, script)
    assert kinds(written) == {kind}


def test_a_rewrite_with_fresh_hashes_shows_and_is_never_signed(written):
    before = (written / anchor.ANCHOR_FILE).read_text()
    edit(written, "DELETE FROM ledger_entries WHERE number > 6")
    with DataFolder(written) as folder:
        for _ in range(9):
            note(folder, "search", query="nothing to see")
        assert [finding["kind"] for finding in audit.check(folder)] == ["ledger-rolled-back"]
        with pytest.raises(checkpoints.LedgerBroken):
            checkpoints.publish(folder)
        assert checkpoints.judge(folder, before.encode()) == "conflicting"
        (alert,) = list_alerts(folder)["alerts"]
    assert (alert["verdict"], alert["kind"]) == ("tampered", "ledger-rolled-back")
    assert (written / anchor.ANCHOR_FILE).read_text() == before


def test_a_deleted_database_shows(written):
    (written / "sealtrace.db").unlink()
    assert kinds(written) == {"ledger-rolled-back"}


def test_a_deleted_checkpoint_file_is_an_alert_before_it_is_written_again(written):
    (written / anchor.ANCHOR_FILE).unlink()
    assert kinds(written) == {"checkpoint-missing"}
    with DataFolder(written) as folder:
        checkpoints.publish(folder)
        assert [alert["verdict"] for alert in list_alerts(folder)["alerts"]] == ["suspicious"]
        assert audit.check(folder) == []


@pytest.mark.parametrize("content", [None, "junk", "sealtrace-server-key 1 ed25519 " + "0" * 64])
def test_a_lost_or_swapped_key_shows_and_is_not_replaced(written, content):
    (written / KEY_FILE).unlink()
    if content:
        (written / KEY_FILE).write_text(content)
    assert kinds(written) == {"server-key"}
    with DataFolder(written) as folder, pytest.raises(KeyUnusable, match="from a backup"):
        server_key(folder)
    assert (written / KEY_FILE).exists() == bool(content)


def test_crashes_before_the_checkpoint_file_is_written_raise_nothing(tmp_path, monkeypatch):
    def crash(*_):
        raise OSError("power cut")

    for crashes in (True, True, True, False, True, True, False):
        with DataFolder(tmp_path / "data") as folder, monkeypatch.context() as patch:
            note(folder, "search")
            if crashes:
                patch.setattr(anchor, "write", crash)
                with pytest.raises(OSError):
                    checkpoints.publish(folder)
            else:
                checkpoints.publish(folder)
            assert audit.check(folder) == list_alerts(folder)["alerts"] == []


def test_an_audit_beside_writers_raises_nothing(folder):
    def work(_):
        note(folder, "search")
        checkpoints.publish(folder)
        return audit.check(folder)

    with ThreadPoolExecutor(4) as pool:
        assert not any(pool.map(work, range(24)))


def test_what_anyone_could_make_is_not_ours(written):
    with DataFolder(written) as folder:
        ours = checkpoints.latest(folder)
        assert checkpoints.judge(folder, ours.note.encode()) == "ours"
        stranger = notes.sign(ServerKey(bytes(32)), 0, 99, bytes(32)).note
        for junk in ("", "\udcff", stranger, ours.note.replace("\n13\n", "\n14\n")):
            assert checkpoints.judge(folder, junk.encode(errors="surrogateescape")) == "not-ours"


def test_a_restore_excuses_only_what_came_after_its_backup(written, tmp_path):
    def grow(path, restored=False):
        with DataFolder(path) as folder:
            if restored:
                with folder.reading() as connection:
                    size = repository.size(connection)
                checkpoints.start_epoch(folder, size)
            note(folder, "search")
            return checkpoints.publish(folder)

    kept = notes.parse((written / anchor.ANCHOR_FILE).read_bytes())
    older = shutil.copytree(written, tmp_path / "older")
    for _ in range(4):
        grow(written)
    newer = shutil.copytree(written, tmp_path / "newer")
    lost = grow(written)
    of_a_lost_epoch = grow(older, restored=True)
    current = grow(newer, restored=True)
    assert 0 < of_a_lost_epoch.epoch < current.epoch

    with DataFolder(newer) as folder:
        rewritten = notes.sign(server_key(folder), 0, kept.size, merkle.leaf_hash(b"other"))
        held = (kept, lost, of_a_lost_epoch, current, rewritten)
        judged = [checkpoints.judge(folder, checkpoint.note.encode()) for checkpoint in held]
        assert judged == ["ours", "restored-away", "restored-away", "ours", "conflicting"]
        assert audit.check(folder) == []
