"""Stamping against OpenSSL's authority: when, what is kept, and what happens when it fails."""

import shlex
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest
import sqlalchemy as sa
from asn1crypto import tsp

from backend.tests.authority import Authority, serving, settings_of
from backend.tests.in_process import LocalCli, admin
from sealtrace.alerts.service import warnings
from sealtrace.checkpoints import service as checkpoints
from sealtrace.doctor.stamps import stamping
from sealtrace.errors import DiskFull
from sealtrace.folder import DataFolder
from sealtrace.ledger.service import note
from sealtrace.stamps import asking, audit, repository, transport
from sealtrace.stamps.authority import change, describe
from sealtrace.stamps.schedule import stamp_when_due
from sealtrace.stamps.service import NotStamped, stamp_now

HOUR = 3600


def kept(folder):
    return audit.page(folder, None, 100)["stamps"]


def test_a_stamp_survives_a_restore_and_openssl_accepts_it(local_cli, authority, tmp_path):
    cli = local_cli
    (tmp_path / "root.der").write_bytes(authority.root.der)
    cli.run("stamps", "set", "--url", authority.url, "--root", tmp_path / "root.der")
    assert "further certificate is missing" in cli.text("stamps", "test", code=2)
    cli.run("stamps", "set", "--certificates", authority.between_file)
    assert "the stamp is valid" in cli.text("stamps", "test")
    stamp = cli.json("stamps", "now")
    cli.run("stamps", "remove")
    assert "No time-stamp authority" in cli.refusal("stamps", "now")

    cli.run("backup", "--out", tmp_path / "backup.tar")
    restored = LocalCli(tmp_path / "restored")
    assert restored.json("restore", tmp_path / "backup.tar")["verdict"] == "intact"
    assert restored.json("stamps", "list")["stamps"] == [stamp]
    assert "Example Time Stamps  valid" in restored.text("stamps", "list")
    assert "Example Root (an earlier authority)" in restored.text("keys", "show")

    saved = tmp_path / "saved"
    restored.run("stamps", "save", "--out", saved)
    assert "in use" in restored.refusal("stamps", "save", "--out", saved)
    [command] = [it for it in (saved / "README.txt").read_text().splitlines() if "-verify" in it]
    verify = {"args": shlex.split(command), "cwd": saved, "capture_output": True}
    assert subprocess.run(**verify).stdout == b"Verification: OK\n"
    (saved / "checkpoint.txt").write_text("another checkpoint")
    assert subprocess.run(**verify).returncode == 1


def test_only_news_is_stamped_and_only_once_an_interval(folder, authority):
    stamp_when_due(folder)
    change(folder, settings_of(authority))
    stamp_when_due(folder)
    for hours in (1, 2):
        checkpoints.publish(folder)
        stamp_when_due(folder, time.time() + hours * HOUR)
    assert len(authority.queries) == 1

    news = note(folder, "search")
    stamp_when_due(folder)
    assert len(authority.queries) == 1
    stamp_when_due(folder, time.time() + HOUR)
    second, first = kept(folder)
    with folder.reading() as connection:
        assert repository.first_stamped(connection, first["size"] - 1).size == first["size"]
        assert repository.first_stamped(connection, news).size == second["size"]
        assert repository.first_stamped(connection, second["size"]) is None
        entry, checkpoint = repository.last_stamp_entry(connection, second["entry"])
        assert (entry, checkpoint.size) == (first["entry"], first["size"])
        [carried] = repository.stamps_of(connection, first["size"])
    assert carried["certificates"] == [authority.between[0].der, authority.root.der]


def replayed(authority, query):
    old = tsp.TimeStampReq.load(query)
    old["nonce"] = 1
    return 200, authority.reply(old.dump(force=True))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda *_: (500, b""), "answered HTTP 500"),
        (lambda *_: (200, b"<html>"), "not an RFC 3161 reply"),
        (lambda *_: (200, b"\x30\x02\x30\x00"), "not an RFC 3161 reply"),
        (lambda *_: (200, bytes(200_000)), "more than 128 KiB"),
        (lambda it, _: (200, it.reply(it.query(b"", "sha1"))), "refused to stamp (Message digest"),
        (lambda it, _: (200, it.reply(it.query(b"another"))), "stamps something else"),
        (lambda it, query: (200, Authority(it.path).reply(query)), "not lead to the given root"),
        (replayed, "without this request's nonce"),
    ],
)
def test_a_bad_answer_is_not_kept_and_warns_until_a_good_one(folder, authority, answer, cause):
    change(folder, settings_of(authority))
    honest, authority.answer = authority.answer, lambda query: answer(authority, query)
    stamp_when_due(folder)
    stamp_when_due(folder)
    [warning] = warnings(folder)
    assert cause in warning["message"]
    assert stamping(folder, 0)[:2] == ("warning", warning["message"])
    assert (kept(folder), len(authority.queries)) == ([], 1)

    authority.answer = honest
    stamp_when_due(folder, time.time() + 61)
    assert (len(kept(folder)), warnings(folder), stamping(folder, 0).status) == (1, [], "ok")


def test_a_wrong_clock_is_refused(folder, authority, monkeypatch):
    change(folder, settings_of(authority))
    monkeypatch.setattr(asking, "time", Mock(time=lambda: time.time() + HOUR))
    with pytest.raises(NotStamped, match="its clock or this server's is wrong"):
        stamp_now(folder)


def test_a_failure_still_warns_after_a_restart(folder, tmp_path):
    with serving(Authority(tmp_path)) as gone:
        change(folder, settings_of(gone))
    answer = admin(folder).post("stamps")
    assert (answer.status_code, "cannot be reached" in answer.text) == (503, True)
    folder.close()
    with DataFolder(folder.path) as reopened:
        stamp_when_due(reopened)
        assert [warning["kind"] for warning in warnings(reopened)] == ["stamps-failing"]


def test_a_full_disk_does_not_make_the_server_pester_the_authority(folder, authority, monkeypatch):
    change(folder, settings_of(authority))
    monkeypatch.setattr(repository, "add", Mock(side_effect=DiskFull))
    with pytest.raises(DiskFull):
        stamp_when_due(folder)
    stamp_when_due(folder)
    assert (kept(folder), len(authority.queries)) == ([], 1)


def test_a_hanging_authority_holds_up_nothing(folder, authority, monkeypatch):
    asked, released = threading.Event(), threading.Event()
    authority.answer = lambda _: (asked.set(), released.wait(60), (500, b""))[-1]
    change(folder, settings_of(authority))
    with ThreadPoolExecutor() as threads:
        try:
            with monkeypatch.context() as impatient:
                impatient.setattr(transport, "TIMEOUT_SECONDS", 0.3)
                with pytest.raises(NotStamped, match="did not answer"):
                    stamp_now(folder)
            change(folder, {})
            asked.clear()
            job = threads.submit(stamp_when_due, folder)
            assert asked.wait(60)
            entry = note(folder, "search")
            assert checkpoints.publish(folder).size == entry + 1
            assert not job.done()
            folder.progress.cancel()
            job.result()
        finally:
            released.set()
    assert describe(folder)["authority"]["failure"] is None, "a shutdown is not its fault"


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("DELETE FROM stamps", "its token is gone"),
        ("UPDATE stamps SET token = 7", "not the one that the ledger recorded"),
        ("DELETE FROM stamp_certificates WHERE is_root", "certificate of its chain is gone"),
        ("INSERT INTO stamps SELECT 0, size, chain, token FROM stamps", "does not record it"),
    ],
)
def test_verify_finds_a_stamp_that_was_touched(folder, authority, statement, problem):
    api = admin(folder)
    change(folder, settings_of(authority))
    stamp_now(folder)
    assert api.post("verify").json()["verdict"] == "intact"
    with folder.transaction() as connection:
        connection.execute(sa.text(statement))
    [finding] = api.post("verify").json()["findings"]
    assert (finding["verdict"], finding["kind"]) == ("tampered", "stamp-altered")
    assert problem in finding["message"]


def test_bad_settings_change_nothing_and_a_password_is_never_shown(folder, authority):
    api, good = admin(folder), settings_of(authority)
    for bad, cause in [
        ({"url": "ftp://127.0.0.1/"}, "URL"),
        ({"roots": ""}, "root certificate is missing"),
        ({"roots": "junk"}, "cannot be read"),
        ({"certificates": (authority.path / "signer.key").read_text()}, "private key"),
        ({"interval_seconds": 1}, "interval"),
    ]:
        assert cause in api.patch("stamps/authority", json=good | bad).json()["detail"]
    assert api.post("stamps/authority/test", json=good).json()["passed"]
    assert api.get("stamps/authority").json() == {"authority": None}

    url = authority.url.replace("//", "//ana:hunter2@") + "?key=hunter2"
    assert api.patch("stamps/authority", json=good | {"url": url}).is_success
    assert api.post("stamps").json()["problem"] is None
    for route in ("stamps/authority", "ledger", "doctor"):
        assert "hunter2" not in api.get(route).raise_for_status().text
