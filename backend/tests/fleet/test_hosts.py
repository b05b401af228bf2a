"""The fleet at a glance, and the strips."""

import json
from typing import Any

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend.tests.fleet.agents import lines
from backend.tests.fleet.simulated import RECOVERY, RULES, Host, Site, seconds_of
from sealtrace.errors import BadInput, NotFound
from sealtrace.evidence.models import BlockNote
from sealtrace.fleet.coverage import LATE_SECONDS, Coverage, Trail
from sealtrace.fleet.naming import log_of
from sealtrace.retention.service import prune


def test_a_host_at_a_glance_also_after_a_restart(own_site: Site) -> None:
    site, host = own_site, own_site.add_host()
    host.clock_offset = 2.5
    host.report = {"source": "multicast", "version": "\x1b[2J", "spool_bytes": 7, "spool_limit": 99}
    rules = {"rules": ["-a always,exit -S execve", "\n"], "enabled": 2, "lost": 3}
    host.send((RULES, json.dumps(rules).encode()))
    for second in range(60):
        site.wait(1)
        host.send(*lines(10 * second, 10 * second + 10).splitlines(keepends=True))
    seen = host.seen.host()
    assert seen["events_per_second"] == pytest.approx(10, rel=0.1)
    assert (seen["status"], seen["verdict"], seen["assurance"]) == ("live", "intact", "software")
    assert (seen["source"], seen["version"], seen["spool_bytes"]) == ("multicast", r"\u001b[2J", 7)
    assert seen["clock_offset_seconds"] == pytest.approx(2.5, abs=0.01)
    assert seen["lag_seconds"] == pytest.approx(0, abs=0.01)
    assert (seen["rules"]["count"], seen["rules"]["locked"]) == (2, True)
    assert seen["rule_lines"] == ["-a always,exit -S execve", r"\n"]
    assert seen["last_challenge"]["status"] == "passed"

    site.stop()
    site.start()
    assert host.seen.host() == seen | {"events_per_second": 0}
    [listed] = site.api.get("hosts").json()["hosts"]
    assert listed.items() <= host.seen.host().items()


@pytest.mark.parametrize(
    "sealed",
    [b"", b"\xff", b"[" * 100_000, b"[]", b'{"rules": 1}', b'{"rules": [1], "lost": 1e999}'],
)
def test_unreadable_rules_do_no_harm(host: Host, sealed: bytes) -> None:
    host.send((RULES, sealed))
    assert host.seen.host()["rule_lines"] == []


@pytest.mark.parametrize("hosts_clock", [0, -(10**7), 10**7])
def test_a_strip_shows_a_gap_when_it_was_whatever_the_hosts_clock_says(
    site: Site, host: Host, hosts_clock: int
) -> None:
    site.wait(60)
    host.send(lines(0, 1))
    killed_at, host.is_running = site.clock.now(), False
    site.wait(100)
    host.clock_offset = hosts_clock
    host.start(RECOVERY)
    site.wait(60)
    window = {"log": host.seen.log, "from": killed_at - 100, "to": killed_at + 200}
    [timeline] = site.api.get("hosts/timelines", params=window).json()["timelines"]
    assert [span["state"] for span in timeline["spans"]] == ["verified", "verified", "missing"]
    gap = timeline["spans"][-1]
    assert seconds_of(gap["start"]) == pytest.approx(killed_at, abs=1)
    assert seconds_of(gap["end"]) == pytest.approx(killed_at + 100, abs=3)
    assert len(gap["alerts"]) == 1


def test_a_strip_shows_what_was_pruned(own_site: Site) -> None:
    host = own_site.add_host()
    own_site.wait(100)
    own_site.api.patch("settings", json={"retention_days": 1}).raise_for_status()
    assert host.seen.spans("pruned") == []
    assert prune(own_site.folder, now=own_site.clock.now() + 3 * 86400)["blocks"]
    assert len(host.seen.spans("pruned")) == 1
    host.seen.assert_calm()


def test_a_strip_needs_a_span_of_time_and_a_known_log(site: Site) -> None:
    backwards = {"from": "2026-01-02T00:00:00Z", "to": "2026-01-01T00:00:00"}
    assert site.api.get("hosts/timelines", params=backwards).status_code == 400
    assert site.api.get("hosts/timelines", params={"log": "0" * 64}).status_code == 404


@given(
    st.lists(
        st.tuples(st.floats(0, 4000), st.integers(-(2**63), 2**63 - 1) | st.integers(0, 10**8)),
        max_size=20,
    )
)
def test_no_clock_makes_few_blocks_account_for_a_long_time(steps: list[tuple[float, int]]) -> None:
    trail, now = Trail(), 0.0
    coverage = Coverage.begin(BlockNote(0, 0, "run", 0, 0, []), now, trail)
    for number, (waited, host_time) in enumerate(steps, 1):
        now += waited
        coverage.add(BlockNote(number, host_time, "run", 0, 0, []), now, trail, after_hole=False)
    runs = [*trail.runs, coverage.open_run]
    assert [run.start for run in runs[1:]] == [run.end for run in runs[:-1]]
    assert coverage.until <= now + 1e-6
    verified = sum(run.end - run.start for run in runs if run.state == "verified")
    assert verified <= len(steps) * (LATE_SECONDS + 1)


def test_a_flood_of_restarts_makes_few_rows() -> None:
    trail = Trail()
    coverage = Coverage.begin(BlockNote(0, 0, "run", 0, 0, []), 0, trail)
    for number in range(1, 1000):
        block = BlockNote(number, number * 10_000, f"run {number}", 0, 0, [])
        coverage.add(block, number / 100, trail, after_hole=False)
    assert 0 < len(trail.runs) <= 20
    assert len(trail.placements) <= 21


def test_a_name_means_the_host_in_service() -> None:
    def listed(name: str, log: str, revocation: object = None) -> Any:
        return {"name": name, "log": log * 64, "revocation": revocation, "enrolled_at": ""}

    hosts = [listed("web", "a", "yes"), listed("web", "b"), listed("db", "c"), listed("db", "d")]
    hosts.append(listed("aaaaaaaa", "e"))
    assert [log_of(hosts, it)[0] for it in ("web", "aaaaaaaa", "dddddd")] == ["b", "a", "d"]
    with pytest.raises(BadInput, match="any of 2 logs"):
        log_of(hosts, "db")
    with pytest.raises(NotFound, match="did you mean web"):
        log_of(hosts, "webb")
