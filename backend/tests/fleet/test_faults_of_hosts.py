"""The verdict and the alerts for each fault of a host or its network, with time under control."""

import random

import pytest

from backend.tests.fleet.agents import lines
from backend.tests.fleet.simulated import CLEAN_STOP, RECOVERY, Host, Site, lifecycle
from sealtrace.alerts.maintenance import add_window
from sealtrace.evidence.repository import logs

P256_ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
SILENT = ("suspicious", ["silent"], ["silent"])
UNANSWERED = ("suspicious", ["unanswered-challenge"], ["unanswered-challenge"])


def test_no_alert_for_a_reboot(site: Site, host: Host) -> None:
    site.wait(100)
    host.stop()
    site.wait(400)
    host.start()
    site.wait(130)
    host.seen.assert_calm()
    assert (host.seen.seconds("stopped"), host.seen.seconds("missing")) == ([400], [])


def test_no_alert_for_a_block_sent_twice_or_early(host: Host) -> None:
    first, second = host.seal(lines(0, 1)), host.seal(lines(1, 2))
    bodies = [second, first + first, first + second, second + first]
    assert [host.upload(body).json()["blocks"] for body in bodies] == [1, 2, 3, 3]
    host.seen.assert_calm()


def test_no_alert_for_junk(site: Site, host: Host) -> None:
    stored, unsent, chance = host.spool[0], host.seal(lines(0, 1)), random.Random(1)
    junk = [b"", chance.randbytes(2000), unsent[:-1], Host(site).seal(lines(0, 1))]
    for block in (stored, unsent):
        for position in chance.sample(range(len(block)), 40):
            flipped = bytearray(block)
            flipped[position] ^= 1 << chance.randrange(8)
            junk.append(bytes(flipped))
    for body in junk:
        assert site.post("agent/blocks", "a stranger", content=body).status_code == 401
        # Even a stranger who has stolen the credential.
        assert host.upload(body, lacks_from=1).status_code == 400
    assert host.ship().json()["blocks"] == 2
    host.seen.assert_calm()


def test_no_alert_for_a_re_encoded_signature(host: Host) -> None:
    for block in (host.spool[0], host.seal(lines(0, 1))):
        high_s = (P256_ORDER - int.from_bytes(block[300:332])).to_bytes(32)
        assert host.upload(block[:300] + high_s + block[332:]).status_code == 400
    assert host.ship().json()["blocks"] == 2
    host.seen.assert_calm()


def test_no_alert_for_a_made_up_receipt_or_checkpoint(site: Site, host: Host) -> None:
    site.wait(10)
    assert host.checkpoint
    receipt, (origin, _, rest) = bytes.fromhex(host.receipt), host.checkpoint.split("\n", 2)
    host.checkpoint = f"{origin}\n99999\n{rest}"
    for host.receipt in ((receipt[:67] + (99).to_bytes(8) + receipt[75:]).hex(), "zz", "00"):
        assert host.poll().is_success
        assert host.upload(host.spool[0]).is_success
    host.seen.assert_calm()


@pytest.mark.parametrize("after", [0, 14, 44])
def test_no_alert_for_a_short_partition(site: Site, host: Host, after: int) -> None:
    site.wait(after)
    host.is_connected = False
    site.wait(86)
    assert host.seen.host()["status"] == "late"
    host.is_connected = True
    site.wait(130)
    host.seen.assert_calm()
    assert host.seen.spans("missing") == []


def test_no_alert_remains_of_a_long_partition(site: Site, host: Host) -> None:
    host.is_connected = False
    site.wait(900)
    assert host.seen.verdict() == SILENT
    host.ship(most=5)
    site.wait(1)
    assert (host.seen.host()["status"], host.seen.alerts()) == ("behind", ["silent"])
    host.is_connected = True
    site.wait(4)
    assert host.seen.verdict() == ("intact", [], [])
    assert host.seen.alerts("cleared") == ["silent"]
    assert (host.seen.spans("missing"), host.seen.spans("suspicious")) == ([], [])
    assert host.seen.seconds("verified")[0] >= 900


@pytest.mark.parametrize("jump", [86400, 600, -20, -86400])
def test_no_alert_for_a_jump_of_the_hosts_clock(site: Site, host: Host, jump: int) -> None:
    site.wait(50)
    host.clock_offset = jump
    site.wait(150)
    host.seen.assert_calm()
    assert host.seen.spans("missing") == []
    assert host.seen.host()["clock_offset_seconds"] == pytest.approx(jump, abs=0.01)
    assert host.seen.warnings() == (["clock-offset"] if abs(jump) > 30 else [])


@pytest.mark.parametrize("jump", [3600, -3600])
def test_no_alert_for_a_jump_of_the_servers_clock(site: Site, host: Host, jump: int) -> None:
    site.wait(50)
    site.clock.at_start += jump
    host.clock_offset -= jump
    site.wait(150)
    host.seen.assert_calm()
    assert host.seen.spans("missing") == []


def test_no_alert_for_silence_in_a_maintenance_window(site: Site, host: Host) -> None:
    window = {"hosts": [host.name], "reason": "a new disk", "duration_seconds": 300}
    add_window(site.folder, window, site.clock.now())
    host.is_running = False
    host.seen.challenge(wait=0)
    site.wait(290)
    assert (host.seen.host()["status"], host.seen.challenges()[-1]["status"]) == (
        "maintenance",
        "failed",
    )
    site.wait(120)
    host.seen.assert_calm()
    site.wait(14)
    assert host.seen.verdict() == SILENT


def test_a_warning_for_a_filling_spool(site: Site, host: Host) -> None:
    for used, expected in ((40, []), (60, ["spool-filling"]), (45, ["spool-filling"]), (5, [])):
        host.report = {"spool_bytes": used, "spool_limit": 100}
        site.wait(12)
        assert host.seen.warnings() == expected
    host.seen.assert_calm()


@pytest.mark.parametrize("has_answered", [False, True])
def test_suspicious_for_an_unanswered_challenge(site: Site, host: Host, has_answered: bool) -> None:
    site.wait(70 if has_answered else 0)
    host.is_running = False
    host.seen.challenge(wait=0)
    site.wait(3.5)
    assert host.seen.alerts() == []
    site.wait(0.5)
    assert host.seen.verdict() == UNANSWERED
    host.start(RECOVERY)
    site.wait(4)
    assert host.seen.verdict() == ("gaps", ["recovery"], ["recovery", "unanswered-challenge"])


def test_suspicious_for_a_host_that_sends_blocks_but_answers_no_challenge(
    site: Site, host: Host
) -> None:
    host.answers = False
    site.wait(110)
    assert host.seen.alerts() == []
    site.wait(80)
    assert host.seen.verdict() == UNANSWERED


def test_suspicious_for_a_silent_host_whatever_its_credential_does(site: Site, host: Host) -> None:
    host.is_running = False
    for _ in range(11):
        site.wait(10)
        assert host.poll().is_success
        assert host.upload(host.spool[0]).is_success
    assert host.seen.alerts() == []
    site.wait(10)
    assert (host.seen.verdict(), host.seen.host()["status"]) == (SILENT, "silent")
    assert host.seen.seconds("missing") == host.seen.seconds("suspicious") == [120]


@pytest.mark.parametrize("hidden", [0, 300], ids=["in-the-open", "with-its-clock-set-back"])
def test_suspicious_for_an_agent_that_was_frozen(site: Site, host: Host, hidden: int) -> None:
    host.is_running = False
    site.wait(300)
    host.is_running, host.clock_offset = True, -hidden
    site.wait(6)
    assert host.seen.alerts() == ["silent"]
    assert host.seen.host()["status"] == "live"
    assert host.seen.seconds("missing") == [pytest.approx(300, abs=5)]


def test_suspicious_for_an_agent_that_was_stopped_and_left(site: Site, host: Host) -> None:
    host.stop()
    site.wait(598)
    host.seen.assert_calm()
    site.wait(2)
    assert host.seen.verdict() == SILENT
    site.wait(2)
    host.start()
    site.wait(2)
    assert host.seen.verdict() == ("intact", [], ["silent"])


def test_suspicious_for_lost_blocks_that_cannot_be_bridged(site: Site, host: Host) -> None:
    depth = host.sealer.key_record[19]
    for _ in range(2**depth):
        beyond_handover = host.seal()
    refusal = host.upload(beyond_handover, lacks_from=1)
    assert (refusal.status_code, refusal.json()["code"]) == (409, "missing-blocks")
    assert host.seen.verdict() == ("suspicious", ["missing-blocks"], ["missing-blocks"])
    host.ship(most=1)
    site.wait(0)
    assert host.seen.verdict() == ("intact", [], ["missing-blocks"])


def test_suspicious_for_re_enrolment(site: Site, host: Host) -> None:
    again = site.add_host(host.name.upper())
    assert again.seen.verdict() == ("suspicious", ["re-enrolment"], ["re-enrolment"])
    assert again.seen.host()["other_enrolments"] == [host.seen.log]
    host.seen.assert_calm()


def test_suspicious_for_a_lower_assurance(site: Site) -> None:
    earlier = Host(site)
    earlier.enrol(site.token())

    def give_earlier(assurance: str) -> None:
        with site.folder.transaction() as connection:
            connection.execute(
                logs.update().filter_by(id=earlier.seen.log).values(assurance=assurance)
            )

    # No agent can attest to more than `software` yet, so the database says it for a moment.
    give_earlier("sgx")
    again = site.add_host(earlier.name)
    give_earlier("software")
    assert again.seen.verdict() == ("suspicious", ["lower-assurance"], ["lower-assurance"])


@pytest.mark.parametrize("retire", [False, True])
def test_no_alert_for_re_enrolment_after_revocation(site: Site, host: Host, retire: bool) -> None:
    host.send(lifecycle(CLEAN_STOP))
    host.is_running = False
    host.seen.revoke(retire=retire).raise_for_status()
    again = site.add_host(host.name)
    site.wait(620)
    host.seen.assert_calm()
    again.seen.assert_calm()


def test_tampered_for_an_old_block_signed_with_a_later_key(host: Host) -> None:
    host.send(lines(0, 1))
    host.send(lines(1, 2))
    refusal = host.upload(host.sealer.forge(1))
    assert (refusal.status_code, refusal.json()["code"]) == (409, "forged")
    assert host.seen.verdict() == ("tampered", ["forged"], ["forged"])
    host.site.wait(60)
    host.send(lines(2, 3))
    (marked,) = host.seen.spans("tampered")
    assert marked["blocks"] == {"first": 1, "last": 1}
    assert marked["end"] == host.seen.spans("verified")[-1]["end"]
