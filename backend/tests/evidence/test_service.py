import os
import resource
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from backend.tests.evidence.logs import Host, blocks, enrol, flip, segment, stage
from sealtrace.errors import BadInput, Conflict, DiskFull, NotFound, StorageFailure, TooLarge
from sealtrace.evidence import repository, service
from sealtrace.folder import DataFolder
from sealtrace.ingest import commits
from sealtrace.ingest.service import accept_blocks
from sealtrace.search.citing import cite
from sealtrace.verification.service import verify


def names(data: Path) -> list[str]:
    return [path.name for path in (data / "evidence").iterdir()]


def test_each_kind_of_block_gets_its_receipt(folder: DataFolder) -> None:
    log_id = enrol(folder, count=2)
    offers = [
        (blocks()[1], "duplicate", 2),
        (blocks()[3], "ahead", 2),
        (b"junk", "refused", 2),
        (b"", "refused", 2),
        (blocks()[2] + blocks()[3][:-1], "refused", 2),
        (blocks("high-s")[1], "refused", 2),
        (blocks()[2], "stored", 3),
        (b"".join(blocks()[:5]), "stored", 5),
    ]
    for block, outcome, count in offers:
        receipt = accept_blocks(folder, log_id, block)
        assert (receipt.outcome, receipt.log.blocks) == (outcome, count)
        assert (receipt.reason is not None) == (outcome == "refused")
        assert service.list_logs(folder) == [receipt.log]
    assert verify(folder)["verdict"] == "intact"


def test_a_block_sent_by_many_threads_is_stored_once(folder: DataFolder) -> None:
    log_id = enrol(folder, count=0)
    with ThreadPoolExecutor(8) as pool:
        for block in blocks():
            receipts = pool.map(accept_blocks, [folder] * 8, [log_id] * 8, [block] * 8)
            assert sorted(r.outcome for r in receipts) == ["duplicate"] * 7 + ["stored"]
    assert segment(folder.path, log_id).read_bytes() == b"".join(blocks())


def test_new_blocks_are_described(folder: DataFolder) -> None:
    host = Host(folder)
    lines = [b"type=%b msg=audit(1.000:%d):\n" % pair for pair in ((b"A", 1), (b"A", 2), (b"B", 1))]
    rules = (10, b"{}")
    block = host.sealer.seal([*lines, b"no stamp", (7, b"position"), *[rules] * 99], time_micros=5)
    [note] = accept_blocks(folder, host.log, block).blocks
    assert note == (0, 5, block[56:72].hex(), 104, 2, [rules] * 64, None, 0)


def test_an_upload_over_a_limit_is_refused_whole(folder: DataFolder) -> None:
    host = Host(folder)
    with pytest.raises(TooLarge, match="16 MiB"):
        accept_blocks(folder, host.log, bytes((16 << 20) + 1))
    with pytest.raises(TooLarge, match="64 MiB once decompressed"):
        accept_blocks(folder, host.log, host.seal(1, *[(1, bytes(1 << 20))] * 3) * 22)
    assert not host.path.exists()


def test_uploads_that_wait_share_one_commit_and_its_failure(
    folder: DataFolder, monkeypatch: pytest.MonkeyPatch
) -> None:
    hosts, batches = [Host(folder) for _ in range(5)], []
    waiting = folder.shared(commits._Heads)

    def slow_then_full(_: object, moves: list[object], now: int) -> None:
        batches.append(len(moves))
        while sum(batches) + len(waiting._waiting) < len(hosts):
            time.sleep(0.001)
        raise DiskFull

    with monkeypatch.context() as patch, ThreadPoolExecutor(len(hosts)) as pool:
        patch.setattr(repository, "move_heads", slow_then_full)
        sent = [pool.submit(host.send) for host in hosts]
        assert all(isinstance(upload.exception(), DiskFull) for upload in sent)
    assert len(batches) <= 2
    assert [host.send().log.blocks for host in hosts] == [2] * len(hosts)


def test_a_write_that_the_disk_cuts_short_loses_nothing(folder: DataFolder) -> None:
    host = Host(folder)
    host.send()
    body = host.seal(3, (4, os.urandom(1 << 20)))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (3 << 19, limits[1]))
    try:
        with pytest.raises(StorageFailure, match="free some space"):
            accept_blocks(folder, host.log, body)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert verify(folder)["verdict"] == "intact"
    again = accept_blocks(folder, host.log, body)
    assert [note.number for note in again.blocks] == [1, 2, 3]
    assert [path.read_bytes() for path in host.path.iterdir()] == [b"".join(host.sealed)]


def test_a_failed_commit_loses_and_repeats_nothing(
    folder: DataFolder, monkeypatch: pytest.MonkeyPatch
) -> None:
    def fail(*_: object) -> None:
        raise DiskFull

    log_id = enrol(folder, count=1)
    with monkeypatch.context() as patch, pytest.raises(DiskFull):
        patch.setattr(repository, "move_heads", fail)
        accept_blocks(folder, log_id, blocks()[1])
    result = verify(folder)
    assert (result["verdict"], result["blocks"], len(result["notes"])) == ("intact", 1, 1)

    again = accept_blocks(folder, log_id, blocks()[1])
    assert (again.outcome, [note.number for note in again.blocks]) == ("duplicate", [1])
    result = verify(folder)
    assert (result["verdict"], result["blocks"], result["notes"]) == ("intact", 2, [])


def test_bad_log_ids_are_refused(folder: DataFolder) -> None:
    log_id = enrol(folder, count=0)
    with pytest.raises(Conflict), folder.transaction() as connection:
        service.add_agent_log(connection, log_id, "twin")
    with pytest.raises(BadInput), folder.transaction() as connection:
        service.add_agent_log(connection, "../elsewhere", "web-2")
    with pytest.raises(NotFound):
        accept_blocks(folder, "0" * 64, blocks()[0])


def test_a_registered_import_counts_and_takes_no_more_blocks(folder: DataFolder) -> None:
    log_id, head = stage(folder.path)
    assert verify(folder)["verdict"] == "intact"
    with service.registering_import(folder, log_id, head):
        pass
    assert names(folder.path) == [log_id]
    assert [(log["assurance"], log["verdict"]) for log in verify(folder)["logs"]] == [
        ("server", "intact")
    ]
    assert accept_blocks(folder, log_id, blocks()[4]).outcome == "refused"


def test_an_import_that_fails_to_register_leaves_nothing(folder: DataFolder) -> None:
    with pytest.raises(DiskFull), service.registering_import(folder, *stage(folder.path)):
        raise DiskFull
    assert (names(folder.path), service.list_logs(folder)) == ([], [])


@pytest.mark.parametrize("committed", [False, True])
def test_a_killed_import_is_settled_at_the_next_start(tmp_path: Path, committed: bool) -> None:
    with DataFolder(tmp_path) as folder:
        log_id, head = stage(tmp_path)
        if committed:
            with folder.transaction() as connection:
                repository.add(connection, log_id, "import", None, head)
    with DataFolder(tmp_path) as folder:
        result = verify(folder)
    assert names(tmp_path) == [log_id] * committed
    assert (result["verdict"], result["notes"], len(result["logs"])) == ("intact", [], committed)


def test_cited_records_come_with_their_seals(folder: DataFolder) -> None:
    log_id = enrol(folder)
    cited = cite(folder, log_id, [13, 11, 2, 1, 2])
    assert [(r["block"], r["record"], r["text"]) for r in cited["records"]] == [
        (1, 1, "one"),
        (1, 2, "two"),
        (5, 11, "caf\\xe9"),
        (6, 13, "last"),
    ]
    assert [seal["block"] for seal in cited["seals"] if seal["verified"]] == [1, 5, 6]
    assert cited["seals"][0] == {
        "log": log_id,
        "block": 1,
        "assurance": "software",
        "sealed_by": "the agent on web-1",
        "sealed_at": "2023-11-14T22:13:21.000Z",
        "verified": True,
        "problem": None,
    }
    with pytest.raises(NotFound):
        cite(folder, log_id, [14])


@pytest.mark.parametrize(("offset", "texts"), [(300, ["zero"]), (len(blocks()[0]) - 8, [])])
def test_a_damaged_block_is_cited_as_unverified(
    folder: DataFolder, offset: int, texts: list[str]
) -> None:
    log_id = enrol(folder)
    flip(segment(folder.path, log_id), offset)
    cited = cite(folder, log_id, [0])
    assert [record["text"] for record in cited["records"]] == texts
    [seal] = cited["seals"]
    assert not seal["verified"]
    assert "Block 0" in str(seal["problem"])
