"""What a backup holds, and what comes back from it."""

import io
import shutil
import subprocess
import tarfile
from hashlib import sha256

import pytest

from backend.tests.evidence.logs import blocks, flip, segment, vector
from backend.tests.in_process import admin
from backend.tests.support import Cli
from sealtrace.auth import service as auth
from sealtrace.auth.repository import credentials
from sealtrace.backup import archive, declaring, restoring, saving, service
from sealtrace.checkpoints import service as checkpoints
from sealtrace.errors import BadInput, Conflict
from sealtrace.evidence.freezer import thawed
from sealtrace.folder import DataFolder
from sealtrace.ingest.service import accept_blocks
from sealtrace.ledger.service import entries_of, note
from sealtrace.progress import Progress
from sealtrace.settings.service import current
from sealtrace.verification.service import verify

LOG = vector("valid")["log_id"]


def restore(backup, path, **options):
    with backup.open("rb") as file:
        return restoring.restore(file, backup.name, path, Progress(), **options)


def test_tar_and_sha256sum_can_check_a_backup(backup, tmp_path):
    subprocess.run(["tar", "xf", backup], cwd=tmp_path, check=True)
    subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=tmp_path, check=True)
    assert {"server-key", "tls-key.pem", "evidence"} < {path.name for path in tmp_path.iterdir()}
    assert backup.stat().st_mode & 0o077 == 0


def test_a_restore_is_declared_and_says_what_it_undid(original, backup, tmp_path):
    with tarfile.open(backup) as tar:
        digest = sha256(tar.extractfile("SHA256SUMS").read()).hexdigest()
    result = restore(backup, tmp_path / "new", digest=digest, reason="disk died")
    assert (result["verdict"], result["blocks"]) == ("intact", 2)
    assert "revoked after" in result["rolled_back"][1]
    assert "retention_days 90" in result["rolled_back"][-1]
    for name in ("server-key", "tls-key.pem", segment(original, LOG).relative_to(original)):
        assert (tmp_path / "new" / name).read_bytes() == (original / name).read_bytes()
    assert not any(path.stat().st_mode & 0o077 for path in (tmp_path / "new").rglob("*key*"))
    with DataFolder(tmp_path / "new") as folder, folder.reading() as connection:
        (entry,) = entries_of(connection, "restore")
        assert checkpoints.latest(folder).epoch == entry["epoch"] == result["epoch"] > 0
        assert current(folder)["retention_days"] is None
    assert (entry["backup"], entry["reason"], entry["heads"]) == (digest, "disk died", {LOG: 2})


def test_uploads_during_a_backup_are_left_out_whole(copy, tmp_path):
    with DataFolder(copy) as folder:
        auth.create_sign_in_link(folder, "http://127.0.0.1")

        def with_uploads():
            later = iter(blocks()[2:])
            for piece in service.stream(folder):
                if block := next(later, None):
                    assert accept_blocks(folder, LOG, block).outcome == "stored"
                    checkpoints.publish(folder)
                yield piece

        saving.save(with_uploads(), tmp_path / "busy.tar")
    restore(tmp_path / "busy.tar", tmp_path / "new")
    with DataFolder(tmp_path / "new") as folder, folder.reading() as connection:
        assert connection.execute(credentials.select()).all() == []
        verified = verify(folder)
    assert (verified["verdict"], verified["blocks"], verified["notes"]) == ("intact", 2, [])


def test_the_api_streams_a_backup_and_a_broken_one_leaves_nothing(copy, tmp_path):
    with DataFolder(copy) as folder:
        api = admin(folder)
        whole = api.post("backup").content
        with thawed(folder):
            entries = api.get("ledger?kind=backup&actor=owner").json()["entries"]
    assert [entry["kind"] for entry in entries] == ["backup.finish", "backup"]
    assert b"cli-token" not in whole
    with pytest.raises(BadInput, match="cut short"):
        saving.save(iter([whole[:-2000]]), tmp_path / "cut.tar")
    assert list(tmp_path.iterdir()) == [copy]
    saved = saving.save(iter([whole]), tmp_path / "whole.tar")
    assert saved["digest"] == entries[0]["details"]["digest"]


def test_a_place_that_cannot_keep_a_backup_is_refused(copy, backup):
    refused = {backup: "exists already", copy: "inside the data", copy / "no/x": "no folder"}
    for out, cause in refused.items():
        with pytest.raises((BadInput, Conflict), match=cause):
            saving.destination(str(out), copy)


def repacked(backup, tmp_path, change):
    """The backup with its files changed, and a list of hashes that agrees."""
    with tarfile.open(backup) as tar:
        files = [(info.name, tar.extractfile(info).read()) for info in tar][:-1]
    writer = archive.Writer(io.BytesIO(), 0)
    with (tmp_path / "repacked.tar").open("wb") as out:
        for name, content in change(files):
            out.writelines(writer.add(archive.Member(name, len(content), [content])))
        out.writelines(writer.finish())
    return tmp_path / "repacked.tar"


def replacing(name, content):
    return lambda files: [(n, content if n == name else old) for n, old in files]


def adding(name):
    return lambda files: [*files, (name, b"x")]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (adding("../outside"), "which no backup does"),
        (adding(f"evidence/{LOG}/../lock"), "which no backup does"),
        (adding("server.json"), "which no backup does"),
        (adding("server-key"), "twice"),
        (adding(f"evidence/{LOG}/000000000000.seg/x"), "twice"),
        (lambda files: [file for file in files if file[0] != "sealtrace.db"], "lacks"),
        (lambda files: files[1:], "not a Sealtrace backup"),
        (replacing(archive.LABEL, b'{"version": 2}'), "upgrade Sealtrace"),
        (replacing(archive.LABEL, b"[" * 5000), "cannot be read"),
        (replacing("sealtrace.db", b"junk" * 100), "database is damaged"),
        (replacing("sealtrace.db", b""), "cut short"),
        (replacing("server-key", b"sealtrace-server-key 1 ed25519 " + b"0" * 64), "signing key"),
    ],
)
def test_a_backup_that_was_meddled_with_is_refused(backup, tmp_path, change, cause):
    meddled = repacked(backup, tmp_path, change)
    with pytest.raises(BadInput, match=cause):
        restore(meddled, tmp_path / "new")
    assert list(tmp_path.iterdir()) == [meddled]


def test_links_and_devices_and_absolute_names_are_refused(backup, tmp_path):
    kinds = (tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE, tarfile.GNUTYPE_SPARSE, b"x")
    for name, kind in (*(("server-key", kind) for kind in kinds), (f"{tmp_path}/out", b"0")):
        header = tarfile.TarInfo(name)
        header.type, header.linkname = kind, "../elsewhere"
        (tmp_path / "odd.tar").write_bytes(backup.read_bytes()[:1024] + header.tobuf())
        with pytest.raises(BadInput, match=r"not a plain file|which no backup does"):
            restore(tmp_path / "odd.tar", tmp_path / "new")
    assert [path.name for path in tmp_path.iterdir()] == ["odd.tar"]


def test_damage_in_transit_is_refused(backup, tmp_path):
    whole, damaged = backup.read_bytes(), tmp_path / "damaged.tar"
    at = whole.index(blocks()[1]) + 9
    for content, cause in {
        b"": "not a Sealtrace backup",
        whole[: len(whole) // 2]: "cut short",
        whole + b"x": "follows its end",
        whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]: r"0\.seg does not match",
    }.items():
        damaged.write_bytes(content)
        with pytest.raises(BadInput, match=cause):
            restore(damaged, tmp_path / "new")
    with pytest.raises(BadInput, match="not the one given"):
        restore(backup, tmp_path / "new", digest="0" * 64)
    assert list(tmp_path.iterdir()) == [damaged]


def test_tampered_evidence_is_restored_only_on_request(copy, tmp_path):
    flip(segment(copy, LOG), -1)
    with DataFolder(copy) as folder:
        saving.save(service.stream(folder), tmp_path / "bad.tar")
    with pytest.raises(Conflict, match="--accept-tampered"):
        restore(tmp_path / "bad.tar", tmp_path / "new")
    result = restore(tmp_path / "bad.tar", tmp_path / "new", accept_tampered=True)
    assert result["verdict"] == "tampered"


def test_a_restore_never_overwrites_but_does_redo_one_that_crashed(copy, backup, tmp_path):
    before = sorted(copy.rglob("*"))
    for used in (copy, tmp_path):
        with pytest.raises(Conflict, match="not empty"):
            restore(backup, used)
    assert sorted(copy.rglob("*")) == before

    # As a crash just before the last move leaves it.
    (copy / "restore.partial").mkdir()
    (copy / "sealtrace-format").rename(copy / "restore.partial/sealtrace-format")
    with pytest.raises(BadInput, match="run `sealtrace restore` again"):
        DataFolder(copy)
    assert restore(backup, copy)["verdict"] == "intact"
    assert not (copy / "restore.partial").exists()


def test_an_older_database_is_tampered_until_it_is_declared(copy, original):
    with DataFolder(copy) as folder:
        accept_blocks(folder, LOG, blocks()[2])
        lost = checkpoints.publish(folder)
    (copy / "sealtrace.db").write_bytes((original / "sealtrace.db").read_bytes())
    with DataFolder(copy) as folder:
        assert verify(folder)["verdict"] == "tampered"
        with pytest.raises(BadInput, match="reason is blank"):
            declaring.declare(folder, " ")
        # What `verify` has just added stands where the lost checkpoint's entries stood.
        result = declaring.declare(folder, "put back last night's database")
        assert (result["verdict"], result["blocks"]) == ("intact", 3)
        assert checkpoints.judge(folder, lost.note.encode()) == "restored-away"


def test_a_declaration_does_not_excuse_two_signed_histories(copy, tmp_path):
    with DataFolder(shutil.copytree(copy, tmp_path / "lost")) as folder:
        note(folder, "search")
        lost = checkpoints.publish(folder).note.encode()
    with DataFolder(copy) as folder:
        note(folder, "search")
        note(folder, "search")
        checkpoints.publish(folder)
        declaring.declare(folder, "a snapshot")
        assert checkpoints.judge(folder, lost) == "conflicting"


def test_a_backup_can_be_piped(copy, tmp_path):
    done = Cli(copy).run("backup", "--out", "-")
    assert b"holds secrets" in done.stderr
    assert "2 blocks, intact" in Cli(tmp_path / "new").text("restore", "-", stdin=done.stdout)
