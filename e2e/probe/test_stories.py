"""Stories with known answers, under the packaged agent's probe in a two-CPU guest."""

import json
from collections.abc import Iterator
from pathlib import Path

import pytest

from backend.tests.support import ROOT
from backend.tests.traces.test_scenarios import ask, assert_true_answer, named
from e2e.fleet.deployment import Deployment, deployment
from e2e.probe.probing import install_agent, start_probe
from e2e.probe.stories import play, prepare

TOOLS = ["busybox-static", "podman", "python3.11-minimal", "socat", "xz-utils"]


@pytest.fixture(scope="module")
def plain(site: Deployment) -> Deployment:
    install_agent(site)
    prepare(site, "diffusion-cp")
    prepare(site, "threads", "relay")
    start_probe(site)
    return site


@pytest.fixture
def equipped(tmp_path: Path, package: Path) -> Iterator[Deployment]:
    """A guest of its own, since the stories use the same names."""
    with deployment(tmp_path, package, cpus=2, packages=TOOLS) as running:
        install_agent(running)
        yield running


def assert_known_answers(site: Deployment, story: str) -> None:
    for query in json.loads((ROOT / f"samples/{story}.truth.json").read_text())["queries"]:
        assert_true_answer(query, ask(site.cli, query))
    assert_nothing_is_lost(site)


def assert_nothing_is_lost(site: Deployment) -> None:
    assert site.alerts() == []
    assert site.post("verify")["verdict"] == "intact"


@pytest.mark.smoke
def test_the_diffusion_papers_example(plain: Deployment) -> None:
    play(plain, "diffusion-cp")
    assert_known_answers(plain, "diffusion-cp")
    kinds = [node["kind"] for node in plain.get("diffusion", path="/secret.txt")["nodes"]]
    assert sorted(kinds) == ["file"] * 6 + ["process"] * 5


@pytest.mark.smoke
def test_threads_share_memory_and_descriptors(plain: Deployment) -> None:
    play(plain, "threads")
    graph = plain.get("diffusion", path="/srv/threads/secret")
    holders = {"secret", "plain", "hidden", "copy"}
    assert named(graph)["files"] == {f"/srv/threads/{name}" for name in holders}
    processes = [node for node in graph["nodes"] if node["kind"] == "process"]
    assert sorted(node["executable"] for node in processes) == [
        "/opt/threads/relay",
        "/usr/bin/cat",
    ]
    assert len({node["pid"] for node in processes}) == 1
    assert not any(edge["inferred"] or edge["reconstructed"] for edge in graph["edges"])

    def threads_of(query: str) -> list[int]:
        events = plain.get("events", query=f"process.name:relay and {query}")["events"]
        return [event["process"]["thread"]["id"] for event in events]

    [writer, *again] = threads_of("auditd.data.syscall:write")
    [reader] = threads_of("auditd.data.syscall:read and file.path:/srv/threads/secret")
    swapper, replacer = threads_of("auditd.data.syscall:dup2")
    assert again == [writer, writer]
    assert threads_of("auditd.data.syscall:write and file.path:/srv/threads/hidden") == [writer]
    assert len({processes[0]["pid"], writer, reader, swapper, replacer}) == 5


def test_a_secret_spreads_by_every_means(equipped: Deployment) -> None:
    prepare(equipped, "diffusion-mixed")
    start_probe(equipped)
    play(equipped, "diffusion-mixed")
    assert_known_answers(equipped, "diffusion-mixed")


def test_an_intrusion_amid_ordinary_work(equipped: Deployment) -> None:
    prepare(equipped, "intrusion", "web_server")
    start_probe(equipped)
    play(equipped, "intrusion")
    assert_known_answers(equipped, "intrusion")


def test_a_secret_passes_through_a_container(equipped: Deployment) -> None:
    prepare(equipped, "container")
    start_probe(equipped)
    play(equipped, "container")
    container = equipped.guest.get("/run/container-id").decode().strip()

    graph = equipped.get("diffusion", path="/srv/in/payroll")
    files = named(graph)["files"]
    assert {"/in/payroll", "/data/report", "/out/summary", "/data/leaked-copy"} <= files
    assert "/data/clean-copy" not in files
    processes = [node for node in graph["nodes"] if node["kind"] == "process"]
    inside = [node for node in processes if node["executable"] == "/bin/busybox"]
    assert len(inside) == 3
    assert all(container[:12] in node["container"] for node in inside)
    assert [node.get("container") for node in processes if node not in inside] == [None]

    query = f"container.id:{container} and auditd.data.syscall:execve and process.args:/bin/sh"
    [shell] = equipped.get("events", query=query)["events"]
    assert shell["container"]["runtime"] == "podman"
    assert shell["sealtrace"]["container_host_name"] == "billing"
    assert shell["process"]["vpid"] == 1 != shell["process"]["pid"]
    assert_nothing_is_lost(equipped)
