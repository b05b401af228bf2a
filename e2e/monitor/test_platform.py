"""A monitor's events, from the guest's kernel to the server's page of monitors."""

import json
import shlex
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx
import pytest

from backend.tests.exhibits.checked import exhibit
from backend.tests.fleet.agents import wait_until
from e2e.fleet.deployment import Deployment
from e2e.guest import HOST
from e2e.monitor.watching import HELPERS, SOCKET, Broker, User
from e2e.monitor.witnessing import broker_status, hang_a_thread, hanging_file

POLL_SECONDS = 0.3


def start_agent(site: Deployment, options: str = "") -> None:
    site.guest.run(f"""{HELPERS}
        setsid sealtrace-agent run --monitors {options} </dev/null &>/run/agent.log &
        echo $! >/run/agent.pid
        settled() {{ test -S {SOCKET} || ended $!; }}
        until_true settled
        test -S {SOCKET} || {{ cat /run/agent.log; false; }}
    """)


def stop_agent(site: Deployment) -> None:
    site.guest.run(f"""{HELPERS}
        pid=$(cat /run/agent.pid)
        if kill $pid; then until_true ended $pid; fi
    """)


def kill_broker(site: Deployment) -> None:
    pid = broker_status(site.guest)["pid"]
    site.guest.run(f"{HELPERS}kill -KILL {pid}; until_true ended {pid}")


@pytest.fixture(scope="module")
def enrolled(site: Deployment) -> Deployment:
    url, token = httpx.URL(site.server.url).copy_with(host=HOST), site.new_token()["token"]
    site.guest.run(f"sealtrace-agent enrol --server {url} --token {shlex.quote(token)}")
    return site


@pytest.fixture
def broker(enrolled: Deployment, request: pytest.FixtureRequest) -> Iterator[Broker]:
    """The agent's own, beside the source that the parameter names."""
    (alone := Broker(enrolled.guest)).stop()
    enrolled.guest.run("touch /run/quiet.log")
    start_agent(enrolled, getattr(request, "param", "--source file --follow /run/quiet.log"))
    yield alone
    stop_agent(enrolled)


def listed(site: Deployment, name: str, state: str = "ended") -> Any:
    """The newest monitor of that name, once it is in that state."""

    def find() -> list[Any]:
        time.sleep(POLL_SECONDS)
        monitors = site.get("monitors", state="all", text=name)["monitors"]
        return [it for it in monitors[:1] if it["state"] == state]

    wait_until(find)
    return find()[0]


def assert_intact(site: Deployment) -> None:
    assert (site.alerts(), site.post("verify")["findings"]) == ([], [])


@pytest.mark.smoke
def test_a_users_hit_is_sealed_alerts_and_can_be_proved(
    site: Deployment, alice: User, tmp_path: Path
) -> None:
    alice.write("key", "secret")
    seen = alice.watch("--name theft --alert --file key --on read", "ln -s key link; cat link")
    monitor = listed(site, "theft")
    assert (monitor["owner"], monitor["owner_name"]) == (1000, "alice")
    assert monitor["watches"][0].startswith(f"reading {alice.home}/key")
    assert monitor["hits"] == monitor["sealed_hits"] == len(seen) > 0

    [alert] = site.get("monitors/alerts")["alerts"]
    events = site.get("events", query=alert["query"])["events"]
    assert alert["count"] == len(events) == len(seen)
    assert {(it["process"]["name"], it["process"]["pid"], it["file"]["path"]) for it in events} == {
        ("cat", seen[0]["pid"], f"{alice.home}/key")
    }
    made = exhibit(site.server.api, tmp_path, query=alert["query"])
    assert (len(made.of_kind("MONITOR_EVENT")), len(made.of_kind("MONITOR"))) == (len(seen), 1)
    assert_intact(site)


def test_a_monitor_that_is_not_sealed_is_counted_and_ends_with_the_agent(
    site: Deployment, alice: User
) -> None:
    alice.write("diary", "private")
    job = alice.start_monitor("--name private --file diary --on open")
    alice.run("cat diary; cat diary")
    wait_until(lambda: listed(site, "private", "running")["hits"] == 2)
    stop_agent(site)
    job.stop()
    assert listed(site, "private")["sealed_hits"] == 0
    assert site.count(f'file.path:"{alice.home}/diary"') == 0
    assert_intact(site)


def test_a_users_flood_is_counted_and_lowers_no_verdict(site: Deployment, alice: User) -> None:
    alice.write("busy", "")
    script = "for _ in {1..8000}; do : <busy; done"
    seen = alice.watch("--name flood --seal --file busy --on open", script)
    monitor = listed(site, "flood")
    assert monitor["sealed_hits"] + monitor["unsealed"] == monitor["hits"] == len(seen) == 8000
    assert monitor["unsealed"] > 0
    assert site.count(f"{monitor['query']} and sealtrace.monitor.rule:0") == monitor["sealed_hits"]
    assert_intact(site)


@pytest.mark.parametrize("broker", ["--source probe", "--source multicast"], indirect=True)
def test_it_works_beside_other_sources(site: Deployment, alice: User) -> None:
    name = Path(alice.home).name
    alice.watch(f"--name {name} --seal --process exec --fields time,pid,path,data", "/bin/echo a b")
    query = f"{listed(site, name)['query']} and process.args:b"
    [event] = site.get("events", query=query)["events"]
    assert event["process"]["args"] == ["/bin/echo", "a", "b"]
    assert_intact(site)


def test_a_hanging_client_stalls_neither_sealing_nor_the_next_broker(
    site: Deployment, alice: User, bob: User, root: User
) -> None:
    bob.write("file", "")
    with hanging_file(root) as server:
        hang_a_thread(alice, server)
        before = bob.start_monitor("--name before-hang --seal --file file --on open")
        bob.run("cat file")
        wait_until(lambda: listed(site, "before-hang", "running")["sealed_hits"] == 1)
        kill_broker(site)
        bob.run(f"until_true ended {before.pid}")
        assert "the broker has stopped" in before.errors()
        wait_until(lambda: not bob.monitor("--file file -- true", check=False).code)
        bob.watch("--name after-hang --seal --file file --on open", "cat file")
        assert listed(site, "after-hang")["sealed_hits"] == 1
    assert_intact(site)


def test_a_broker_that_is_killed_makes_a_gap_only_for_roots_monitor(
    site: Deployment, alice: User, root: User
) -> None:
    for user in (alice, root):
        user.write("file", "")
        user.start_monitor(f"--name cut-{user.name} --seal --file file")
        listed(site, f"cut-{user.name}", "running")
        kill_broker(site)
        assert listed(site, f"cut-{user.name}")["reason"] == "the broker ended unexpectedly"
        if user is alice:
            assert_intact(site)
            wait_until(lambda: not alice.monitor("--file file -- true", check=False).code)
    [finding] = site.post("verify")["findings"]
    assert finding["verdict"] == "gaps" and "root's" in json.dumps(finding)
