import shutil
from typing import Any

from backend.tests.evidence.logs import blocks, enrol, flip, segment
from backend.tests.support import Cli, serving
from sealtrace.folder import DataFolder


def filled(cli: Cli, name: str = "valid") -> str:
    with DataFolder(cli.data) as folder:
        return enrol(folder, name)


def kinds(result: Any) -> tuple[str, list[str]]:
    return result["verdict"], [finding["kind"] for finding in result["findings"]]


def test_an_untouched_store_is_intact_even_with_a_broken_index(cli: Cli) -> None:
    filled(cli)
    (cli.data / "index").write_text("not even a folder")
    result = cli.json("verify")
    assert (result["verdict"], result["blocks"], result["findings"]) == ("intact", 7, [])
    assert cli.text("verify").splitlines()[-1].startswith("intact: ")


def test_a_finding_says_where_when_and_what_next(cli: Cli) -> None:
    log_id, start = filled(cli), sum(map(len, blocks()[:3]))
    flip(segment(cli.data, log_id), start + 300)
    damaged = segment(cli.data, log_id).read_bytes()

    [finding] = cli.json("verify", code=1)["findings"]
    assert "backup" in finding.pop("remedy")
    assert finding == {
        "verdict": "tampered",
        "kind": "bad-signature",
        "message": "Block 3: the signature does not match the header.",
        "host": "web-1",
        "log": log_id,
        "blocks": {"first": 3, "last": 3},
        "segment": f"evidence/{log_id}/000000000000.seg",
        "offset": start,
        "after": "2023-11-14T22:13:22.000Z",
        "before": "2023-11-14T22:13:24.000Z",
        "still_provable": "The log's keys sealed blocks 0-2, 4-6 exactly as stored.",
    }
    shown = cli.text("verify", code=1)
    for part in ("TAMPERED  Block 3", "web-1", f".seg, from byte {start}", "22:13:22", "0-2, 4-6"):
        assert part in shown
    assert segment(cli.data, log_id).read_bytes() == damaged


def test_the_server_gives_the_same_answer(cli: Cli) -> None:
    shutil.rmtree(cli.data / "evidence" / filled(cli))
    alone = cli.json("verify", code=1)
    assert kinds(alone) == ("tampered", ["missing"])
    with serving(cli) as server:
        assert server.api.post("verify").json() == cli.json("verify", code=1) == alone


def test_declared_losses_are_gaps_and_their_text_is_harmless(cli: Cli) -> None:
    filled(cli, "valid-gaps")
    assert kinds(cli.json("verify", code=3)) == ("gaps", ["gap", "recovery"])
    shown = cli.text("verify", code=3)
    assert "lost 42 records" in shown
    assert "disk \\u001b[31mfull" in shown


def test_evidence_outlives_a_lost_database(cli: Cli) -> None:
    log_id = filled(cli)
    (cli.data / "sealtrace.db").unlink()
    assert kinds(cli.json("verify", code=1)) == ("suspicious", ["unknown-log"])
    assert segment(cli.data, log_id).read_bytes() == b"".join(blocks())


def test_a_torn_write_and_stray_files_are_only_noted(cli: Cli) -> None:
    with DataFolder(cli.data) as folder:
        log_id = enrol(folder, count=3)
    segment(cli.data, log_id).write_bytes(b"".join(blocks()[:4])[:-1])
    (cli.data / "evidence/.DS_Store").touch()
    (cli.data / "evidence" / log_id / "notes.txt").touch()
    result = cli.json("verify")
    assert (kinds(result), len(result["notes"])) == (("intact", []), 3)


def test_a_starting_server_adopts_whole_blocks_and_drops_a_torn_one(cli: Cli) -> None:
    with DataFolder(cli.data) as folder:
        log_id = enrol(folder, count=2)
    segment(cli.data, log_id).write_bytes(b"".join(blocks()[:5])[:-1])
    with serving(cli):
        result = cli.json("verify")
    assert (result["verdict"], result["blocks"], result["notes"]) == ("intact", 4, [])


def test_an_absurd_signed_time_is_left_out(cli: Cli) -> None:
    log_id = filled(cli, "valid-unknown-kind")
    flip(segment(cli.data, log_id), -1)
    [finding] = cli.json("verify", code=1)["findings"]
    assert (finding["kind"], finding["before"]) == ("body-hash", None)


def test_a_missing_data_folder_is_not_intact(cli: Cli) -> None:
    assert "no data folder" in cli.refusal("verify")
