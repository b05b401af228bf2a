"""Real logs with known answers, through the command line."""

import json

import pytest

from backend.tests.in_process import LocalCli
from backend.tests.support import ROOT
from sealtrace.text import display, lossless

TRUTHS = sorted(ROOT.glob("samples/*.truth.json"))


@pytest.fixture
def cli(tmp_path):
    return LocalCli(tmp_path / "data")


def ask(cli, query):
    if query["kind"] == "diffusion":
        return cli.json("diffusion", query["file"], "--view", query["view"])
    return cli.json("trace", "--file", query["file"], "--direction", query["direction"])


def named(graph):
    nodes = graph["nodes"]
    return {
        "files": {path for node in nodes for path in node.get("paths", [])},
        "executables": {node.get("executable") for node in nodes},
        "sockets": {node.get("remote") for node in nodes},
    }


def assert_true_answer(query, graph):
    for kind, found in named(graph).items():
        assert not set(query["must"].get(kind, [])) - found, query["file"]
        assert not set(query["must_not"].get(kind, [])) & found, query["file"]
    ids = {node["id"] for node in graph["nodes"]}
    assert {edge[end] for edge in graph["edges"] for end in ("source", "target")} <= ids
    assert not graph["truncated"]


@pytest.mark.parametrize("truth_file", TRUTHS, ids=lambda file: file.name.partition(".")[0])
def test_known_answers_before_and_after_a_reindex(cli, sample, truth_file):
    truth = json.loads(truth_file.read_text())
    report = cli.json("import", sample(truth_file.name.partition(".")[0]))
    assert (report["events"], report["unparsed"], report["duplicates"]) == (truth["events"], 0, 0)

    graphs = [ask(cli, query) for query in truth["queries"]]
    for query, graph in zip(truth["queries"], graphs, strict=True):
        assert_true_answer(query, graph)

    events = cli.run("search", "--limit", 3000, "--json").stdout
    assert cli.json("reindex")["events"] == truth["events"]
    assert [ask(cli, query) for query in truth["queries"]] == graphs
    assert cli.run("search", "--limit", 3000, "--json").stdout == events


def test_the_diffusion_papers_example_has_its_five_processes_and_six_files(cli, sample):
    cli.run("import", sample("diffusion-cp"))
    kinds = [node["kind"] for node in cli.json("diffusion", "/secret.txt")["nodes"]]
    assert sorted(kinds) == ["file"] * 6 + ["process"] * 5


def test_the_intrusion_is_led_to_told_and_backed_by_events(cli, server, sample):
    cli.run("import", sample("intrusion"))
    leads = server.api.get("overview").json()["leads"]
    assert [(lead["label"], lead["direction"]) for lead in leads] == [
        ("/tmp/.cache/data.tar.gz", "backward"),
        ("/tmp/.cache/update.sh", "forward"),
    ]

    graph = cli.json("trace", "--node", leads[0]["node"])
    noise = {node["label"]: node["noise"] for node in graph["nodes"]}
    assert (noise["/etc/ld.so.cache"], noise["/etc/passwd"]) == ("library", None)
    for edge in graph["edges"][::7]:
        question = {name: edge[name] for name in ("source", "target", "action")}
        shown = server.api.get("edge-events", params=question).json()
        assert shown["events"]
        assert shown["total"] >= edge["count"]

    tree = cli.text("trace", "--file", "/tmp/.cache/data.tar.gz")
    assert "received from 203.0.113.7:21025" in tree
    assert "libc.so" not in tree
    assert "libc.so" in cli.text("trace", "--file", "/tmp/.cache/data.tar.gz", "--noise")


def test_every_odd_name_is_shown_safely_and_can_be_pasted_back(cli, server, sample):
    cli.run("import", sample("odd-names"))
    truth = json.loads((ROOT / "samples/odd-names.truth.json").read_text())
    names = [lossless(bytes.fromhex(name["hex"])) for name in truth["names"]]
    tree = cli.text("diffusion", "/srv/odd/source.txt")
    assert all(character.isprintable() for character in tree.replace("\n", ""))
    assert len({display(name) for name in names}) == len(names)
    for name in names:
        assert display(name) in tree
        question = {"file": lossless(display(name).encode()), "direction": "forward"}
        nodes = server.api.get("trace", params=question).json()["nodes"]
        assert any(node["start"] and name in node["paths"] for node in nodes)


def test_a_question_about_nothing_names_the_cause(cli, server, sample):
    cli.run("import", sample("diffusion-cp"))
    assert "the nearest are /secret.txt" in cli.refusal("diffusion", "/secert.txt")
    assert "the nearest are /secret.txt" in cli.refusal("diffusion", "secret.txt")
    assert "pid 7777" in cli.refusal("trace", "--pid", 7777)
    assert "never saw the address" in cli.refusal("trace", "--socket", "192.0.2.1:80")
    assert "not an event's id" in cli.refusal("trace", "--event", "12")
    assert "no event" in cli.refusal("trace", "--event", "0123456789abcdef-1")
    assert "the hosts are: unknown" in cli.refusal("trace", "--pid", 1, "--host", "elsewhere")
    assert server.api.get("trace", params={"direction": "forward"}).status_code == 400
