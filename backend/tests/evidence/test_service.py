from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from backend.tests.evidence.logs import blocks, enrol, flip, segment, stage
from sealtrace.errors import BadInput, Conflict, DiskFull, NotFound
from sealtrace.evidence import repository, service
from sealtrace.evidence.verification import verify
from sealtrace.folder import DataFolder


def names(data: Path) -> list[str]:
    return [path.name for path in (data / "evidence").iterdir()]


def test_each_kind_of_block_gets_its_receipt(folder: DataFolder) -> None:
    log_id = enrol(folder, count=2)
    offers = [
        (blocks()[1], "duplicate", 2),
        (blocks()[3], "ahead", 2),
        (b"junk", "refused", 2),
        (blocks("high-s")[1], "refused", 2),
        (blocks()[2], "stored", 3),
    ]
    for block, outcome, count in offers:
        receipt = service.accept_blocks(folder, log_id, block)
        assert (receipt.outcome, receipt.log.blocks) == (outcome, count)
        assert (receipt.reason is not None) == (outcome == "refused")
        assert service.list_logs(folder) == [receipt.log]
    assert verify(folder)["verdict"] == "intact"


def test_a_block_sent_by_many_threads_is_stored_once(folder: DataFolder) -> None:
    log_id = enrol(folder, count=0)
    with ThreadPoolExecutor(8) as pool:
        for block in blocks():
            receipts = pool.map(service.accept_blocks, [folder] * 8, [log_id] * 8, [block] * 8)
            assert sorted(r.outcome for r in receipts) == ["duplicate"] * 7 + ["stored"]
    assert segment(folder.path, log_id).read_bytes() == b"".join(blocks())


def test_a_failed_commit_loses_and_repeats_nothing(
    folder: DataFolder, monkeypatch: pytest.MonkeyPatch
) -> None:
    def fail(*_: object) -> None:
        raise DiskFull

    log_id = enrol(folder, count=1)
    with monkeypatch.context() as patch, pytest.raises(DiskFull):
        patch.setattr(repository, "move_heads", fail)
        service.accept_blocks(folder, log_id, blocks()[1])
    result = verify(folder)
    assert (result["verdict"], result["blocks"], len(result["notes"])) == ("intact", 1, 1)

    assert service.accept_blocks(folder, log_id, blocks()[1]).outcome == "duplicate"
    result = verify(folder)
    assert (result["verdict"], result["blocks"], result["notes"]) == ("intact", 2, [])


def test_bad_log_ids_are_refused(folder: DataFolder) -> None:
    log_id = enrol(folder, count=0)
    with pytest.raises(Conflict), folder.transaction() as connection:
        service.add_agent_log(connection, log_id, "twin")
    with pytest.raises(BadInput), folder.transaction() as connection:
        service.add_agent_log(connection, "../elsewhere", "web-2")
    with pytest.raises(NotFound):
        service.accept_blocks(folder, "0" * 64, blocks()[0])


def test_a_registered_import_counts_and_takes_no_more_blocks(folder: DataFolder) -> None:
    log_id, head = stage(folder.path)
    assert verify(folder)["verdict"] == "intact"
    with service.registering_import(folder, log_id, head):
        pass
    assert names(folder.path) == [log_id]
    assert [(log["assurance"], log["verdict"]) for log in verify(folder)["logs"]] == [
        ("server", "intact")
    ]
    assert service.accept_blocks(folder, log_id, blocks()[4]).outcome == "refused"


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
    cited = service.cite(folder, log_id, [13, 11, 2, 1, 2])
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
        service.cite(folder, log_id, [14])


@pytest.mark.parametrize(("offset", "texts"), [(300, ["zero"]), (len(blocks()[0]) - 8, [])])
def test_a_damaged_block_is_cited_as_unverified(
    folder: DataFolder, offset: int, texts: list[str]
) -> None:
    log_id = enrol(folder)
    flip(segment(folder.path, log_id), offset)
    cited = service.cite(folder, log_id, [0])
    assert [record["text"] for record in cited["records"]] == texts
    [seal] = cited["seals"]
    assert not seal["verified"]
    assert "Block 0" in str(seal["problem"])
