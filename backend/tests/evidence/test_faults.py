"""Each fault of the store gets its verdict and its alert, and what is no fault gets neither."""

import os
import shutil
import struct
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import zstandard

from backend.tests.evidence.logs import Host, blocks, verdict_and_alerts
from sealtrace.alerts.review import list_alerts
from sealtrace.alerts.service import raise_findings
from sealtrace.checkpoints import service as checkpoints
from sealtrace.errors import DiskFull, NotFound
from sealtrace.evidence import service
from sealtrace.evidence.freezer import Frozen
from sealtrace.evidence.models import Accepted
from sealtrace.evidence.repository import logs
from sealtrace.folder import DataFolder
from sealtrace.ingest.service import accept_blocks
from sealtrace.ledger import notes
from sealtrace.ledger.key import server_key
from sealtrace.ledger.service import entries_of, record
from sealtrace.retention.service import prune
from sealtrace.search.citing import cite
from sealtrace.settings.service import change
from sealtrace.verification.service import verify

GAP = (8, struct.pack(">HQ", 1, 7))
SEAL_BYTES = 425 + 32 * 5


@pytest.fixture
def host(folder: DataFolder) -> Host:
    """It has sent blocks 0 to 4, and the ledger has recorded that."""
    host = Host(folder)
    host.send(5)
    checkpoints.publish(folder)
    return host


def sealed_checkpoint(note: str) -> tuple[int, bytes]:
    return 9, b"\0\5" + note.encode()


def assert_verify_agrees(folder: DataFolder, accepted: Accepted) -> None:
    """What an upload reports is what `verify` finds, so the two make one alert."""
    raise_findings(folder, accepted.findings)
    [told], [found] = accepted.findings, verify(folder)["findings"]
    assert {**told, "still_provable": ""} == {**found, "still_provable": ""}
    assert [alert["count"] for alert in list_alerts(folder)["alerts"]] == [1]


EDITS: dict[str, Callable[[list[bytes]], list[bytes]]] = {
    "changed": lambda records: [records[0], records[1].replace(b"evil", b"good"), records[2]],
    "inserted": lambda records: [*records, b"an alibi\n"],
    "deleted": lambda records: [records[0], records[2]],
    "reordered": lambda records: records[::-1],
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_stored_record_edited_is_tampered(folder: DataFolder, host: Host, edit: str) -> None:
    records = [b"before\n", b"evil\n" * 99, b"after\n"]
    block = host.sealer.seal(records)
    host.sealed.append(block)
    accept_blocks(folder, host.log, block)
    host.send()

    secret, edited = zstandard.decompress(block[SEAL_BYTES:])[:32], EDITS[edit](records)
    table = [struct.pack(">HI", 1, len(record)) for record in edited]
    body = zstandard.compress(b"".join([secret, *edited, *table]))
    host.store(*host.sealed[:5], block[:SEAL_BYTES], body, host.sealed[6])
    assert verdict_and_alerts(folder) == ("tampered", ["body-hash"])
    assert verify(folder)["findings"][0]["blocks"] == {"first": 5, "last": 5}


def test_a_block_removed_is_tampered_and_alerts_once(folder: DataFolder, host: Host) -> None:
    host.store(*host.sealed[:2], *host.sealed[3:])
    assert verdict_and_alerts(folder) == ("tampered", ["missing"])
    host.send(2)
    assert verdict_and_alerts(folder) == ("tampered", ["missing"])
    assert list_alerts(folder)["alerts"][0]["count"] == 1


def test_the_store_cut_short_is_tampered(folder: DataFolder, host: Host) -> None:
    host.store(*host.sealed[:3])
    assert verdict_and_alerts(folder) == ("tampered", ["missing"])


def roll_back(host: Host) -> None:
    """Three more blocks are stored and recorded. Then they go, and the head row is put back."""
    head = host.head
    host.send(3)
    checkpoints.publish(host.folder)
    host.store(*host.sealed[:5])
    host.set_head(head)
    checkpoints.publish(host.folder)


def test_the_store_rolled_back_with_its_head_is_tampered(folder: DataFolder, host: Host) -> None:
    roll_back(host)
    assert verdict_and_alerts(folder) == ("tampered", ["rolled-back"])

    # A hole does not turn that into the host's fault.
    host.send_past_hole()
    checkpoints.publish(folder)
    assert verdict_and_alerts(folder) == ("tampered", ["rolled-back"])
    assert list_alerts(folder)["alerts"][0]["count"] == 1


def test_a_history_replaced_with_stolen_keys_is_tampered(folder: DataFolder, host: Host) -> None:
    stolen = host.sealer.clone()
    roll_back(host)
    accept_blocks(folder, host.log, b"".join(stolen.seal([b"alibi"]) for _ in range(4)))
    checkpoints.publish(folder)
    assert verdict_and_alerts(folder) == ("tampered", ["rewritten"])

    # Each block is sound by itself, yet pruning them would leave a log that verifies.
    change(folder, {"retention_days": 1})
    assert prune(folder, now=time.time() + 2 * 86400)["blocks"] == 0
    assert verdict_and_alerts(folder) == ("tampered", ["rewritten"])


def test_a_whole_log_removed_with_its_row_is_tampered(folder: DataFolder, host: Host) -> None:
    shutil.rmtree(host.path)
    with folder.transaction() as connection:
        connection.execute(logs.delete())
    assert verdict_and_alerts(folder) == ("tampered", ["missing-log"])


@pytest.mark.parametrize(
    ("edit", "kind"),
    [
        ({"head": "{"}, "damaged-head"),
        ({"head": "[]"}, "damaged-head"),
        ({"assurance": "server"}, "assurance-mismatch"),
        ({"host": "web-2"}, "host-mismatch"),
        ({"origin": "import"}, "host-mismatch"),
    ],
)
def test_an_edited_database_row_is_tampered(
    folder: DataFolder, host: Host, edit: dict[str, str], kind: str
) -> None:
    with folder.transaction() as connection:
        record(connection, "host.enrol", log=host.log, host="web-1")
        connection.execute(logs.update().values(edit))
    assert verdict_and_alerts(folder) == ("tampered", [kind])


def test_an_old_block_signed_with_a_later_key_is_tampered(folder: DataFolder, host: Host) -> None:
    accepted = accept_blocks(folder, host.log, host.sealer.forge(2))
    assert (accepted.outcome, accepted.block, accepted.log.blocks) == ("forged", 2, 5)
    assert_verify_agrees(folder, accepted)
    assert verdict_and_alerts(folder) == ("tampered", ["forged"])

    shutil.rmtree(host.path / "forged")
    assert [finding["kind"] for finding in verify(folder)["findings"]] == ["missing-proof"]


def test_an_old_block_replaced_on_disk_by_a_later_key_is_tampered(
    folder: DataFolder, host: Host
) -> None:
    host.store(*host.sealed[:2], host.sealer.forge(2), *host.sealed[3:])
    assert verdict_and_alerts(folder) == ("tampered", ["wrong-key"])


def test_a_second_branch_is_suspicious_and_one_alert(folder: DataFolder, host: Host) -> None:
    clone, branch = host.sealer.clone(), b""
    host.send(2)
    for _ in range(4):
        branch += clone.seal([b"other"])
        accepted = accept_blocks(folder, host.log, branch)
        assert (accepted.outcome, accepted.block) == ("conflict", 5)
        assert_verify_agrees(folder, accepted)
    assert verdict_and_alerts(folder) == ("suspicious", ["conflict"])
    assert b"".join(p.read_bytes() for p in sorted((host.path / "conflicts").iterdir())) == branch


def test_unshipped_blocks_deleted_are_suspicious(folder: DataFolder, host: Host) -> None:
    host.seal(30)
    accepted = host.send_past_hole()
    assert (accepted.outcome, accepted.lost) == ("stored", {"first": 5, "last": 34})
    assert_verify_agrees(folder, accepted)
    assert verdict_and_alerts(folder) == ("suspicious", ["lost-blocks"])
    assert [seal["verified"] for seal in cite(folder, host.log, [4, 35])["seals"]] == [1, 1]
    with pytest.raises(NotFound, match=r"Blocks 5 to 34 .* were lost"):
        cite(folder, host.log, [20])


@pytest.mark.parametrize(
    ("receipt", "expected"),
    [
        (8, ("gaps", ["lost-in-restore"])),
        (7, ("suspicious", ["lost-blocks"])),
        # An intruder gains nothing by keeping the receipt back.
        (None, ("suspicious", ["lost-blocks"])),
    ],
)
def test_a_declared_restore_explains_only_the_blocks_that_it_lost(
    folder: DataFolder, host: Host, receipt: int | None, expected: object
) -> None:
    host.seal(3)
    checkpoints.start_epoch(folder, checkpoints.latest(folder).size, heads={host.log: 5})
    if receipt:
        service.note_lost_by_restore(folder, host.log, receipt)
    host.send_past_hole()
    assert verdict_and_alerts(folder) == expected


def test_a_gap_alerts_even_after_a_hundred_others(folder: DataFolder, host: Host) -> None:
    assert_verify_agrees(folder, host.send(1, GAP))
    host.send(101, GAP)
    assert verdict_and_alerts(folder) == ("gaps", ["gap", "more-gaps"])
    counts = {alert["kind"]: alert["count"] for alert in list_alerts(folder)["alerts"]}
    host.send(1, GAP)
    verify(folder)
    now = {alert["kind"]: alert["count"] for alert in list_alerts(folder)["alerts"]}
    assert now == {"gap": counts["gap"] + 1, "more-gaps": 1}


def test_a_conflicting_checkpoint_that_a_host_sealed_is_tampered(
    folder: DataFolder, host: Host
) -> None:
    ours = checkpoints.latest(folder)
    host.send(1, sealed_checkpoint(ours.note), sealed_checkpoint("junk"))
    assert verdict_and_alerts(folder) == ("intact", [])
    other = notes.sign(server_key(folder), ours.epoch, ours.size, os.urandom(32))
    host.send(2, sealed_checkpoint(other.note))
    host.send(3, sealed_checkpoint(ours.note))
    assert verdict_and_alerts(folder) == ("tampered", ["conflicting-checkpoint"])


def test_a_strangers_junk_and_repeats_raise_nothing(folder: DataFolder, host: Host) -> None:
    head, last = host.head, host.sealed[4]
    renumbered = last[:72] + (1).to_bytes(8) + last[80:]
    for junk in (os.urandom(999), blocks()[0], renumbered, last[:-1] + b"?", last):
        for lacks_from in (None, 0, 5, -1, 1 << 70):
            accepted = accept_blocks(folder, host.log, junk, lacks_from, last[:SEAL_BYTES])
            expected = "duplicate" if junk == last else "refused"
            assert (accepted.outcome, accepted.findings, accepted.log.head) == (expected, [], head)
    assert verdict_and_alerts(folder) == ("intact", [])
    assert len(list(host.path.iterdir())) == 1


def test_recorded_pruning_raises_nothing_but_the_same_deletion_unrecorded_is_tampered(
    folder: DataFolder, host: Host
) -> None:
    copy = folder.path.with_name("copy")
    shutil.copytree(folder.path, copy)
    change(folder, {"retention_days": 1})
    assert prune(folder, now=time.time() + 2 * 86400)["blocks"] == 5
    assert verdict_and_alerts(folder) == ("intact", [])

    shutil.rmtree(copy / "evidence")
    shutil.copytree(folder.evidence_path, copy / "evidence")
    with DataFolder(copy) as unrecorded:
        assert verdict_and_alerts(unrecorded) == ("tampered", ["missing", "unrecorded-hole"])


def test_uploads_checkpoints_and_pruning_beside_it_never_mislead_verify(
    folder: DataFolder, host: Host
) -> None:
    change(folder, {"retention_days": 1})
    done = threading.Event()

    def work() -> None:
        try:
            for round_ in range(12):
                host.send(3, sealed_checkpoint(checkpoints.publish(folder).note))
                if round_ % 6 == 2:
                    with suppress(Frozen):
                        prune(folder, now=time.time() + 2 * 86400)
        finally:
            done.set()

    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work)
        while not done.wait(0.005):
            assert verify(folder)["findings"] == []
        working.result()
    assert verify(folder)["logs"][0]["pruned"]


def test_verify_is_in_the_ledger_and_answers_without_it(
    folder: DataFolder, host: Host, monkeypatch: pytest.MonkeyPatch
) -> None:
    def full(*_: object, **__: object) -> None:
        raise DiskFull

    verify(folder)
    with folder.reading() as connection:
        recorded = list(entries_of(connection, "verify"))
    assert recorded == [{"verdict": "intact", "blocks": 5, "logs": 1, "findings": 0}]

    host.store(*host.sealed[1:])
    monkeypatch.setattr(folder, "transaction", full)
    result = verify(folder)
    assert result["verdict"] == "tampered"
    assert "could not record" in result["notes"][0]
