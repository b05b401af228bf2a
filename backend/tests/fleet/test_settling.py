"""What becomes of an alert when its host is back, whatever befell the server meanwhile."""

import pytest

from backend.tests.alerts.findings import refusing_writes
from backend.tests.fleet.simulated import Host, Site
from sealtrace.alerts import service as alerts
from sealtrace.alerts.announcing import announce

CLEARED, ENDED = ("intact", [], []), ("intact", [], ["silent"])


def reboot(site: Site, host: Host, seconds: int) -> None:
    host.stop()
    site.wait(seconds)
    host.start()


@pytest.mark.parametrize(
    ("stops", "outcome"), [([200], CLEARED), ([620], ENDED), ([320, 320], ENDED)]
)
def test_a_clean_stop_that_arrives_late_has_the_same_grace(
    site: Site, host: Host, stops: list[int], outcome: object
) -> None:
    host.is_connected = False
    for seconds in stops:
        reboot(site, host, seconds)
    assert host.seen.alerts() == ["silent"]
    host.is_connected = True
    site.wait(4)
    assert host.seen.verdict() == outcome
    assert sum(host.seen.seconds("stopped")) == sum(stops)


def test_earlier_reboots_do_not_use_up_the_grace(site: Site, host: Host) -> None:
    reboot(site, host, 500)
    host.is_connected = False
    reboot(site, host, 200)
    host.is_connected = True
    site.wait(4)
    assert (host.seen.verdict(), host.seen.alerts("cleared")) == (CLEARED, ["silent"])


def test_a_challenge_during_a_reboot_leaves_no_alert(site: Site, host: Host) -> None:
    host.stop()
    host.seen.challenge(wait=0)
    site.wait(60)
    [finding] = host.seen.host()["incidents"]
    assert "had stopped cleanly" in finding["message"]
    host.start()
    site.wait(6)
    assert (host.seen.verdict(), host.seen.alerts("cleared")) == (CLEARED, [finding["kind"]])


@pytest.mark.parametrize("trick", ["no-stop", "clock-set-back"])
def test_root_cannot_pass_off_an_absence_as_a_reboot(site: Site, host: Host, trick: str) -> None:
    if trick == "no-stop":
        host.is_running = False
        site.wait(130)
    else:
        host.stop()
        site.wait(700)
        host.clock_offset = -690
    host.start()
    site.wait(6)
    assert host.seen.verdict() == ENDED
    assert host.seen.spans("missing")


def test_a_host_that_is_cut_off_again_in_its_backlog_is_silent(site: Site, host: Host) -> None:
    host.is_connected = False
    site.wait(200)
    host.ship(most=1)
    site.wait(50)
    assert (host.seen.host()["status"], host.seen.alerts()) == ("silent", ["silent"])


def test_a_full_disk_hides_no_silence_and_keeps_none(own_site: Site) -> None:
    site = own_site
    hosts = [site.add_host() for _ in range(2)]
    announce(site.folder)
    for host in hosts:
        host.is_connected = False
    with refusing_writes(site.folder):
        site.wait(122)
        assert len(site.api.get("alerts").json()["unstored"]) == 2
    site.crash()
    site.start()
    for host in hosts:
        host.is_connected = True
    site.wait(4)
    announce(site.folder)
    assert [host.seen.verdict() for host in hosts] == [CLEARED] * 2


def test_an_alert_raised_just_before_a_crash_is_still_cleared(
    own_site: Site, monkeypatch: pytest.MonkeyPatch
) -> None:
    site, host, raise_findings = own_site, own_site.add_host(), alerts.raise_findings

    def raise_and_die(*arguments: object, **options: object) -> None:
        raise_findings(*arguments, **options)
        raise SystemExit

    host.is_connected = False
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(alerts, "raise_findings", raise_and_die)
        site.wait(122)
    site.crash()
    site.start()
    host.is_connected = True
    site.wait(4)
    assert (host.seen.verdict(), host.seen.alerts("cleared")) == (CLEARED, ["silent"])
