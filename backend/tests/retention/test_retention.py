import time
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pytest
from fastapi.testclient import TestClient

from backend.tests.evidence.logs import Host, flip, segment, verdict_and_alerts
from backend.tests.support import Cli
from sealtrace import _engine
from sealtrace.api.app import create_app
from sealtrace.auth.service import cli_token
from sealtrace.clock import iso_second
from sealtrace.errors import BadInput, Conflict, NotFound
from sealtrace.evidence import freezer, repository
from sealtrace.evidence.pruned_spans import pruned_spans
from sealtrace.evidence.repository import logs, move_heads
from sealtrace.folder import DataFolder
from sealtrace.imports.originals import open_original
from sealtrace.imports.reports import list_imports
from sealtrace.ledger.service import entries_of
from sealtrace.retention import holds
from sealtrace.retention.service import prune, prune_when_due
from sealtrace.search.citing import cite
from sealtrace.settings.service import change

START = int(time.time()) + 3600


def day(number: float) -> int:
    return START + int(number * 86400)


@pytest.fixture
def host(folder: DataFolder, monkeypatch: pytest.MonkeyPatch) -> Host:
    """Retention is 10 days. Segments of 12 blocks came on days 0, 1, 2 and 3. The host's clock
    was right on days 0 and 2, said 1970 on day 3, and was 100 days ahead on day 1.
    """
    change(folder, {"retention_days": 10})
    host = Host(folder)
    for number, sealed in enumerate([day(0), day(101), day(2), 0]):
        with monkeypatch.context() as patch:
            patch.setattr(
                repository,
                "move_heads",
                lambda connection, moves, _, at=number: move_heads(connection, moves, day(at)),
            )
            host.close_segment()
            host.send(12, time=sealed * 1_000_000)
    return host


def files(host: Host) -> list[str]:
    return [f"{int(path.stem)}{path.suffix}" for path in sorted(host.path.iterdir())]


def test_blocks_go_by_the_time_of_receipt(folder: DataFolder, host: Host) -> None:
    untouched = files(host)
    assert prune(folder, now=day(9.9))["logs"] == []
    planned = prune(folder, dry_run=True, now=day(12.5))
    assert files(host) == untouched

    assert prune(folder, now=day(12.5)) == {**planned, "dry_run": False}
    assert (planned["blocks"], planned["bytes"]) == (36, len(b"".join(host.sealed[:36])))
    assert files(host) == ["0.hole", "12.hole", "24.hole", "36.seg"]
    assert verdict_and_alerts(folder) == ("intact", [])
    # Block 31 hands over, and block 35 is the boundary. Nothing else of the twelve is left.
    seals = host.sealed[31][: 425 + 32 * 5] + host.sealed[35][: 425 + 32 * 6]
    assert (host.path / "000000000024.hole").read_bytes()[154:] == seals

    assert cite(folder, host.log, [40])["seals"][0]["verified"]
    with pytest.raises(NotFound, match=r"Blocks 12 to 23 .* were pruned; `sealtrace ledger list"):
        cite(folder, host.log, [13])
    with folder.reading() as connection:
        assert pruned_spans(connection, day(1), day(9)) == [(host.log, day(0), day(2))]
        assert pruned_spans(connection, day(2.5), day(9)) == []


def test_a_host_goes_on_after_all_of_its_log_was_pruned(folder: DataFolder, host: Host) -> None:
    assert prune(folder, now=day(20))["blocks"] == 48
    host.send(2)
    assert files(host)[-2:] == ["36.hole", "48.seg"]
    assert verdict_and_alerts(folder) == ("intact", [])


def test_the_job_prunes_daily_and_only_with_a_retention(folder: DataFolder, host: Host) -> None:
    change(folder, {"retention_days": None})
    prune_when_due(folder, day(99))
    with pytest.raises(Conflict, match="no retention is set"):
        prune(folder)
    change(folder, {"retention_days": 10})
    for now, holes in [(10.9, 1), (11.5, 1), (11.95, 2)]:
        prune_when_due(folder, day(now))
        assert len(list(host.path.glob("*.hole"))) == holes


@pytest.mark.parametrize(
    ("start", "end", "kept"),
    [
        (None, None, [0, 12, 24, 36]),
        (0.5, 2.5, [12, 24]),
        (2.5, None, [12, 36]),  # Block 12 by the host's clock, and 36 by the server's.
    ],
)
def test_a_hold_spares_what_it_covers_until_it_is_released(
    folder: DataFolder, host: Host, start: float | None, end: float | None, kept: list[int]
) -> None:
    other = Host(folder, "web-2")
    other.send()
    starts_at, ends_at = (None if at is None else iso_second(day(at)) for at in (start, end))
    hold = holds.add_hold(
        folder, {"host": "WEB-1", "reason": "case 7", "starts_at": starts_at, "ends_at": ends_at}
    )
    result = prune(folder, now=day(20))
    assert [int(path.stem) for path in sorted(host.path.glob("*.seg"))] == kept
    assert {spared["reason"] for spared in result["logs"][0]["spared"]} == {
        "Kept for legal hold 1."
    }
    assert files(other) == ["0.hole"]
    assert verdict_and_alerts(folder) == ("intact", [])

    holds.release_hold(folder, hold["id"], "case closed")
    assert prune(folder, now=day(20))["blocks"] == 12 * len(kept)
    assert verdict_and_alerts(folder) == ("intact", [])


@pytest.mark.parametrize(
    ("hold", "error", "message"),
    [
        ({}, BadInput, "a host or a log"),
        ({"host": "web-1", "log": "0"}, BadInput, "a host or a log"),
        ({"host": "wbe-1"}, NotFound, "No log is from"),
        ({"log": "xyz"}, NotFound, "There is no log"),
        ({"host": "web-1", "reason": " "}, BadInput, "reason is empty"),
        ({"host": "web-1", "ends_at": "soon"}, BadInput, "not a time"),
        ({"host": "web-1", "ends_at": "0001-01-01T00:00+05:00"}, BadInput, "check its year"),
        ({"host": "web-1", "starts_at": "2030-01-02", "ends_at": "2030-01-01"}, BadInput, "swap"),
    ],
)
def test_a_hold_that_would_spare_nothing_is_refused(
    shared_folder: DataFolder, hold: Any, error: type[Exception], message: str
) -> None:
    with pytest.raises(error, match=message):
        holds.add_hold(shared_folder, {"reason": "case 7", **hold})
    assert holds.list_holds(shared_folder, released=True)["holds"] == []


@pytest.fixture(scope="module")
def shared_folder(tmp_path_factory: pytest.TempPathFactory) -> Iterator[DataFolder]:
    with DataFolder(tmp_path_factory.mktemp("data")) as folder:
        Host(folder)
        yield folder


@pytest.mark.parametrize("hole_is_written", [False, True])
def test_a_crash_while_pruning_raises_nothing_and_the_next_run_finishes(
    folder: DataFolder, host: Host, monkeypatch: pytest.MonkeyPatch, hole_is_written: bool
) -> None:
    first, pruning = segment(folder.path, host.log), _engine.Pruning

    def crashing(*args: Any) -> object:
        plan, stored = pruning(*args), first.read_bytes()

        def carry_out() -> None:
            with folder.reading() as connection:
                assert len(list(entries_of(connection, "log.prune"))) == 1
            if hole_is_written:
                plan.carry_out()
                first.write_bytes(stored)
            raise SystemExit

        return SimpleNamespace(describe=plan.describe, carry_out=carry_out)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(_engine, "Pruning", crashing)
        prune(folder, now=day(10.5))
    assert verdict_and_alerts(folder) == ("intact", [])
    prune(folder, now=day(10.5))
    assert files(host) == ["0.hole", "12.seg", "24.seg", "36.seg"]
    assert verdict_and_alerts(folder) == ("intact", [])


def test_damaged_blocks_are_spared_and_still_reported(folder: DataFolder, host: Host) -> None:
    flip(segment(folder.path, host.log), -1)
    [log] = prune(folder, now=day(11.5))["logs"]
    assert log["pruned"] == [{"first": 12, "last": 23}]
    assert "Block 11 " in log["spared"][0]["reason"]
    assert verdict_and_alerts(folder) == ("tampered", ["body-hash"])


def test_nothing_is_pruned_while_frozen(
    folder: DataFolder, host: Host, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(freezer, "THAW_WAIT_SECONDS", 0)
    with freezer.frozen(folder):
        prune_when_due(folder, day(20))
        with pytest.raises(Conflict, match="while a backup or a verification runs"):
            prune(folder, now=day(20))
    assert not list(host.path.glob("*.hole"))
    prune_when_due(folder, day(20))
    assert not list(host.path.glob("*.seg"))


def test_a_released_hold_stays_on_record(folder: DataFolder) -> None:
    host = Host(folder)
    api = TestClient(
        create_app(folder),
        base_url="http://127.0.0.1/api/v1/",
        headers={"Authorization": f"Bearer {cli_token(folder)}"},
    )
    added = api.post("holds", json={"log": host.log[:8], "reason": "case 7"}).json()
    assert (added["log"], api.get("holds").json()["holds"]) == (host.log, [added])
    answers = [api.post(f"holds/{n}/release", json={"reason": "closed"}) for n in (1, 1, 2)]
    assert [answer.status_code for answer in answers] == [200, 409, 404]
    assert api.get("holds").json() == {"holds": [], "cases": []}
    [kept] = api.get("holds?released=true").json()["holds"]
    assert (kept["reason"], kept["released"]["reason"]) == ("case 7", "closed")


def test_a_host_that_only_an_imports_lines_name_can_be_held(
    local_cli: Cli, sample: Callable[[str], Path]
) -> None:
    local_cli.run("import", sample("intrusion-sparse"))
    assert "in force" in local_cli.text("holds", "add", "--host", "web01", "--reason", "x")
    assert "No log is from" in local_cli.refusal("holds", "add", "--host", "web02", "--reason", "x")


def test_an_import_is_pruned_whole_and_leaves_the_index(
    cli: Cli, sample: Callable[[str], Path]
) -> None:
    report = cli.json("import", sample("odd-names"), "--host", "lab")
    with DataFolder(cli.data) as folder:
        change(folder, {"retention_days": 1})
        with folder.transaction() as connection:
            connection.execute(logs.update().values(created_at=day(-2)))
    assert "in force" in cli.text(
        "holds", "add", "--host", "lab", "--to", "1999-01-01", "--reason", "x"
    )
    with DataFolder(cli.data) as folder:
        assert prune(folder)["blocks"] == 0
        holds.release_hold(folder, 1, "over")
    assert "lab (" + report["id"][:16] + "): deleted block" in cli.text("prune")
    with DataFolder(cli.data) as folder:
        assert verdict_and_alerts(folder) == ("intact", [])
        assert list_imports(folder) == {"imports": []}
        with pytest.raises(NotFound, match="were pruned"):
            open_original(folder, report["files"][0]["id"])
    assert cli.json("search", "--count") == {"count": 0}
