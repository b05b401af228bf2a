"""Takes blocks from an enrolled agent. Nothing here waits for the index."""

from sealtrace.agents import rollback
from sealtrace.alerts.service import raise_findings
from sealtrace.errors import (
    BadInput,
    Conflict,
    Forbidden,
    StorageFailure,
    Unauthorized,
    Unavailable,
    explain,
)
from sealtrace.evidence.models import Accepted
from sealtrace.fleet import alarms, challenges, health, marks, messages, wording
from sealtrace.fleet.coverage import LATE_SECONDS, Coverage
from sealtrace.fleet.live import RETURN_SECONDS, Fleet, LiveHost, Seen
from sealtrace.fleet.schemas import Acknowledgement
from sealtrace.folder import DataFolder
from sealtrace.ingest.service import accept_blocks

LOW_DISK_RETRY_SECONDS = 5


def identify_agent(folder: DataFolder, credential: str) -> LiveHost:
    host = folder.shared(Fleet).holder_of(credential)
    if host is None:
        raise Unauthorized(
            "This server knows no agent with that credential; check the server's address, or, if "
            "it was restored from a backup older than this enrolment, run "
            "`sealtrace-agent enrol --replace` with a new token."
        )
    refuse_revoked(host)
    return host


def refuse_revoked(host: LiveHost) -> None:
    # The reason stays with the admins: whoever has the key may be the reason.
    if host.is_revoked:
        raise Forbidden(
            "This host's key is revoked; ask the server's admin for a new token, "
            "and run `sealtrace-agent enrol --replace`.",
            code="revoked",
        )


def excuse(folder: DataFolder, host: LiveHost) -> None:
    """We have turned the host away, so its silence until it tries again is our own doing."""
    host.excused_until = folder.shared(Fleet).clock.steady() + RETURN_SECONDS


def upload(
    folder: DataFolder,
    host: LiveHost,
    body: bytes,
    *,
    lacks_from: int | None = None,
    bridge: int = 0,
    receipt: str | None = None,
) -> Acknowledgement:
    """Store blocks in the host's log, in order, up to the first that does not continue it.

    The body's first `bridge` bytes are handover seals. `receipt` is the highest that it holds.
    """
    fleet = folder.shared(Fleet)
    if bridge >= len(body):
        raise BadInput("The upload has no block in it; send at least one.")
    with host.writing:
        refuse_revoked(host)
        try:
            if doubtful := rollback.doubtful_receipt(host, receipt):
                rollback.check_receipt(folder, host, doubtful)
            _refuse_if_disk_is_low(folder, host)
            accepted = accept_blocks(
                folder, host.log.id, body[bridge:], lacks_from, body[:bridge], known=host.log
            )
        except Exception as error:
            if isinstance(known := explain(error), StorageFailure):
                excuse(folder, host)
                health.note_storing(folder, host, known)
            raise
        health.note_storing(folder, host, None)
        _take_note(folder, host, accepted)
    if accepted.findings:
        raise_findings(folder, accepted.findings, now=fleet.clock.now())
    _refuse_unless_continued(folder, host, accepted, lacks_from)
    signed = messages.receipt(folder, accepted.log, fleet.clock.now())
    return {"log": host.log.id, "blocks": accepted.log.blocks, "receipt": signed.hex()}


def _refuse_if_disk_is_low(folder: DataFolder, host: LiveHost) -> None:
    if health.is_disk_low(folder):
        excuse(folder, host)
        raise Unavailable(
            "The server's disk is nearly full; blocks wait in the spool until space is freed.",
            retry_after=LOW_DISK_RETRY_SECONDS,
        )


def _take_note(folder: DataFolder, host: LiveHost, accepted: Accepted) -> None:
    """The event loop takes the lock too, so what a host can make slow is done without it."""
    fleet, seen = folder.shared(Fleet), host.seen
    now, steady, was_running = fleet.clock.now(), fleet.clock.steady(), host.is_running
    with fleet.lock:
        host.log, host.blocks = accepted.log, accepted.log.blocks
        seen.contact, host.changed = now, True
        if accepted.outcome in ("conflict", "forged"):
            challenges.notice_contradiction(host)
        if not accepted.blocks:
            return
        host.quiet = host.excused_until = 0
        if accepted.lost:
            challenges.notice_hole(host, accepted.lost)
    for block in accepted.blocks:
        response = challenges.response_in(folder, host, block)
        after_hole = accepted.lost is not None and accepted.lost["last"] + 1 == block.number
        with fleet.lock:
            if seen.coverage is None:
                seen.coverage = Coverage.begin(block, now, host.unsaved.trail)
            else:
                seen.coverage.add(block, now, host.unsaved.trail, after_hole=after_hole)
            if response:
                challenges.take_response(host, response, block.number, steady)
    rules = next(filter(None, map(marks.rules, reversed(accepted.blocks))), None)
    with fleet.lock:
        if rules:
            seen.rules, host.unsaved.rule_lines = rules
        if seen.coverage and not host.alarms:
            seen.coverage.away = 0
        host.count_events(sum(block.events for block in accepted.blocks), steady)
        seen.lag, host.changed = _lag(seen, now), True
        challenges.notice_progress(host, steady)
        if rules or host.unsaved.trail.runs or host.is_running != was_running:
            fleet.save_soon = True


def _lag(seen: Seen, now: float) -> float:
    assert seen.coverage
    if seen.report and not seen.coverage.is_behind:
        # Finer, unless the host's clock has jumped since its last report.
        by_clock = now - seen.coverage.host_time + seen.report.clock_offset
        if 0 <= by_clock <= LATE_SECONDS:
            return by_clock
    return now - seen.coverage.until


def _refuse_unless_continued(
    folder: DataFolder, host: LiveHost, accepted: Accepted, lacks_from: int | None
) -> None:
    block, log = accepted.block, accepted.log
    match accepted.outcome:
        case "refused":
            raise BadInput(
                f"{'The upload' if block is None else f'Block {block}'} is refused "
                f"({accepted.reason}); check the host's disk, and whatever lies between it and "
                "the server."
            )
        case "conflict":
            raise Conflict(
                f"The host's key signed two different histories at block {block}, as a cloned or "
                "rolled-back state folder does, and the server keeps both; "
                "find out why, then run `sealtrace-agent enrol --replace`.",
                code="conflict",
                block=block,
            )
        case "forged":
            raise Conflict(
                f"Block {block} is signed with a key that belongs to a later block, and the server "
                "keeps it as proof; treat the host as broken into.",
                code="forged",
                block=block,
            )
        case "ahead" if lacks_from == log.blocks:
            fleet = folder.shared(Fleet)
            with fleet.judging:
                alarms.sound(folder, host, wording.missing_blocks(log, fleet.clock.now()))
            raise Conflict(
                f"The server needs block {log.blocks} next, and the host's spool no longer has it; "
                "restore the spool, or run `sealtrace-agent enrol --replace`.",
                code="missing-blocks",
                block=log.blocks,
            )
