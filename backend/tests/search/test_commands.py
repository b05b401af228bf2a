"""Each way of asking gives the same in this process as through the API."""

import json
from contextlib import nullcontext

import pytest

from backend.tests.in_process import LocalCli, admin
from sealtrace.console import command
from sealtrace.console.client import Client
from sealtrace.search import modes


@pytest.fixture
def reach(mixed, monkeypatch):
    """`reach(remote)` is the command line, on the shared folder or on its routes."""
    client = Client("http://127.0.0.1", "unused")
    client._http = admin(mixed)

    def choose(remote):
        target = nullcontext(client if remote else mixed)
        monkeypatch.setattr(command, "open_target", lambda *_: target)
        return LocalCli(mixed.path)

    return choose


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        ("search --newest --offset 1 --limit 1", "echo[300]"),
        ("search curl --facet destination.ip --facet process.pid --limit 1", "Values: 3."),
        ("search --histogram --zone Asia/Kathmandu", "14:45:00.000"),
        ("search --check process.name:curl", "valid"),
        ("search source.ip:* --format csv --column source.ip --column user.id", '"10.9.8.7","0"'),
        ("fields", "destination.port"),
        ("fields process.name CU", "curl"),
        ("sweep - --query host.name:desk", "Seen: 1. Not seen: 1. Cannot tell: 0."),
    ],
)
def test_here_and_through_a_server(reach, arguments, shown):
    here, there = (
        reach(remote).run(*arguments.split(), stdin=b"10.0.0[.]1\n/dev/port3").stdout
        for remote in (False, True)
    )
    assert shown.encode() in here
    assert there == here


def test_following_shows_each_event_once(reach, every, monkeypatch):
    pauses = iter([None])

    def pause(_):
        if next(pauses, True):
            raise SystemExit(0)

    monkeypatch.setattr(modes.time, "sleep", pause)
    lines = reach(True).run("search", "--follow", "--json").stdout.splitlines()
    assert list(map(json.loads, lines)) == every[-10:]


def test_refusals(reach):
    cli = reach(False)
    assert "sealtrace serve" in cli.refusal("search", "--follow")
    assert "--limit does not go with --format" in cli.refusal("search", "--format=csv", "--limit=5")
    assert "Only CSV" in cli.refusal("search", "--format=ecs", "--column=tags")
    assert cli.json("search", "--check", "a:", code=2)["error"]["position"] == 3
