"""The verdict and the alerts for each fault of the server that its hosts feel, or expose."""

import errno
import shutil
from collections.abc import Callable
from pathlib import Path

import pytest

from backend.tests.fleet.agents import lines
from backend.tests.fleet.simulated import Host, Site
from sealtrace import _engine
from sealtrace.checkpoints import service as checkpoints
from sealtrace.fleet import health


@pytest.fixture
def site(own_site: Site) -> Site:
    return own_site


def copy_aside(site: Site, copy: Path) -> Callable[[], None]:
    """Returns a function that puts the copy in the data folder's place, and tells nobody."""
    site.stop()
    shutil.copytree(site.path, copy)
    site.start()

    def roll_back() -> None:
        site.stop()
        shutil.rmtree(site.path)
        copy.rename(site.path)
        site.start()

    return roll_back


def test_no_alert_for_a_server_crash(site: Site, host: Host) -> None:
    site.wait(70)
    host.send(lines(0, 1))
    site.crash()
    site.wait(1800, is_up=False)
    site.start()
    # The agent is still backing off when somebody challenges it.
    host.is_connected = False
    host.seen.challenge(wait=0)
    site.wait(30)
    host.is_connected = True
    site.wait(130)
    host.seen.assert_calm()
    assert host.seen.spans("missing") == []
    assert {challenge["status"] for challenge in host.seen.challenges()} <= {"passed", "pending"}


def test_no_alert_for_a_server_that_stood_still(site: Site, host: Host) -> None:
    site.wait(900, is_up=False)
    site.wait(10)
    host.seen.assert_calm()


def test_a_silence_outlasts_a_restart_and_is_still_cleared(site: Site, host: Host) -> None:
    host.is_connected = False
    site.wait(130)
    site.crash()
    site.start()
    assert (host.seen.host()["status"], host.seen.alerts()) == ("silent", ["silent"])
    host.is_connected = True
    site.wait(4)
    assert host.seen.verdict() == ("intact", [], [])


def test_a_warning_for_a_full_disk(site: Site, host: Host, monkeypatch: pytest.MonkeyPatch) -> None:
    dead = site.add_host()
    dead.is_running = False
    with monkeypatch.context() as patch:
        patch.setattr(health, "free_mib", lambda _: 255)
        host.seal(lines(0, 1))
        refusal = host.ship()
        assert (refusal.status_code, refusal.headers["Retry-After"]) == (503, "5")
        host.seen.challenge(wait=0)
        site.wait(200)
        assert (host.seen.warnings(), host.seen.host()["blocks"]) == (["disk-low"], 1)
        assert dead.seen.alerts() == ["silent"]
    site.wait(4)
    assert (host.seen.warnings(), host.acknowledged) == ([], len(host.spool))
    host.seen.assert_calm()


def test_a_warning_for_a_disk_that_fills_all_the_same(
    site: Site, host: Host, monkeypatch: pytest.MonkeyPatch
) -> None:
    def fail(*_: object) -> None:
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(_engine, "accept_blocks", fail)
        host.seal(lines(0, 1))
        assert host.ship().status_code == 507
        site.wait(130)
        assert host.seen.warnings() == ["store-failing"]
    site.wait(4)
    assert (host.seen.warnings(), host.acknowledged) == ([], len(host.spool))
    host.seen.assert_calm()


@pytest.mark.parametrize("first_contact", ["upload", "poll"])
def test_tampered_for_a_store_rolled_back(
    site: Site, host: Host, tmp_path: Path, first_contact: str
) -> None:
    roll_back = copy_aside(site, tmp_path / "copy")
    host.send(lines(0, 1))
    host.send(lines(1, 2))
    promise = host.receipt
    roll_back()
    host.seen.assert_calm()

    if first_contact == "poll":
        host.poll()
    else:
        host.send(lines(2, 3))
    assert host.seen.alerts() == ["store-rolled-back"]
    # That the host makes the store whole again does not undo it.
    host.acknowledged = 1
    assert host.ship().json()["blocks"] == len(host.spool)
    assert host.seen.verdict() == ("tampered", ["store-rolled-back"], ["store-rolled-back"])
    assert host.seen.host()["incidents"][0]["blocks"] == {"first": 1, "last": 2}
    assert [entry["proof"] for entry in site.ledger("host.witness")] == [promise]


def test_tampered_for_conflicting_checkpoints(site: Site, host: Host, tmp_path: Path) -> None:
    other = site.add_host()
    checkpoints.publish(site.folder)
    roll_back = copy_aside(site, tmp_path / "copy")
    site.token(note="to be denied")
    checkpoints.publish(site.folder)
    for witness in (host, other):
        witness.checkpoint = witness.poll().json()["checkpoint"]
    roll_back()
    site.token(note="in its place")
    checkpoints.publish(site.folder)

    for witness in (host, other):
        assert witness.poll().is_success
    kinds = ["conflicting-checkpoint"]
    assert host.seen.verdict() == ("tampered", kinds, kinds)
    assert [entry["proof"] for entry in site.ledger("host.witness")] == [host.checkpoint] * 2
