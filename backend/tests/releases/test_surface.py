"""A program that was written against any release keeps working."""

from copy import deepcopy
from pathlib import Path

import pytest

from backend.tests.releases import commands, kept, routes
from sealtrace.api.app import Api

each_release = pytest.mark.parametrize("release", kept.RELEASES, ids=lambda it: it.name)


@each_release
def test_no_route_is_broken(release: Path):
    assert routes.breaks(kept.read(release / "openapi.json.xz"), Api().openapi()) == []


@each_release
def test_no_command_is_broken(release: Path):
    assert commands.breaks(kept.read(release / "commands.json.xz"), commands.current()) == []


NOTE = {
    "type": "object",
    "required": ["text"],
    "properties": {
        "text": {"type": "string", "maxLength": 9},
        "mood": {"type": "string", "enum": ["good", "bad"]},
        "replies": {"type": "array", "items": {"$ref": "#/components/schemas/Note"}},
    },
}


def document() -> dict:
    def json_of(name: str) -> dict:
        return {"content": {"application/json": {"schema": {"$ref": f"#/c/s/{name}"}}}}

    route = {
        "operationId": "add",
        "parameters": [{"in": "query", "name": "n", "schema": {"type": "integer", "default": 1}}],
        "requestBody": json_of("Draft"),
        "responses": {"201": json_of("Note")},
    }
    draft = deepcopy(NOTE)
    del draft["properties"]["replies"]
    schemas = {"Draft": draft, "Note": deepcopy(NOTE)}
    return {"paths": {"/notes": {"post": route}}, "components": {"schemas": schemas}}


def changed(value: dict, path: str, to: object) -> dict:
    *steps, last = path.split()
    holder = value
    for step in steps:
        holder = holder[int(step) if step.isdigit() else step]
    if to is None:
        del holder[last]
    else:
        holder[last] = to
    return value


ROUTE, DRAFT, ANSWER = "paths /notes post", "components schemas Draft", "components schemas Note"
NULLABLE = {"anyOf": [{"type": "string"}, {"type": "null"}]}


@pytest.mark.parametrize(
    ("path", "to", "fault"),
    [
        (ROUTE, None, "POST /notes is gone"),
        (f"{ROUTE} operationId", "put", "another operation id"),
        (f"{ROUTE} parameters", [], "query:n is gone"),
        (f"{ROUTE} parameters 0 required", True, "now needs query:n"),
        (f"{ROUTE} parameters 0 schema default", 2, "another default"),
        (f"{ROUTE} parameters 0 schema type", "string", "no longer takes integer"),
        (f"{ROUTE} parameters 0 schema minimum", 0, "tighter minimum"),
        (f"{ROUTE} responses 201", None, "no longer answers 201"),
        (f"{DRAFT} required", ["text", "mood"], "now needs mood"),
        (f"{DRAFT} properties text maxLength", 8, "tighter maxLength"),
        (f"{DRAFT} properties mood enum", ["good"], "mood takes fewer values"),
        (f"{ANSWER} required", [], "may now lack text"),
        (f"{ANSWER} properties mood", None, "mood is gone"),
        (f"{ANSWER} properties text", NULLABLE, "text may now be null"),
        (f"{ANSWER} properties replies items", {"type": "string"}, "replies[] may now be string"),
        (f"{ROUTE} parameters 0 schema type", "number", None),
        (f"{DRAFT} properties text", NULLABLE, None),
        (f"{DRAFT} properties text maxLength", 10, None),
        (f"{DRAFT} properties title", {"type": "string"}, None),
        (f"{ANSWER} properties mood enum", ["good", "bad", "mixed"], None),
        (f"{ANSWER} required", ["text", "mood"], None),
    ],
)
def test_a_change_to_a_route_is_judged(path, to, fault):
    found = routes.breaks(document(), changed(document(), path, to))
    assert [fault in it for it in found] == ([True] if fault else []), found


@pytest.fixture(scope="module")
def surface() -> commands.Surface:
    return commands.current()


@pytest.mark.parametrize(
    ("command", "path", "to", "fault"),
    [
        ("sealtrace search", "--count", None, "--count is gone"),
        ("sealtrace search", "--count values", "one", "--count takes another number of values"),
        ("sealtrace search", "--limit required", True, "now needs --limit"),
        ("sealtrace import", "#1 values", "one", "#1 takes another number of values"),
        ("sealtrace diffusion", "--view choices", ["ever"], "--view takes fewer values"),
        ("sealtrace-agent run", "--source choices", ["file"], "--source takes fewer values"),
        ("sealtrace-agent templates load", "#1 required", True, "now needs #1"),
        ("sealtrace-verify", "--trust values", "none", "--trust takes another number of values"),
        ("agent.toml", "spool_mib", None, "spool_mib is gone"),
    ],
)
def test_a_change_to_a_command_is_judged(surface, command, path, to, fault):
    later = surface | {command: changed(deepcopy(surface[command]), path, to)}
    assert commands.breaks(surface, later) == [f"{command} {fault}"]
    assert commands.breaks(surface | {"sealtrace old": {}}, surface) == ["sealtrace old is gone"]
