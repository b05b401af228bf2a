"""Anchors that tpm2-tools make, as `docs/tpm.md` lays them out, in the logs of simulated hosts."""

from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

import pytest

from backend.tests.anchors.swtpm import Tpm, running_tpm
from backend.tests.fleet.simulated import Host, Site, running_site
from sealtrace.alerts.incidents import incidents
from sealtrace.anchors import judging
from sealtrace.errors import DiskFull
from sealtrace.fleet import anchoring as watch

ANCHOR = 19
INDEX = "0x018ea100"
BOOT_PCRS = "sha256:0,1,2,3,4,5,6,7"
KEY = "fixedtpm|fixedparent|sensitivedataorigin|userwithauth|noda|restricted|sign"
COUNTER = "nt=counter|authwrite|authread|ownerread|no_da"
HANDLE = "0x81000001"


class Tools:
    def __init__(self, tpm: Tpm) -> None:
        self.tpm, self.folder = tpm, tpm.state
        mark, context = self.folder / "mark", self.folder / "context"
        mark.write_bytes(sha256(b"sealtrace anchor key").digest())
        tpm.tool(
            *("createprimary", "-C", "o", "-G", "ecc256:ecdsa-sha256:null", "-a", KEY),
            *("-L", mark, "-c", context, "-o", self.folder / "key"),
        )
        tpm.tool("evictcontrol", "-c", context, HANDLE)
        tpm.tool("nvdefine", INDEX, "-s", 8, "-a", COUNTER, "-L", mark)
        self.counter = bytes.fromhex(
            f"{INDEX[2:]} 000b 22060014 0020 {mark.read_bytes().hex()} 0008"
        )
        self.increment()

    def increment(self) -> None:
        self.tpm.tool("nvincrement", INDEX)

    def anchor(self, host: Host, log: str = "", last_id: str = "") -> tuple[int, bytes]:
        """Over the head of `host`'s log, unless told otherwise."""
        last_id = last_id or sha256(host.spool[-1][:268]).hexdigest()
        head = bytes.fromhex(f"{log or host.sealer.log_id}{host.sealer.blocks:016x}{last_id}")
        data = sha256(b"sealtrace anchor\1\1" + head).hexdigest()
        made = [self.folder / name for name in ("q.msg", "q.sig", "c.msg", "c.sig")]
        self.tpm.tool(
            "quote", "-c", HANDLE, "-l", BOOT_PCRS, "-q", data, "-m", made[0], "-s", made[1]
        )
        self.tpm.tool(
            *("nvcertify", "-C", HANDLE, "-c", INDEX, "-g", "sha256", "-q", data, "--size", 8),
            *("--attestation", made[2], "-o", made[3], INDEX),
        )
        key = (self.folder / "key").read_bytes()[2:]
        parts = [key, self.counter, bytes(256), *(path.read_bytes() for path in made)]
        sized = b"".join(len(part).to_bytes(2) + part for part in parts)
        return ANCHOR, b"\1\1" + (60).to_bytes(4) + head + sized


@pytest.fixture(scope="module")
def tools(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Tools]:
    with running_tpm(tmp_path_factory.mktemp("tpm")) as tpm:
        yield Tools(tpm)


@pytest.fixture(scope="module")
def site(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Site]:
    with running_site(tmp_path_factory.mktemp("site") / "data") as site:
        yield site


@pytest.fixture
def host(site: Site, tools: Tools) -> Host:
    """It has one good anchor, in block 1."""
    site.hosts.clear()
    host = site.add_host()
    host.send(tools.anchor(host))
    assert shown(host)["anchors"] == 1
    return host


def shown(host: Host) -> Any:
    return host.seen.host()["anchor"]


def messages(host: Host) -> list[str]:
    return [f"{it['kind']}: {it['message']}" for it in host.seen.host()["incidents"]]


def live(site: Site, seconds: int) -> None:
    for _ in range(seconds // 30):
        site.wait(30)
        watch.follow(site.folder)


def test_each_bad_anchor_is_refused_for_its_own_reason(host: Host, tools: Tools) -> None:
    def replayed() -> tuple[int, bytes]:
        host.send(anchor := tools.anchor(host))
        return anchor

    def changed() -> tuple[int, bytes]:
        record = tools.anchor(host)[1]
        return ANCHOR, record[:-1] + bytes([record[-1] ^ 1])

    makers = {
        "another log": lambda: tools.anchor(host, log="11" * 32),
        "not an earlier block of this log": lambda: tools.anchor(host, last_id="22" * 32),
        "before the previous anchor": replayed,
        "not its key's": changed,
        "malformed": lambda: (ANCHOR, tools.anchor(host)[1] + bytes(100_000)),
        "version": lambda: (ANCHOR, b"\2"),
    }
    for count, (reason, make) in enumerate(makers.items(), 1):
        host.send(make())
        # A run of bad ones is one finding.
        host.send((ANCHOR, b""))
        assert (len(messages(host)), shown(host)["status"]) == (count, "failing")
        assert messages(host)[-1].startswith("tpm-bad-anchor") and reason in messages(host)[-1]
        host.send(tools.anchor(host))
    assert host.seen.verdict() == ("suspicious", ["tpm-bad-anchor"], ["tpm-bad-anchor"])


def test_a_jump_is_a_rollback_unless_blocks_were_lost_between(host: Host, tools: Tools) -> None:
    for send in (host.seal, host.seal):
        tools.increment()
        send(tools.anchor(host))
    host.upload(host.spool[-1], lacks_from=2).raise_for_status()
    host.acknowledged = len(host.spool)
    assert (shown(host)["anchors"], messages(host)) == (2, [])
    assert host.seen.verdict()[1] == ["lost-blocks"]
    tools.increment()
    tools.increment()
    host.send(tools.anchor(host))
    assert [message[:12] for message in messages(host)] == ["tpm-rollback"]


def test_verify_judges_the_stored_anchors_again(site: Site, host: Host, tools: Tools) -> None:
    tools.increment()
    tools.increment()
    host.send(tools.anchor(host))
    host.send(tools.anchor(host, log="11" * 32))

    def found() -> list[Any]:
        everything = site.api.post("verify").json()["findings"]
        return [it for it in everything if it["log"] == host.sealer.log_id]

    before = found()
    assert [it["kind"] for it in before] == ["tpm-rollback", "tpm-bad-anchor"]
    with site.folder.transaction() as connection:
        connection.execute(incidents.delete().filter_by(log=host.sealer.log_id))
    assert found() == before


def test_only_time_in_which_the_host_seals_counts_towards_stopped(
    site: Site, host: Host, tools: Tools
) -> None:
    live(site, 150)
    site.clock.elapsed += 86400
    host.send()
    live(site, 30)
    assert shown(host)["status"] == "anchored"
    host.send((ANCHOR, b"\1\2" + (86400).to_bytes(4) + b"ask me tomorrow"))
    live(site, 150)
    assert shown(host)["status"] == "stopped"
    assert "tpm-stopped" in host.seen.verdict()[1]
    host.send(tools.anchor(host))
    assert (shown(host)["status"], messages(host)) == ("anchored", [])


def test_the_hosts_own_words_stay_text_and_end_with_its_service(site: Site, host: Host) -> None:
    host.send((ANCHOR, b"\1\2\0\0\0\x3c\x1b[2Jgone"))
    watch.follow(site.folder)
    assert "\x1b" not in shown(host)["problem"] and "gone" in shown(host)["problem"]
    assert host.seen.warnings() == ["tpm-failing"]
    host.stop()
    host.start()
    host.stop()
    assert shown(host)["status"] == "stopped"
    host.seen.revoke(retire=True).raise_for_status()
    watch.follow(site.folder)
    assert (messages(host), host.seen.warnings()) == ([], [])


def test_a_host_without_a_tpm_has_no_anchor(site: Site) -> None:
    host = site.add_host()
    host.stop()
    assert shown(host) is None
    assert site.api.get(f"hosts/{host.sealer.log_id}/anchor").status_code == 404


def test_nothing_is_lost_or_repeated_across_a_crash_or_a_full_disk(
    tmp_path: Path, tools: Tools, monkeypatch: pytest.MonkeyPatch
) -> None:
    def fail(*_: object) -> None:
        raise DiskFull

    monkeypatch.setattr(judging, "BATCH", 1)
    with running_site(tmp_path / "data") as site:
        host = site.add_host()
        host.send(tools.anchor(host))
        tools.increment()
        tools.increment()
        host.send(tools.anchor(host))
        with monkeypatch.context() as patch:
            patch.setattr(judging.repository, "dequeue", fail)
            assert shown(host) is None
        site.crash()
        site.start()
        found = site.api.post("verify").json()["findings"]
        assert [finding["kind"] for finding in found] == ["tpm-rollback"]
        assert (len(site.ledger("host.tpm")), host.seen.alerts()) == (1, ["tpm-rollback"])
