"""`sealtrace recover`, against peers that are honest, dead or lying."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from backend.tests.audits.peers import AuditedSite, Peer
from backend.tests.in_process import LocalCli
from sealtrace import _engine
from sealtrace.recovery import storing
from sealtrace.retention.service import prune


def event(serial: int) -> bytes:
    return f'type=USER msg=audit(1700000000.000:{serial}): pid=1 uid=0 msg="x"\n'.encode()


def seal(host: Peer, blocks: int) -> range:
    first = len(host.spool)
    for number in range(first, first + blocks):
        host.send(event(number))
    return range(first, len(host.spool))


def wipe(host: Peer) -> None:
    host.is_running = False


def stored(site: AuditedSite, host: Peer) -> bytes:
    return b"".join(path.read_bytes() for path in sorted(folder_of(site, host).glob("*.seg")))


def folder_of(site: AuditedSite, host: Peer) -> Path:
    return site.folder.evidence_path / host.log


def numbers(spans: list[Any]) -> list[tuple[int, int]]:
    return [(span["first"], span["last"]) for span in spans]


def events(site: AuditedSite) -> int:
    return site.get("events/count", query="auditd.message_type:user")["count"]


def test_a_wiped_host_is_recovered_whole_and_evenly(
    site: AuditedSite, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(storing, "WINDOW_BLOCKS", 24)
    host, *holders = site.add_peers("web", "one", "two", "three")
    host.is_connected = False
    seal(host, 59)
    host.audit(holders[0])
    for holder in holders:
        holder.keep(host, range(30))
        holder.keep(host, range(30, 61))
    wipe(host)
    [again] = site.add_peers("web")

    result = site.recover("web")
    old, new = result["logs"]
    assert (result["complete"], result["recovered_blocks"], old["verdict"]) == (True, 60, "intact")
    assert (new["host"]["log"], new["added"]) == (again.log, [])
    assert stored(site, host) == b"".join(host.spool)
    shares = [source["fetched_blocks"] for source in old["sources"]]
    assert sum(shares) == 60 and max(shares) - min(shares) <= 2
    assert events(site) == 59
    assert site.get("audits/results", auditor=host.log)["results"][0]["outcome"] == "passed"
    assert site.ledger("log.recover")[1]["peers"] == ["one", "three", "two"]
    assert site.recover(host.log[:8])["recovered_blocks"] == 0
    assert not list(site.path.glob("recovery-*"))


def test_other_holders_make_up_for_bad_ones(site: AuditedSite) -> None:
    host, *holders = site.add_peers("web", "babbler", "corrupt", "eraser", "honest")
    babbler, corrupt, eraser, honest = holders
    host.is_connected = False
    seal(host, 8)
    for holder in holders:
        holder.audit(host, range(1, 9))
    honest.keep(host, range(9, 13))
    wipe(host)
    babbler.babble = b"\xff" * 64
    [(blocks, replica)] = corrupt.replicas[host.log]
    corrupt.replicas[host.log] = [(blocks, replica[:-1] + bytes([replica[-1] ^ 1]))]
    eraser.replicas.clear()

    [log] = site.recover("web")["logs"]
    assert (numbers(log["added"]), log["missing"]) == ([(1, 12)], [])
    sources = {source["peer"]["name"]: source for source in log["sources"]}
    assert not sources["babbler"]["reachable"] and sources["corrupt"]["bad_replicas"]
    assert (sources["honest"]["fetched_blocks"], numbers(sources["eraser"]["withheld"])) == (
        12,
        [(1, 8)],
    )
    assert [it.seen.alerts() for it in holders] == [
        [],
        ["replica-withheld"],
        ["replica-withheld"],
        [],
    ]
    assert eraser.seen.verdict()[:2] == ("suspicious", ["replica-withheld"])


def test_neither_the_network_nor_its_own_limits_frame_a_holder(site: AuditedSite) -> None:
    host, *holders = site.add_peers("web", "cut", "replayed", "garbled", "crowded")
    cut, replayed, garbled, crowded = holders
    recorded: list[bytes] = []

    def replay(frames: list[bytes]) -> list[bytes]:
        recorded[:] = recorded or frames
        return recorded

    replayed.wire = replay
    site.recover("web")
    host.is_connected = False
    for holder in holders:
        holder.audit(host, range(1, 2))
    cut.wire = lambda frames: frames[-1:]
    garbled.wire = lambda frames: [it[:-1] + b"?" if len(it) > 99 else it for it in frames]
    crowded.replicas.clear()
    crowded.dropped = 2
    [log] = site.recover("web")["logs"]
    assert [it["withheld"] for it in log["sources"]] == [[]] * 4
    assert sum(bool(it["problem"]) for it in log["sources"]) == 3
    assert [holder.seen.alerts() for holder in holders] == [[]] * 4


def test_a_host_cannot_frame_the_holder_of_an_unreadable_replica(
    site: AuditedSite,
) -> None:
    host, holder = site.add_peers("web", "holder")
    host.is_connected = False
    holder.audit(host)
    sealed = host.sealer.replica(host.spool[1:], _engine.RecoveryKey(bytes(32)).public)
    holder.replicas[host.log] = [(range(1, 2), sealed)]
    [log] = site.recover("web")["logs"]
    [source] = log["sources"]
    assert (numbers(log["missing"]), source["withheld"], holder.seen.alerts()) == ([(1, 1)], [], [])
    assert source["problem"].startswith("The host gave it a bad replica")


def test_the_history_that_a_rollback_replaced_is_kept(site: AuditedSite) -> None:
    host, holder, other = site.add_peers("web", "holder", "a-later-holder")
    saved, host.is_connected = host.sealer.clone(), False
    seal(host, 3)
    holder.audit(host, range(5))
    erased, host.sealer, host.is_connected = host.spool[1:], saved, True
    del host.spool[1:]
    other.keep(host, seal(host, 5))
    [log] = site.recover("web")["logs"]
    assert {"audit-rollback", "conflict"} <= {finding["kind"] for finding in log["findings"]}
    [kept] = (folder_of(site, host) / "conflicts").iterdir()
    assert (kept.read_bytes(), stored(site, host)) == (b"".join(erased), b"".join(host.spool))


def flip(segment: Path, blocks: list[bytes]) -> None:
    content = bytearray(segment.read_bytes())
    content[len(b"".join(blocks[:4])) - 1] ^= 1
    segment.write_bytes(content)


def rewrite(*order: int) -> Callable[[Path, list[bytes]], object]:
    return lambda segment, blocks: segment.write_bytes(b"".join(blocks[at] for at in order))


HARMS: dict[str, tuple[Callable[[Path, list[bytes]], object], list[tuple[int, int]]]] = {
    "changed": (flip, [(3, 3)]),
    "removed": (rewrite(0, 1, 4, 5), [(2, 3)]),
    "reordered": (rewrite(0, 2, 1, 3, 4, 5), []),
    "cut": (lambda segment, blocks: segment.write_bytes(b"".join(blocks[:5])[:-9]), [(4, 5)]),
    "deleted": (lambda segment, _: shutil.rmtree(segment.parent), [(0, 5)]),
}


def test_a_damaged_store_is_repaired_and_the_damage_kept(site: AuditedSite) -> None:
    holder, *hosts = site.add_peers("holder", *HARMS)
    for host, (harm, repaired) in zip(hosts, HARMS.values(), strict=True):
        holder.keep(host, range(seal(host, 5).stop))
        [segment] = folder_of(site, host).iterdir()
        harm(segment, host.spool)
        damaged = [segment.read_bytes()] if segment.exists() else []

        [log] = site.recover(host.name)["logs"]
        assert (log["verdict"], numbers(log["repaired"])) == ("intact", repaired), host.name
        assert [(site.path / path).read_bytes() for path in log["set_aside"]] == damaged
        assert host.seen.alerts(), "the damage stays on record"
        seal(host, 1)
        assert stored(site, host) == b"".join(host.spool)
    assert events(site) == 6 * len(hosts)


def test_what_nobody_holds_stays_missing_and_another_branch_is_not_used(site: AuditedSite) -> None:
    host, holder = site.add_peers("web", "holder")
    seal(host, 1)
    branch = [*host.spool, host.sealer.clone().seal([b"forged\n"], 0)]
    seal(host, 5)
    holder.keep(host, range(2, 3), branch)
    holder.keep(host, range(4, 5))
    rewrite(0, 1, 3, 6)(next(folder_of(site, host).iterdir()), host.spool)

    [log] = site.recover("web")["logs"]
    assert (numbers(log["repaired"]), numbers(log["missing"])) == ([(4, 4)], [(2, 2), (5, 5)])
    assert log["verdict"] == "tampered"
    holder.keep(host, range(7))
    assert site.recover("web")["verdict"] == "intact"
    assert stored(site, host) == b"".join(host.spool)


def test_a_hole_is_left_only_for_a_retired_host_and_is_filled_later(site: AuditedSite) -> None:
    host, holder = site.add_peers("web", "holder")
    host.is_connected = False
    seal(host, 6)
    holder.keep(host, range(1, 3))
    holder.keep(host, range(4, 7))
    wipe(host)
    [log] = site.recover("web")["logs"]
    assert [numbers(log[it]) for it in ("added", "missing", "stranded")] == [
        [(1, 2)],
        [(3, 6)],
        [(4, 6)],
    ]

    host.seen.revoke(retire=True).raise_for_status()
    [log] = site.recover("web")["logs"]
    assert (numbers(log["added"]), numbers(log["missing"]), events(site)) == ([(4, 6)], [(3, 3)], 5)

    holder.keep(host, range(3, 4))
    result = site.recover("web")
    assert (result["complete"], events(site)) == (True, 6)
    assert [it["kind"] for it in result["logs"][0]["findings"]] == ["lost-blocks"]
    assert stored(site, host) == b"".join(host.spool)


def test_a_hole_is_filled_from_its_start_as_far_as_the_copies_go(site: AuditedSite) -> None:
    host, holder = site.add_peers("web", "holder")
    host.is_connected = False
    seal(host, 7)
    wipe(host)
    host.upload(host.spool[7], lacks_from=1).raise_for_status()
    for held, missing, count in [((3, 5), [(1, 6)], 1), ((1, 3), [(5, 6)], 5), ((5, 7), [], 7)]:
        holder.keep(host, range(*held))
        [log] = site.recover("web")["logs"]
        assert (numbers(log["missing"]), events(site)) == (missing, count)
        assert [(it["kind"], *numbers([it["blocks"]])) for it in log["findings"]] == [
            ("lost-blocks", (1, 6))
        ]
    assert stored(site, host) == b"".join(host.spool)


def test_pruning_is_never_undone(site: AuditedSite) -> None:
    host, holder = site.add_peers("web", "holder")
    holder.keep(host, range(seal(host, 3).stop))
    site.api.patch("settings", json={"retention_days": 1}).raise_for_status()
    prune(site.folder, now=site.clock.now() + 3 * 86400)
    result = site.recover("web")
    assert (result["complete"], numbers(result["logs"][0]["pruned"])) == (True, [(0, 3)])
    [hole] = folder_of(site, host).iterdir()
    hole.unlink()
    assert site.recover("web")["verdict"] == "tampered"
    assert stored(site, host) == b""


def test_the_command_and_its_exit_codes(site: AuditedSite) -> None:
    host, holder = site.add_peers("web", "holder")
    host.is_connected = False
    holder.keep(host, seal(host, 2))
    seal(host, 1)
    holder.audit(host)
    site.recover("holder")
    assert site.api.post("audits/recover", json={"host": "wbe"}).status_code == 404
    cli = LocalCli(site.path)

    def run(code: int, *flags: str) -> bytes:
        site.stop()
        try:
            return cli.run("recover", "web", *flags, code=code).stdout
        finally:
            site.start()

    assert b"Missing   3-4" in run(3)
    holder.keep(host, range(3, 4))
    assert json.loads(run(0, "--json"))["complete"]
    holder.replicas.clear()
    next(folder_of(site, host).iterdir()).unlink()
    assert b"TAMPERED" in run(1)
