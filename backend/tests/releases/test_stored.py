"""What users stored with any release opens, whole, in this version."""

import json
import subprocess
from pathlib import Path
from typing import Any

import pytest

from backend.tests.fleet.agents import Agent, append, lines
from backend.tests.in_process import LocalCli
from backend.tests.releases import kept
from backend.tests.support import SEALTRACE, Cli, serving


@pytest.fixture(params=kept.RELEASES, ids=lambda release: release.name)
def facts(request, tmp_path: Path) -> Any:
    kept.unpack(request.param, tmp_path)
    return json.loads((tmp_path / "facts.json").read_text())


def shaped_like(then: Any, now: Any) -> Any:
    """`now`, without the members that have been added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {name: shaped_like(then[name], now[name]) for name in then if name in now}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [shaped_like(*pair) for pair in zip(then, now, strict=True)]
    return now


def assert_whole(cli: Cli, facts: Any) -> None:
    assert all(facts["answers"].values())
    assert shaped_like(facts["answers"], kept.ask(cli)) == facts["answers"]
    original = (cli.data.parent / "imported.log").read_bytes()
    assert cli.run("export", "--original", facts["file"]).stdout == original


def test_there_is_a_release():
    assert kept.RELEASES


def test_a_data_folder_opens_and_its_index_matches_the_evidence(facts, local_cli: Cli):
    assert_whole(local_cli, facts)
    assert local_cli.json("scrub")["verdict"] == "intact"


def test_a_backup_is_restored(facts, tmp_path: Path):
    restored = LocalCli(tmp_path / "restored")
    restored.run("restore", tmp_path / "backup")
    assert_whole(restored, facts)


def test_an_agent_goes_on_with_its_log_and_a_password_still_works(facts, cli: Cli, tmp_path: Path):
    agent = Agent(tmp_path / "host")
    agent.log = tmp_path / "next.log"
    append(agent.log, lines(51, 61))
    with serving(cli) as server:
        agent.once("--server", server.url)
        assert cli.json("search", "host.name:db01", "--count")["count"] == 60
        account = {"name": "analyst", "password": kept.PASSWORD}
        assert server.api.post("auth/sign-in", json=account).is_success
    assert agent.stored(cli) == lines(1, 61)


def test_an_exhibit_verifies(facts, tmp_path: Path):
    verifier = SEALTRACE.with_name("sealtrace-verify")
    command = [verifier, "exhibit.zip", "--trust", "trust.json", "--json"]
    answer = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True).stdout)
    assert (answer["verdict"], answer["records"]) == ("verified", facts["records"])


def test_a_template_file_keeps_its_ids(facts, local_cli: Cli, tmp_path: Path):
    now = local_cli.json("templates", "show", tmp_path / "templates.toml")["templates"]
    assert shaped_like(facts["templates"], now) == facts["templates"]
