"""Rebuilds a host's logs from the replicas that its peers hold, and verifies them."""

import threading
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from sealtrace.alerts import incidents
from sealtrace.alerts.service import raise_findings
from sealtrace.audits import following, replicas, roster, spans, wording
from sealtrace.audits.live import Audits
from sealtrace.audits.repository import Result
from sealtrace.audits.schemas import RecoveredLog, Recovery, Source
from sealtrace.audits.spans import Spans
from sealtrace.errors import Conflict, despite_the_disk
from sealtrace.evidence.freezer import frozen
from sealtrace.evidence.schemas import VERDICTS, Finding
from sealtrace.fleet.hosts import list_hosts
from sealtrace.fleet.live import Fleet, LiveHost
from sealtrace.fleet.naming import SHORTEST_ID, log_of
from sealtrace.fleet.wording import revoked_key
from sealtrace.folder import RECOVERY_PREFIX, DataFolder
from sealtrace.index import indexing
from sealtrace.index.service import reindex
from sealtrace.ledger import heads
from sealtrace.ledger.service import note
from sealtrace.recovery.fetching import Fetcher, Holder
from sealtrace.recovery.storing import Storing, unfinished_path
from sealtrace.verification.service import verify_one

#: A peer drops its oldest replicas when it must, but has no cause to drop any this young.
YOUNG_SECONDS = 3600
#: The other branch is fetched for this many of a log's latest rollbacks.
MAX_FORKS = 4


class _Turn:
    def __init__(self, _: DataFolder) -> None:
        self.lock = threading.Lock()


def recover(folder: DataFolder, wanted: str) -> Recovery:
    hosts, started, turn = _hosts(folder, wanted), time.monotonic(), folder.shared(_Turn).lock
    if not turn.acquire(blocking=False):
        raise Conflict("Another recovery is under way; try again when it has ended.")
    try:
        with frozen(folder):
            following.catch_up(folder)
            roster.refresh(folder, heed_claims=False)
            done = [_recover_log(folder, host) for host in hosts]
        if any(is_unindexed for _, is_unindexed in done):
            reindex(folder, skip_damaged=True)
        for host in hosts:
            unfinished_path(folder, host).unlink(missing_ok=True)
    finally:
        turn.release()
    logs = [log for log, _ in done]
    stored = (spans.of_shown([*log["added"], *log["repaired"]]) for log in logs)
    return Recovery(
        complete=not any(log["missing"] for log in logs),
        verdict=VERDICTS[max(VERDICTS.index(log["verdict"]) for log in logs)],
        recovered_blocks=sum(map(spans.size, stored)),
        seconds=round(time.monotonic() - started, 3),
        logs=logs,
    )


def _hosts(folder: DataFolder, wanted: str) -> list[LiveHost]:
    """A host that was wiped has enrolled again, so its name means all its logs, oldest first."""
    fleet = folder.shared(Fleet)
    hosts = sorted(fleet.hosts(), key=lambda host: host.log.number)
    is_id = len(wanted) >= SHORTEST_ID and any(host.log.id.startswith(wanted) for host in hosts)
    named = [] if is_id else [host for host in hosts if host.name.lower() == wanted.lower()]
    return named or [fleet.host(log_of(list_hosts(folder)["hosts"], wanted))]


def _recover_log(folder: DataFolder, host: LiveHost) -> tuple[RecoveredLog, bool]:
    """Also says whether blocks are stored now that the index has passed over."""
    audits, before = folder.shared(Audits), host.blocks
    # As of now: a host that is alive goes on sealing, and will send those blocks itself.
    witnessed = audits.standing(host).witnessed
    with folder.reading() as connection:
        recorded = heads.recorded_head(connection, host.log.id)
        confirmed = replicas.confirmations(connection, host.log.number)
    keys = audits.standing(host).peer_keys
    with (
        TemporaryDirectory(prefix=RECOVERY_PREFIX, dir=folder.path) as scratch,
        folder.progress.task(f"Recovering {host.name}", None, "blocks") as task,
    ):
        fetcher = Fetcher(folder, host.log.id, keys, _holders(folder, host, confirmed), task)
        storing = Storing(folder, host, fetcher, Path(scratch))
        try:
            fetcher.take_inventories()
            storing.repair()
            forks = audits.standing(host).reported.get(wording.ROLLBACK, [])
            for first, _, _ in forks[-MAX_FORKS:]:
                storing.keep_other_branch(first)
            # A host in service may still send what nobody else has, and a hole would shut that out.
            storing.extend(
                may_skip=host.log.id in roster.out_of_service(folder.shared(Fleet).hosts())
            )
            _find_the_end(fetcher, host)
        except BaseException:
            with despite_the_disk():
                _record(folder, storing, None)
            raise
    following.catch_up(folder)
    sources, findings = _account(folder, host, fetcher.holders, confirmed)
    _conclude(folder, host, storing, findings)
    checked = verify_one(folder, host.log)
    verdict = next(iter(checked["logs"]), None)
    blocks = verdict["blocks"] if verdict else host.blocks
    pruned = spans.of_shown(verdict["pruned"] if verdict else [])
    present = spans.merged([*pruned, *spans.of_shown(verdict["provable"] if verdict else [])])
    sealed = max(blocks, recorded[0] if recorded else 0, witnessed, fetcher.signed_for)
    missing = spans.without([range(sealed)], present)
    offered = (
        spans.without(it.held or [], spans.merged(it.unproduced))
        for it in fetcher.holders
        if not it.problem
    )
    recovered = RecoveredLog(
        host={"name": host.name, "log": host.log.id},
        blocks_before=before,
        blocks=blocks,
        added=spans.shown(storing.added),
        repaired=spans.shown(storing.repaired),
        missing=spans.shown(missing),
        stranded=spans.shown(
            spans.merged(span for held in offered for span in spans.common(held, missing))
        ),
        pruned=spans.shown(pruned),
        set_aside=storing.set_aside,
        sources=sources,
        verdict=checked["verdict"],
        findings=checked["findings"] + findings,
    )
    _record(folder, storing, recovered)
    is_mended = bool(storing.repaired or storing.set_aside or storing.is_resumed)
    was_skipped = is_mended and host.log.number in indexing.position(folder.index).damaged
    return recovered, storing.has_filled_holes or was_skipped


def _holders(folder: DataFolder, host: LiveHost, confirmed: list[Result]) -> list[Holder]:
    """The roster, and whoever has left it but kept something. A replica proves itself."""
    audits, hosts = folder.shared(Audits), folder.shared(Fleet).hosts()
    confirmers = {result.auditor for result in confirmed}
    return [
        Holder(peer, address, audits.standing(peer).peer_keys)
        for peer in sorted(hosts, key=lambda peer: (peer.name, peer.log.number))
        if peer is not host and (address := audits.standing(peer).address)
        if peer.log.id in audits.roster.members or peer.log.number in confirmers
    ]


def _find_the_end(fetcher: Fetcher, host: LiveHost) -> None:
    """An inventory is only a peer's word, so each one's last block is asked for as proof."""
    ends = (holder.held[-1].stop for holder in fetcher.holders if holder.held)
    beyond = spans.merged(
        range(end - 1, end) for end in ends if end > max(host.blocks, fetcher.signed_for)
    )
    fetcher.fetch(beyond, lambda *_: True)


def _account(
    folder: DataFolder, host: LiveHost, holders: list[Holder], confirmed: list[Result]
) -> tuple[list[Source], list[Finding]]:
    sources, findings, now = [], [], folder.shared(Fleet).clock.now()
    # A replica under a key that we no longer have would pass for its holder's forgery.
    can_tell = not folder.shared(Audits).standing(host).has_dropped_keys
    for holder in holders:
        own = [result for result in confirmed if result.auditor == holder.host.log.number]
        owed = _owed(holder, own, now) if can_tell else []
        withheld = spans.merged(span for _, lacking in owed for span in lacking)
        if owed:
            findings.append(wording.withheld(holder.host, host, spans.shown(withheld), owed[-1][0]))
        if own or holder.held or holder.problem:
            source = Source(
                peer={"name": holder.host.name, "log": holder.host.log.id},
                reachable=holder.held is not None,
                held_blocks=spans.size(holder.held or []),
                fetched_blocks=holder.fetched_blocks,
                fetched_bytes=holder.fetched_bytes,
                bad_replicas=holder.bad_replicas,
                withheld=spans.shown(withheld),
                problem=holder.problem,
            )
            sources.append(source)
    return sources, findings


def _owed(holder: Holder, confirmed: list[Result], now: float) -> list[tuple[Result, Spans]]:
    """Its confirmations that it did not honour, by its signed answers, and nothing excuses."""
    if holder.held is None or not holder.has_signed:
        return []
    produced = spans.without(holder.held, spans.merged(holder.unproduced))
    kept = ((it, spans.merged(range(*span) for span in it.kept or [])) for it in confirmed)
    lacking = [(result, spans.without(own, spans.around(produced, own))) for result, own in kept]
    due_after = min([now - YOUNG_SECONDS, *(result.time for result, gone in lacking if not gone)])
    excused = spans.merged([range(holder.dropped)])
    owed = ((result, spans.without(gone, excused)) for result, gone in lacking)
    return [(result, gone) for result, gone in owed if gone and result.time > due_after]


def _conclude(
    folder: DataFolder, host: LiveHost, storing: Storing, findings: list[Finding]
) -> None:
    lasting = list(findings)
    if storing.added and host.revocation and host.is_revoked:
        lasting.append(revoked_key(host.log, host.revocation))
    with folder.transaction() as connection:
        for finding in lasting:
            incidents.add(connection, finding["log"] or "", finding)
    raise_findings(folder, lasting, now=folder.shared(Fleet).clock.now())


def _record(folder: DataFolder, storing: Storing, recovered: RecoveredLog | None) -> None:
    """Without a verdict, it was broken off."""
    note(
        folder,
        "log.recover",
        log=storing.host.log.id,
        host=storing.host.name,
        added=spans.size(storing.added),
        repaired=spans.size(storing.repaired),
        missing=spans.size(spans.of_shown(recovered["missing"])) if recovered else None,
        peers=[holder.host.name for holder in storing.fetcher.holders if holder.fetched_blocks],
        set_aside=[*storing.set_aside],
        verdict=recovered["verdict"] if recovered else None,
    )
