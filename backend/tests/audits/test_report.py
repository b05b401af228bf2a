"""The roster, and the Global State Report."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend.tests.audits.peers import AUDIT, PEER, AuditedSite
from backend.tests.fleet.simulated import lifecycle
from backend.tests.in_process import LocalCli
from sealtrace.audits import following, repository, spans
from sealtrace.audits.live import Audits
from sealtrace.errors import DiskFull
from sealtrace.search.citing import cite


def listed(site: AuditedSite) -> list[str]:
    return [host["name"] for host in site.get("audits")["hosts"] if host["status"] != "left"]


def test_a_poll_brings_the_roster_when_it_has_changed(site: AuditedSite) -> None:
    one, two = site.add_peers("one", "two")
    signed = bytes.fromhex(one.poll(roster=0).json()["roster"])
    assert two.address.encode() in signed and two.sealer.peer_key in signed
    version = site.get("audits")["roster_version"]
    assert "roster" not in one.poll(roster=version).json()
    assert "roster" not in one.poll().json()
    assert "roster" not in site.add_host().poll(roster=0).json()

    changed = site.api.patch("audits/settings", json={"period": 1, "challenges": 2}).json()
    assert changed == {"period": 1, "challenges": 2, "timeout": 0.5, "replicas": 1}
    assert site.ledger("audits.settings")[0]["new"] == changed
    # It would wait for ten seconds if there were no news.
    assert one.poll(roster=version, wait=10).json()["roster"] != signed.hex()
    for bad in ({"timeout": 1}, {"period": 0.5}, {"replicas": 0}, {"challenges": 65}):
        assert site.api.patch("audits/settings", json=bad).status_code == 400


def test_a_restored_server_outbids_the_roster_that_hosts_hold(site: AuditedSite) -> None:
    one, _ = site.add_peers("one", "two")
    version = site.get("audits")["roster_version"]
    one.poll(roster=2**62)
    one.poll(roster=version + 500)
    site.wait(2)
    assert site.get("audits")["roster_version"] == version + 501


def test_only_a_sealed_block_registers_a_peer(site: AuditedSite) -> None:
    one, two = site.add_peers("one", "two")
    before = site.folder.shared(Audits).roster
    other = {"key": two.sealer.peer_key.hex(), "address": two.address}
    one.poll(roster=0, peer=other, **other)
    thief = two.sealer.clone().seal([lifecycle(PEER, json.dumps(other).encode())], 0)
    assert one.upload(thief).status_code == 400
    for junk in (b"[", b"[]", b'{"key": 1}', json.dumps(other | {"address": "a b:1"}).encode()):
        one.send(lifecycle(PEER, junk))
    site.wait(2)
    assert site.folder.shared(Audits).roster is before


def test_hosts_that_are_out_of_service_leave_the_roster(site: AuditedSite) -> None:
    revoked, retired, wiped, _ = site.add_peers("revoked", "retired", "wiped", "kept")
    revoked.seen.revoke().raise_for_status()
    retired.seen.revoke(retire=True).raise_for_status()
    revoked.is_running = wiped.is_running = False
    site.add_peers("wiped", "kept")
    site.wait(64)
    # The first `kept` goes on sending, so its namesake does not push it out.
    assert listed(site) == ["kept", "kept", "wiped"]
    assert wiped.log not in site.folder.shared(Audits).roster.members
    assert {"revoked", "retired", "wiped"} <= {
        n for it in site.ledger("audits.roster") for n in it["left"]
    }


def test_the_report_says_who_audited_whom_and_cites_the_record(site: AuditedSite) -> None:
    one, two, three = site.add_peers("one", "two", "three")
    one.clock_offset = 500
    one.poll()
    two.audit(three, range(2))
    site.wait(1)
    one.audit(three, range(1, 3))
    site.wait(3)
    replayed = two.audit(three)
    two.send((AUDIT, replayed))
    three.claim(one)

    report = site.get("audits")
    names = [host["name"] for host in report["hosts"]]
    pairs = {
        (names[it["auditor"]], names[it["audited"]]): (it["passed"], it["failed"])
        for it in report["pairs"]
    }
    assert pairs == {("one", "three"): (1, 0), ("two", "three"): (2, 0), ("three", "one"): (0, 1)}
    intervals = report["intervals"]
    assert (intervals["count"], intervals["share_within_period"], intervals["longest"]) == (
        2,
        0.5,
        3,
    )
    assert [host["status"] for host in report["hosts"]] == ["waiting", "audited", "waiting"]

    page = site.get("audits/results", auditor=two.log, limit=1)
    [newest], [oldest] = (
        page["results"],
        site.get("audits/results", auditor=two.log, before=page["next"])["results"],
    )
    assert oldest["replicated"] == [{"first": 0, "last": 1}]
    [seal] = cite(site.folder, two.log, [newest["sealed"]["record"]])["seals"]
    assert (seal["block"], seal["verified"]) == (newest["sealed"]["block"], True)
    assert [it["outcome"] for it in site.get("audits/results", failed=True)["results"]] == [
        "silent"
    ]

    table = site.get(f"audits/replicas/{three.log}")["spans"]
    assert [(it["blocks"]["first"], [by["name"] for by in it["holders"]]) for it in table] == [
        (3, ["two"]), (2, ["one"]), (1, ["one", "two"]), (0, ["two"]),
    ]  # fmt: skip
    assert site.get(f"audits/replicas/{three.log}", before=3, limit=1)["spans"] == table[1:2]
    assert site.get("audits/plan")["hosts"] == 2
    assert 'sealtrace_host_audited_timestamp_seconds{host="three"' in site.api.get("metrics").text

    site.stop()
    cli = LocalCli(site.path)
    assert b"127.0.0.1:" in cli.run("audits", "report").stdout
    assert b"It did not answer in time." in cli.run("audits", "results", "one", "--failed").stdout
    assert b"one, two" in cli.run("audits", "replicas", "three").stdout
    assert b"gets 3 replicas" in cli.run("audits", "set", "--replicas", 3).stdout
    site.start()
    [check] = [it for it in site.get("doctor")["checks"] if it["name"] == "audits"]
    assert "no block can get 3 replicas" in check["message"]


def test_a_crash_loses_and_doubles_nothing(
    site: AuditedSite, monkeypatch: pytest.MonkeyPatch
) -> None:
    one, two = site.add_peers("one", "two")
    one.audit(two)
    site.wait(1)
    one.audit(two)

    def fail(*_: object) -> None:
        raise DiskFull

    with monkeypatch.context() as patched:
        patched.setattr(repository, "store_standings", fail)
        assert site.api.get("audits").status_code == 507
    assert site.get("audits")["passed"] == 2
    one.audit(two)
    site.crash()
    site.start()
    assert site.get("audits")["passed"] == 3


def test_a_flood_pushes_out_only_its_authors_passes(
    site: AuditedSite, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(repository, "KEPT_PASSES", 3)
    monkeypatch.setattr(following, "TRIM_EVERY_RESULTS", 1)
    one, two = site.add_peers("one", "two")
    two.audit(one)
    one.claim(two)
    for _ in range(6):
        one.audit(two)
    report = site.get("audits")
    assert (report["passed"], report["failed"]) == (4, 1)
    assert report["kept_since"]


numbers = st.sets(st.integers(0, 40))


@given(numbers, numbers)
def test_spans_are_sets(some: set[int], others: set[int]) -> None:
    def of(numbers: set[int]) -> spans.Spans:
        return spans.merged(range(number, number + 1) for number in numbers)

    assert spans.common(of(some), of(others)) == of(some & others)
    assert spans.without(of(some), of(others)) == of(some - others)
