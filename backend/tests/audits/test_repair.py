"""A repair that is cut short can be repeated, and none goes against the ledger."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytest

from backend.tests.audits.peers import AuditedSite, Peer
from backend.tests.audits.test_recovery import events, folder_of, numbers, rewrite, seal, stored
from sealtrace.evidence import repository, service
from sealtrace.evidence.custody import record_head
from sealtrace.recovery import service as recovery
from sealtrace.recovery import storing


class Killed(BaseException):
    pass


@contextmanager
def killed_at(site: AuditedSite, module: Any, name: str) -> Iterator[None]:
    def kill(*_: object, **__: object) -> None:
        raise Killed

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):
        patch.setattr(module, name, kill)
        patch.setattr(recovery, "_record", lambda *_: None)
        yield
    site.crash()
    site.start()


def with_a_hole(site: AuditedSite) -> tuple[Peer, Peer]:
    """The server lacks block 3 of 7, which the holder has."""
    host, holder = site.add_peers("web", "holder")
    host.is_connected = False
    seal(host, 6)
    holder.keep(host, range(1, 3))
    holder.keep(host, range(4, 7))
    host.is_running = False
    host.seen.revoke(retire=True).raise_for_status()
    site.recover("web")
    holder.keep(host, range(3, 4))
    assert events(site) == 5
    return host, holder


def assert_whole(site: AuditedSite, host: Peer) -> None:
    [log] = site.recover("web")["logs"]
    assert (log["missing"], [it["kind"] for it in log["findings"]]) == ([], ["lost-blocks"])
    assert (stored(site, host), events(site)) == (b"".join(host.spool), 6)
    assert service.get_log(site.folder, host.log).stored_bytes == len(stored(site, host))
    assert not list(folder_of(site, host).glob("*.tmp"))


@pytest.mark.parametrize("step", ["draft", "rename", "head", "index"])
def test_a_crash_while_a_hole_is_filled(site: AuditedSite, step: str) -> None:
    host, _ = with_a_hole(site)
    [hole] = folder_of(site, host).glob("*.hole")
    content = hole.read_bytes()
    call = (recovery, "reindex") if step == "index" else (storing.repository, "move_heads")
    with killed_at(site, *call):
        recovery.recover(site.folder, "web")
    # The store's own steps are taken back, as far as the crash.
    if step in ("draft", "rename"):
        hole.write_bytes(content)
    if step == "draft":
        os.truncate(hole.with_suffix(".seg").rename(hole.with_suffix(".seg.tmp")), 300)
    assert_whole(site, host)


def test_a_crash_while_a_hole_is_narrowed_leaves_both_holes(site: AuditedSite) -> None:
    host, holder = site.add_peers("web", "holder")
    host.is_connected = host.is_running = False
    seal(host, 6)
    host.upload(host.spool[6], lacks_from=1).raise_for_status()
    [hole] = folder_of(site, host).glob("*.hole")
    content = hole.read_bytes()
    holder.keep(host, range(1, 3))
    with killed_at(site, storing.repository, "move_heads"):
        recovery.recover(site.folder, "web")
    hole.write_bytes(content)
    [log] = site.recover("web")["logs"]
    assert (numbers(log["missing"]), len(log["findings"]), events(site)) == ([(3, 5)], 1, 3)
    holder.keep(host, range(3, 6))
    assert_whole(site, host)


def test_a_crash_between_two_renames_loses_no_block_that_only_the_server_has(
    site: AuditedSite,
) -> None:
    host, holder = with_a_hole(site)
    site.recover("web")
    holder.replicas.clear()
    first, _, last = sorted(folder_of(site, host).glob("*.seg"))
    # The two were swapped. The last is back in its place, over what belongs in the first.
    first.rename(first.with_suffix(".seg.tmp"))
    shutil.copy(last, first)
    assert_whole(site, host)


def forked(site: AuditedSite) -> tuple[Peer, Peer, Peer, str]:
    """Another history parts at block 2. The ledger has the head after block 3, and then 6."""
    host, forger, honest = site.add_peers("web", "a-forger", "honest")
    seal(host, 1)
    head, twin = service.get_log(site.folder, host.log).head, host.sealer.clone()
    forger.keep(host, range(2, 5), [*host.spool, *(twin.seal([b"forged\n"], 0) for _ in range(3))])
    for blocks in (2, 3):
        seal(host, blocks)
        log = service.get_log(site.folder, host.log)
        with site.folder.transaction() as connection:
            record_head(connection, log)
    return host, forger, honest, head


def test_a_repair_takes_nothing_that_a_recorded_head_contradicts(site: AuditedSite) -> None:
    host, *_ = forked(site)
    rewrite(0, 1, 6)(next(folder_of(site, host).iterdir()), host.spool)
    [log] = site.recover("web")["logs"]
    assert numbers(log["missing"])[-1] == (3, 5)


def test_a_store_that_was_cut_back_gets_the_ledgers_history(site: AuditedSite) -> None:
    host, _, honest, head = forked(site)
    host.is_running = False
    honest.keep(host, range(2, 7))
    rewrite(0, 1)(next(folder_of(site, host).iterdir()), host.spool)
    with site.folder.transaction() as connection:
        logs = repository.logs
        connection.execute(logs.update().where(logs.c.id == host.log).values(head=head))
    site.crash()
    site.start()
    site.recover("web")
    assert stored(site, host) == b"".join(host.spool)
