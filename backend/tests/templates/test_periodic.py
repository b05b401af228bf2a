"""Learning from the `periodic` sample, and trying the result on `periodic-attack`."""

import gzip
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from backend.tests.in_process import LocalCli, admin
from backend.tests.support import ROOT, Cli
from sealtrace.folder import DataFolder

Sample = Callable[[str], Path]
ATTACK = ROOT / "samples/periodic-attack.log.xz"
TRUTH = json.loads((ROOT / "samples/periodic.truth.json").read_text())


class Learned(NamedTuple):
    file: Path
    report: dict[str, Any]


@pytest.fixture(scope="module")
def learned(tmp_path_factory: pytest.TempPathFactory) -> Learned:
    place = tmp_path_factory.mktemp("learned")
    file, log = place / "ctrl.toml", ROOT / "samples/periodic.log.xz"
    report = LocalCli(place / "data").json("templates", "learn", log, "--out", file)
    assert list(place.iterdir()) == [file]
    return Learned(file, report)


@pytest.fixture
def lines(sample: Sample) -> list[bytes]:
    """The program's start, and its first iterations."""
    return sample("periodic").read_bytes().splitlines(keepends=True)[:1600]


def test_the_four_paths_are_learned_with_their_probabilities(learned: Learned) -> None:
    paths = sorted(TRUTH["path_counts"], key=TRUTH["path_counts"].get, reverse=True)
    for path, template in zip(paths, learned.report["templates"], strict=True):
        calls = TRUTH["path_syscalls"][path]
        assert [step["call"] for step in template["sequence"]] == calls
        assert template["steps"] == len(calls)
        share = TRUTH["path_counts"][path] / TRUTH["iterations"]
        assert template["probability"] == pytest.approx(share, abs=0.001)


@pytest.mark.parametrize(("flags", "saving"), [([], 0.90), (["--merge"], 0.97)])
def test_the_attack_stays_observed_in_a_far_smaller_log(
    local_cli: Cli,
    learned: Learned,
    sample: Sample,
    tmp_path: Path,
    flags: list[str],
    saving: float,
) -> None:
    reduced = tmp_path / "reduced.log"
    options = ["--templates", learned.file, "--reduced", reduced, *flags]
    trial = local_cli.json("templates", "try", ATTACK, *options)
    assert trial["events"] == 30_126
    assert trial["bytes_before"] == sample("periodic-attack").stat().st_size
    assert trial["bytes_after"] == reduced.stat().st_size <= (1 - saving) * trial["bytes_before"]

    assert local_cli.json("import", reduced)["events"] == 30_126
    assert local_cli.json("search", "--count") == {"count": 30_126}
    observed = local_cli.json("search", "not sealtrace.reconstructed:true", "--count")
    assert observed["count"] == trial["records"] - trial["matches"]
    attack = local_cli.json_lines(
        "search", "file.path:*duty_cycle or sealtrace.descriptor:*duty_cycle"
    )
    assert [event["auditd"]["data"]["syscall"] for event in attack] == ["openat", "write", "close"]
    assert not any(event["sealtrace"].get("reconstructed") for event in attack)


def test_rotated_files_teach_what_the_whole_log_does(
    local_cli: Cli, lines: list[bytes], tmp_path: Path
) -> None:
    rotated = tmp_path / "audit"
    rotated.mkdir()
    (rotated / "audit.log.1.gz").write_bytes(gzip.compress(b"".join(lines[:1001])))
    (rotated / "audit.log").write_bytes(b"".join(lines[900:]))
    local_cli.run("templates", "learn", rotated, "--out", tmp_path / "a")
    (tmp_path / "whole").write_bytes(b"".join(lines))
    assert "Predicted" in local_cli.text(
        "templates", "learn", tmp_path / "whole", "--out", tmp_path / "b"
    )
    assert (tmp_path / "a").read_text() == (tmp_path / "b").read_text()
    assert "/var/lib/ctrl/out13" in local_cli.text("templates", "show", tmp_path / "a")
    whole, parts = (
        local_cli.json("templates", "try", log, "--templates", tmp_path / "a")
        for log in (tmp_path / "whole", rotated)
    )
    assert whole["matches"] and {**whole, "warnings": []} == {**parts, "warnings": []}


def test_a_period_of_a_hosts_history_keeps_its_names(
    local_cli: Cli, lines: list[bytes], tmp_path: Path
) -> None:
    (tmp_path / "log").write_bytes(b"".join(lines))
    local_cli.run("import", tmp_path / "log", "--host", "plant")
    start = lines[900].partition(b"(")[2].partition(b":")[0].decode()
    whole = local_cli.json("templates", "learn", "--host", "plant", "--out", tmp_path / "out")
    with DataFolder(local_cli.data) as folder:
        client, period = admin(folder), {"host": "plant", "from": start}
        late = client.post("templates/learn", json=period).json()
        assert late["templates"][0]["sequence"] == whole["templates"][0]["sequence"]
        assert late["templates"][0]["instances"] < whole["templates"][0]["instances"]
        trial = client.post("templates/try", json={**period, "text": late["text"]}).json()
        assert trial["events"] == late["predicted"]["events"] > trial["records"]
        assert client.post("templates/learn", json={"host": "plan"}).status_code == 404
        refused = client.post("templates/check", json={"text": "version = 1\nx"})
        assert (refused.status_code, "line 2" in refused.json()["detail"]) == (400, True)
        assert {"templates.learn", "templates.try"} <= set(client.get("ledger").json()["kinds"])


def test_a_log_without_waits_names_the_rules_and_writes_nothing(
    local_cli: Cli, tmp_path: Path
) -> None:
    log = ROOT / "samples/diffusion-cp.log.xz"
    done = local_cli.run("templates", "learn", log, "--out", tmp_path / "out", code=2)
    assert b"waits.rules" in done.stderr
    assert not list(tmp_path.iterdir())


def test_an_input_is_never_overwritten(local_cli: Cli, learned: Learned, tmp_path: Path) -> None:
    log, link = tmp_path / "audit.log", tmp_path / "link"
    log.write_text("evidence")
    link.symlink_to(log)
    for command in (
        ["learn", log, "--out", link],
        ["learn", tmp_path, "--out", log],
        ["try", log, "--templates", learned.file, "--reduced", log],
        ["try", log, "--templates", learned.file, "--reduced", learned.file],
    ):
        assert b"is also an input" in local_cli.run("templates", *command, code=2).stderr
