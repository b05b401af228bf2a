"""What becomes of each kind of run. `verdict` checks that the alerts and `verify` agree."""

import time
from dataclasses import replace
from typing import Any

import httpx
import pytest

from backend.tests.attestation.hosts import CoreHost
from backend.tests.attestation.quotes import DAY, MRENCLAVE
from backend.tests.exhibit_vectors import cores, records
from backend.tests.exhibit_vectors.cores import PROCESS, QUOTE, RESUMED, SIMULATION, Core
from backend.tests.exhibit_vectors.records import Record
from backend.tests.fleet.simulated import Site
from sealtrace.assurance import intake
from sealtrace.assurance.repository import runs
from sealtrace.attestation import judging
from sealtrace.evidence import repository as logs
from sealtrace.evidence.models import BlockNote
from sealtrace.evidence.service import list_logs

ATTESTED = "sgx-simulated", "attested", "test-root"


def suspicious(*kinds: str) -> tuple[str, list[str], list[str]]:
    return "suspicious", sorted(kinds), sorted(kinds)


def test_clean_restarts_and_an_upgrade_raise_nothing(host: CoreHost) -> None:
    host.start(platform=None)
    host.stop()
    host.start_quoted()
    assert host.standing() == ATTESTED
    host.stop()
    host.start_quoted(RESUMED, mrenclave=(upgraded := b"u" * 32))
    assert host.standing() == ("software", "pending", "unknown-measurement")
    assert upgraded.hex() in host.runs()[-1]["explanation"]
    assert host.seen.warnings() == ["attestation-pending"]

    host.accept(measurements=[upgraded.hex()])
    assert (host.standing(), host.seen.warnings()) == (ATTESTED, [])
    assert [(it["first_block"], it["last_block"]) for it in host.runs()] == [(2, 4), (5, None)]
    assert upgraded.hex() in host.site.ledger("attestation.policy")[0]["measurements"]
    host.seen.assert_calm()


def test_a_strangers_enclave_is_suspicious_until_the_policy_names_it(host: CoreHost) -> None:
    host.start_quoted()
    host.stop()
    host.start_quoted(mrenclave=(foreign := b"f" * 32), mrsigner=b"s" * 32)
    assert host.seen.verdict() == suspicious("assurance-lowered")
    host.accept(measurements=[foreign.hex()])
    assert (host.standing(), host.seen.verdict()) == (ATTESTED, ("intact", [], []))


def test_a_quote_waits_for_collateral_and_then_for_the_policy(shared_site: Site) -> None:
    host = CoreHost(shared_site, status="SWHardeningNeeded", advisories=["TEST-SA-3"])
    host.accept()
    host.start_quoted()
    assert host.standing() == ("software", "pending", "no-collateral")
    family = {"fmspc": host.machine.fmspc, "authority": "processor"}
    assert family in shared_site.api.get("attestation/collateral").json()["wanted"]
    host.add_collateral(replace(host.machine, root_name="Forger").collateral())
    assert host.standing() == ("software", "pending", "bad-collateral")
    # Older than the forged piece, which must not hide it.
    host.add_collateral(host.machine.collateral(host.machine.now - 2 * DAY))
    assert host.standing() == ("software", "pending", "tcb-status")
    host.accept(tcb_statuses=["SWHardeningNeeded"])
    assert host.standing() == ("software", "pending", "advisory")
    host.accept(advisories=["test-sa-3"])
    assert host.standing() == ATTESTED
    host.seen.assert_calm()


@pytest.mark.parametrize(
    ("kind", "reason", "machine", "report"),
    [
        ("debug-quote", "debug", {}, {"flags": 7}),
        ("expired-quote", "expired-quote", {"certified_for": -DAY}, {}),
        ("revoked-platform", "revoked", {"revoked": ("pck",)}, {}),
        ("bad-quote", "wrong-quoting-enclave", {"quoting": {"product": 9}}, {}),
    ],
)
def test_a_refused_quote_is_a_named_finding(
    shared_site: Site, kind: str, reason: str, machine: Any, report: Any
) -> None:
    host = CoreHost(shared_site, **machine)
    host.accept()
    host.add_collateral()
    host.start_quoted(**report)
    assert host.standing() == ("software", "refused", reason)
    assert host.seen.verdict() == suspicious(kind)


def test_a_borrowed_or_changed_quote_stays_a_finding_after_a_sound_one(host: CoreHost) -> None:
    host.start_quoted()
    earlier = host.quote()
    host.stop()
    host.start(state=RESUMED)
    changed = host.quote().data.replace(MRENCLAVE, b"x" * 32)
    host.send(earlier, Record(QUOTE, changed), Record(QUOTE, b"\3" * 100_000))
    assert host.standing()[:2] == ("software", "refused")
    host.send(host.quote())
    assert host.standing() == ATTESTED
    assert host.seen.verdict() == suspicious("bad-quote", "wrong-key-quote")


def test_an_unknown_root_is_refused_until_the_policy_names_it(shared_site: Site) -> None:
    host = CoreHost(shared_site, root_name="Intel SGX Root CA")
    host.add_collateral()
    host.start_quoted()
    assert host.seen.verdict() == suspicious("bad-quote")
    host.accept()
    assert (host.standing(), host.seen.verdict()) == (ATTESTED, ("intact", [], []))

    policy = shared_site.api.get("attestation/policy").json()
    policy["test_roots"].remove(host.machine.root_sha256)
    shared_site.api.put("attestation/policy", json=policy).raise_for_status()
    assert (host.standing()[0], host.seen.verdict()) == ("software", ("intact", [], []))


def test_a_host_that_claims_sgx_must_quote_in_time(own_site: Site) -> None:
    host = CoreHost(own_site)
    host.accept()
    host.add_collateral()
    host.start()
    assert host.standing() == ("software", "pending", "no-quote")
    host.seen.assert_calm()
    judging.follow(own_site.folder, time.time() + judging.QUOTE_GRACE_SECONDS + 1)
    assert host.seen.verdict() == suspicious("missing-quote")
    host.send(host.quote())
    assert (host.standing(), host.seen.verdict()) == (ATTESTED, ("intact", [], []))

    host.stop()
    host.start(state=RESUMED)
    host.stop()
    assert host.seen.verdict() == suspicious("missing-quote")


def test_ageing_keeps_a_run_attested_and_a_revocation_does_not(own_site: Site) -> None:
    host = CoreHost(own_site)
    host.accept()
    host.add_collateral(host.machine.collateral(host.machine.now - 9 * DAY))
    host.start_quoted()
    [judged] = host.runs()
    host.send(host.quote())
    judging.follow(own_site.folder, time.time() + 90 * DAY)
    assert (host.runs(), host.seen.warnings()) == ([judged], [])

    host.add_collateral(replace(host.machine, status="OutOfDate").collateral())
    assert (host.standing(), host.seen.warnings()) == (ATTESTED, ["attestation-outdated"])
    host.seen.assert_calm()

    host.add_collateral(replace(host.machine, revoked=("pck",)).collateral(host.machine.now))
    assert host.standing() == ("software", "refused", "revoked")
    assert host.seen.verdict() == suspicious("revoked-platform")


def test_a_simulation_is_not_raised_by_a_sound_quote(host: CoreHost) -> None:
    host.start(platform=SIMULATION)
    host.send(host.quote())
    assert host.standing() == ("sgx-simulated", "unattested", "simulation")
    host.seen.assert_calm()


@pytest.mark.parametrize(
    ("platform", "kind"), [(None, "core-lost"), (PROCESS, "assurance-lowered")]
)
def test_a_weaker_signer_is_suspicious(host: CoreHost, platform: int | None, kind: str) -> None:
    host.start_quoted()
    host.stop()
    host.start(platform=platform)
    assert (host.standing()[0], host.seen.verdict()) == ("software", suspicious(kind))
    assert host.runs()[0]["assurance"] == "sgx-simulated"
    [finding] = [
        it for it in host.site.api.post("verify").json()["findings"] if it["host"] == host.name
    ]
    assert finding["blocks"] == {"first": 3, "last": 3}
    assert finding["after"]


@pytest.mark.parametrize(
    ("state", "is_clean", "says_recovery", "found"),
    [
        (cores.STATE_MISSING, False, True, ["recovery"]),
        (cores.STATE_MISSING, True, False, ["sealed-state-missing"]),
        (cores.STATE_MISSING, True, True, ["recovery", "sealed-state-missing"]),
        (cores.STATE_DAMAGED, True, False, ["sealed-state-damaged"]),
        (cores.STATE_STALE, True, False, ["sealed-state-stale"]),
        (cores.INITIALISED, True, False, ["sealed-state-missing"]),
    ],
)
def test_what_became_of_the_sealed_state(
    host: CoreHost, state: int, is_clean: bool, says_recovery: bool, found: list[str]
) -> None:
    host.start_quoted()
    if is_clean:
        host.stop()
    host.start(*[records.recovery()] * says_recovery, state=state)
    host.send(host.quote())
    assert host.seen.verdict() == ("gaps" if found == ["recovery"] else "suspicious", found, found)


@pytest.mark.parametrize("state", [cores.INITIALISED, RESUMED])
def test_no_run_ends_unseen_by_signing_the_enclave_anew(host: CoreHost, state: int) -> None:
    """The measurement stays, and whoever has the new key can seal any state for it."""
    host.start_quoted()
    host.start_quoted(state, mrsigner=b"s" * 32)
    assert host.standing() == ATTESTED
    assert host.seen.verdict() == suspicious("sealed-state-missing")


def test_another_signer_begins_afresh_and_cannot_resume(host: CoreHost) -> None:
    host.start_quoted()
    host.stop()
    host.start_quoted(mrsigner=b"s" * 32)
    host.stop()
    host.seen.assert_calm()
    host.start_quoted(RESUMED, mrsigner=b"t" * 32)
    assert host.seen.verdict() == suspicious("sealed-state-stale")


def test_a_strangers_enclave_cannot_hide_by_waiting_for_collateral(host: CoreHost) -> None:
    host.start_quoted()
    host.stop()
    host.machine = replace(host.machine, fmspc="ee" * 6)
    host.start_quoted(mrenclave=b"e" * 32, mrsigner=b"s" * 32)
    assert host.standing() == ("software", "pending", "no-collateral")
    assert host.seen.verdict() == suspicious("assurance-lowered")


def test_leaving_the_simulation_lowers_nothing(host: CoreHost) -> None:
    host.start(platform=SIMULATION)
    host.stop()
    host.start(platform=PROCESS)
    host.seen.assert_calm()


@pytest.mark.parametrize("fault", ["absent", "second", "of-another-block", "of-another-key"])
def test_a_statement_counts_only_at_its_own_place(host: CoreHost, fault: str) -> None:
    host.start(platform=None)
    earlier = Core(host.log, SIMULATION)
    host.stop()
    host.core = earlier if fault == "of-another-block" else Core(host.log, SIMULATION)
    statement = host.core.statement
    if fault == "of-another-key":
        statement = statement.replace(host.core.run_key, earlier.run_key)
    sealed = [Record(cores.STATEMENT, statement), records.start()]
    host.send(*{"absent": sealed[1:], "second": sealed[::-1]}.get(fault, sealed))
    assert host.standing() == ("software", "unattested", "no-statement")
    assert host.seen.verdict() == suspicious("missing-statement")


def test_a_crash_before_the_acknowledgement_loses_no_run(
    own_site: Site, monkeypatch: pytest.MonkeyPatch
) -> None:
    host = CoreHost(own_site)
    host.accept()
    host.add_collateral()
    for state in cores.INITIALISED, RESUMED:
        host.core = Core(host.log, start=state)
        host.core.begin(records.start(), host.quote())
        host.seal(Record(records.LIFECYCLE, b"\0\2"))
    with monkeypatch.context() as patch:
        patch.setattr(logs, "move_heads", lambda *_: 1 / 0)
        with pytest.raises(httpx.HTTPStatusError):
            host.ship()
    own_site.crash()
    own_site.start()
    host.ship()
    assert [(it["first_block"], it["state"]) for it in host.runs()] == [
        (0, "attested"),
        (2, "attested"),
    ]
    host.seen.assert_calm()


def test_a_run_of_blocks_that_never_counted_is_forgotten(own_site: Site) -> None:
    """As in a backup that was begun between the noting of a run and the move of the head."""
    host = CoreHost(own_site)
    host.start(platform=PROCESS)
    host.stop()
    [log] = list_logs(own_site.folder)
    unborn = Core(host.log, SIMULATION)
    note = BlockNote(2, 0, "", 1, 0, [(cores.STATEMENT, unborn.statement)], b"\2" * 33, 3)
    intake.take_note(own_site.folder, log, [note])
    host.start(platform=PROCESS, state=RESUMED)
    assert [it["platform"] for it in host.runs()] == ["process", "process"]
    host.seen.assert_calm()


@pytest.mark.parametrize(
    "edit",
    [
        {"assurance": "sgx"},
        {"assurance": "sgx", "due": -1},
        {"assurance": "sgx", "refusals": {"unreadable": 1}},
        {"assurance": "sgx", "first_block": 99},
        {"end_block": None, "end_record": None},
    ],
)
def test_verify_catches_a_level_that_was_raised_in_the_database(own_site: Site, edit: Any) -> None:
    host = CoreHost(own_site)
    host.start(platform=SIMULATION)
    host.stop()
    host.start(platform=None)
    assert host.seen.verdict() == suspicious("core-lost")
    with own_site.folder.transaction() as connection:
        connection.execute(runs.update().filter_by(first_block=0).values(edit))
    result = own_site.api.post("verify").json()
    assert (result["verdict"], result["findings"][0]["kind"]) == ("tampered", "assurance-mismatch")
