"""Deletes old evidence. Each step goes: check the blocks, tell the ledger, leave a hole, delete.

After a crash at any point the log verifies, and the next run finishes the step.
"""

import json
import threading
import time
from contextlib import suppress
from typing import Any

from sealtrace import _engine
from sealtrace.checkpoints import service as checkpoints
from sealtrace.clock import iso_second
from sealtrace.errors import Conflict, StorageFailure
from sealtrace.evidence import custody, pruned_spans, stretches
from sealtrace.evidence import service as evidence
from sealtrace.evidence.freezer import Frozen, thawed
from sealtrace.evidence.models import Log
from sealtrace.evidence.schemas import BlockSpan
from sealtrace.evidence.stretches import Stretch
from sealtrace.folder import DataFolder
from sealtrace.imports.repository import mark_reported
from sealtrace.ingest.commits import writing
from sealtrace.ingest.service import recover
from sealtrace.ledger.key import KeyUnusable
from sealtrace.ledger.service import newest_of, record
from sealtrace.monitors import repository as monitors
from sealtrace.progress import Task
from sealtrace.retention.claims import claimants, claims_on
from sealtrace.retention.schemas import Pruned, PrunedLog, Spared
from sealtrace.settings.service import current

DAY_SECONDS = 86400


class _Runs:
    def __init__(self, folder: DataFolder) -> None:
        self.lock = threading.Lock()
        with folder.reading() as connection:
            newest = newest_of(connection, custody.PRUNED)
        self.last_at = newest.time / 1e6 if newest else 0.0


def prune_when_due(folder: DataFolder, now: float | None = None) -> None:
    """The job. It prunes once a day, as the index may then be built anew."""
    now, runs = time.time() if now is None else now, folder.shared(_Runs)
    is_due = abs(now - runs.last_at) >= DAY_SECONDS and not runs.lock.locked()
    if is_due and current(folder)["retention_days"] is not None:
        with suppress(Frozen):
            prune(folder, now=now)


def prune(folder: DataFolder, dry_run: bool = False, now: float | None = None) -> Pruned:
    if (days := current(folder)["retention_days"]) is None:
        raise Conflict(
            "All evidence is kept, as no retention is set; "
            "set one with `sealtrace settings set retention_days DAYS`."
        )
    now, runs = time.time() if now is None else now, folder.shared(_Runs)
    cutoff = max(now - days * DAY_SECONDS, 0)
    if not runs.lock.acquire(blocking=False):
        raise Conflict("Evidence is being pruned already; wait for that to end.")
    try:
        with folder.progress.task("Pruning", None, "blocks") as task:
            every = evidence.list_logs(folder)
            logs = [_prune_log(folder, log, cutoff, dry_run, task) for log in every]
    finally:
        runs.lock.release()
    result = Pruned(
        dry_run=dry_run,
        before=iso_second(cutoff),
        blocks=sum(span["last"] + 1 - span["first"] for log in logs for span in log["pruned"]),
        bytes=sum(log["bytes"] for log in logs),
        logs=[log for log in logs if log["pruned"] or log["spared"]],
    )
    if not dry_run:
        runs.last_at = now
        if result["blocks"]:
            _conclude(folder)
    return result


def _prune_log(folder: DataFolder, log: Log, cutoff: float, dry_run: bool, task: Task) -> PrunedLog:
    result = PrunedLog(
        log=log.id, origin=log.origin, host=log.host, pruned=[], records=0, bytes=0, spared=[]
    )
    try:
        old = list(stretches.received_before(folder, log, cutoff))
    except StorageFailure as error:
        # One damaged log, which `verify` reports, must not keep the others from being pruned.
        result["spared"].append(Spared(first=0, last=0, reason=error.message))
        return result
    if not dry_run:
        _finish_interrupted(folder, log)
    for stretch in old:
        task.advance(stretch.last + 1 - stretch.first)
        outcome = _prune_stretch(folder, stretch, dry_run)
        if isinstance(outcome, str):
            _join(result["spared"], Spared(first=stretch.first, last=stretch.last, reason=outcome))
        else:
            _join(result["pruned"], BlockSpan(first=stretch.first, last=stretch.last))
            result["records"] += outcome["records"]
            result["bytes"] += outcome["bytes"]
    return result


def _finish_interrupted(folder: DataFolder, log: Log) -> None:
    with folder.reading() as connection:
        recorded = custody.pruned_holes(connection, log.id)
    if not recorded:
        return
    with thawed(folder), folder.reading() as connection:
        # A claim may have come since, and what is left could still be saved by hand.
        if not claims_on(connection, log):
            _engine.finish_pruning(folder.evidence_path, log.id, recorded)


def _prune_stretch(folder: DataFolder, stretch: Stretch, dry_run: bool) -> dict[str, Any] | str:
    """What the store says that it deletes, or the reason why the stretch stays."""
    log = stretch.log
    if claim := _claim(folder, stretch):
        return claim
    try:
        # This reads all of the blocks, so it is done before anyone is made to wait.
        plan = _engine.Pruning(
            folder.evidence_path, log.id, log.head, stretch.first, stretch.last + 1
        )
    except StorageFailure as error:
        return error.message
    planned: dict[str, Any] = json.loads(plan.describe())
    if dry_run:
        return _claim(folder, stretch, planned["sealed"]) or planned
    with thawed(folder), writing(folder, log.id):
        if claim := _claim(folder, stretch, planned["sealed"]):
            return claim
        is_last = stretch.last + 1 == log.blocks
        if is_last and recover(folder, evidence.get_log(folder, log.id)).head != log.head:
            return "The host has just sent more blocks."
        _record(folder, stretch, planned)
        plan.carry_out()
    return planned


def _claim(folder: DataFolder, stretch: Stretch, sealed: list[int] | None = None) -> str | None:
    """A claim counts by either clock: blocks can wait on their host for a long time."""
    times: list[tuple[float, float]] = [(stretch.received_from, stretch.received_until)]
    if sealed:
        times.append((sealed[0] // 1_000_000, sealed[1] // 1_000_000))
    with folder.reading() as connection:
        names = claimants(connection, stretch, times)
    return f"Kept for {' and '.join(names)}." if names else None


def _record(folder: DataFolder, stretch: Stretch, planned: dict[str, Any]) -> None:
    with folder.transaction() as connection:
        record(
            connection,
            custody.PRUNED,
            log=stretch.log.id,
            first=stretch.first,
            last=stretch.last,
            records=planned["records"],
            bytes=planned["bytes"],
            received_from=iso_second(stretch.received_from),
            received_until=iso_second(stretch.received_until),
            retention_days=current(folder)["retention_days"],
            hole_sha256=planned["digest"],
        )
        pruned_spans.add_span(connection, stretch)
        monitors.forget_pruned(connection, stretch.log.id, stretch.first, stretch.last)
        # Importing the same files again must not be taken for resuming this import.
        mark_reported(connection, stretch.log.id)


def _join(spans: list[Any], span: BlockSpan) -> None:
    """Adds a span, or lengthens the last if the two differ only in their blocks."""
    if spans and spans[-1] == {**span, "first": spans[-1]["first"], "last": span["first"] - 1}:
        spans[-1]["last"] = span["last"]
    else:
        spans.append(span)


def _conclude(folder: DataFolder) -> None:
    from sealtrace.index.service import forget_pruned

    # Without a server, nothing else would sign this. A fault of the ledger has its own alert.
    with suppress(checkpoints.LedgerBroken, KeyUnusable):
        checkpoints.publish(folder)
    forget_pruned(folder)
