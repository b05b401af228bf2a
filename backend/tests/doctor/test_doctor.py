import json
import shutil
import time
from types import SimpleNamespace

import pytest

from backend.tests.evidence.logs import blocks, enrol
from sealtrace.backup.service import stream
from sealtrace.checkpoints.service import publish
from sealtrace.doctor import serving
from sealtrace.doctor.outcomes import DAY
from sealtrace.doctor.service import CHECKS, diagnose
from sealtrace.folder import DataFolder
from sealtrace.index.service import catch_up
from sealtrace.ingest.service import accept_blocks
from sealtrace.network.tls import own_tls
from sealtrace.settings.service import change


def status(folder, name, later=0):
    return CHECKS[name](folder, time.time() + later).status


def failures(result):
    return [check["name"] for check in result["checks"] if check["status"] == "failed"]


def test_a_fresh_folder_lacks_only_an_admin(folder):
    checks = diagnose(folder)["checks"]
    assert [check["name"] for check in checks] == list(CHECKS)
    assert [(c["name"], c["status"]) for c in checks if c["remedy"]] == [("admin", "warning")]


def test_evidence_makes_indexing_a_scrub_and_a_backup_due(folder):
    enrol(folder)
    assert failures(diagnose(folder)) == []
    assert "blocks behind" in CHECKS["index"](folder, 0).message
    catch_up(folder)
    assert "every block" in CHECKS["index"](folder, 0).message
    assert status(folder, "scrub") == status(folder, "backup") == "warning"
    list(stream(folder))
    assert (status(folder, "backup"), status(folder, "backup", 8 * DAY)) == ("ok", "warning")
    (folder.path / "server-key").chmod(0o644)
    assert status(folder, "folder") == "warning"


def test_days_left_follow_the_rate(folder, monkeypatch):
    log = enrol(folder, count=1)
    publish(folder)
    accept_blocks(folder, log, blocks()[1])
    change(folder, {"min_free_mib": 1})
    for free, expected in ((1 << 19, "failed"), ((1 << 20) + 9999, "warning"), (1 << 40, "ok")):
        monkeypatch.setattr(shutil, "disk_usage", lambda _, free=free: SimpleNamespace(free=free))
        assert status(folder, "disk", later=3600) == expected


def test_a_certificate_warns_and_then_fails(folder):
    served = {"url": "https://127.0.0.1:1", "certificate": own_tls(folder).leaf_pem()}
    (folder.path / "server.json").write_text(json.dumps(served))
    statuses = [status(folder, "certificate", days * DAY) for days in (0, 800, 830)]
    assert statuses == ["ok", "warning", "failed"]


def test_a_fleet_is_checked_for_silence_clocks_channels_and_files(folder, monkeypatch):
    healthy = {"name": "web", "status": "live", "clock_offset_seconds": 0.2, "revocation": None}
    hosts = [healthy, healthy | {"status": "retired", "revocation": {}, "clock_offset_seconds": 99}]
    monkeypatch.setattr(serving, "list_hosts", lambda _: {"hosts": hosts})
    monkeypatch.setattr(serving.resource, "getrlimit", lambda _: (1024, 1024))
    assert "No server is running" in serving.hosts(folder, 0).message
    (folder.path / "server.json").touch()
    names = ("hosts", "clocks", "open-files")
    assert {status(folder, name) for name in names} == {"ok"}
    hosts += [healthy | {"status": "silent", "clock_offset_seconds": -60}] * 199
    assert {status(folder, name) for name in (*names, "delivery")} == {"warning"}


@pytest.mark.parametrize(
    ("name", "failing", "code"),
    [
        ("sealtrace.db", "database", 2),
        ("sealtrace-format", "folder", 2),
        ("server-key", "ledger", 1),
    ],
)
def test_damage_is_named_once(local_cli, name, failing, code):
    with DataFolder(local_cli.data) as folder:
        publish(folder)
    (local_cli.data / name).write_bytes(b"junk" * 100)
    assert failures(local_cli.json("doctor", code=code)) == [failing]


def test_a_missing_folder_is_not_made(local_cli):
    assert "no data folder" in local_cli.text("doctor")
    assert not local_cli.data.exists()
