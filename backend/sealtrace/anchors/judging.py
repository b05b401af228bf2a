"""Works off the queue, each log's anchors in order.

Alerts are raised first, and the rest is one transaction. After a crash between the two the same
records are judged again, and saying the same twice changes no alert.
"""

from __future__ import annotations

import threading
import time

from sealtrace import _engine
from sealtrace.actor import acting_as
from sealtrace.alerts import incidents
from sealtrace.alerts import service as alerts
from sealtrace.anchors import findings, repository
from sealtrace.anchors.repository import Queued, Standing
from sealtrace.clock import iso_millisecond
from sealtrace.errors import despite_the_disk
from sealtrace.evidence import custody
from sealtrace.evidence import repository as logs
from sealtrace.evidence.models import Log
from sealtrace.evidence.schemas import Finding
from sealtrace.folder import DataFolder
from sealtrace.ledger.entries import JSON
from sealtrace.ledger.service import entries_of, record
from sealtrace.text import printable

PINNED = "host.tpm"
#: Of one log at a time, so that no host keeps the others waiting.
BATCH = 64


class Judging:
    def __init__(self, _: DataFolder) -> None:
        #: Held while a standing is read, changed and saved.
        self.lock = threading.Lock()


@acting_as("server")
def catch_up(folder: DataFolder, only: str | None = None) -> None:
    """Judge all that was acknowledged before this call, of every log or of `only` one."""
    with folder.reading() as connection:
        waiting = repository.last_waiting(connection)
    ends = {log: last + 1 for log, last in waiting.items() if only in (None, log)}
    while ends:
        ends = {log: end for log, end in ends.items() if _judge_batch(folder, log, end)}


def _judge_batch(folder: DataFolder, log_id: str, end: int) -> bool:
    """Whether there may be more before block `end`. What the disk fails waits for the next call."""
    with folder.shared(Judging).lock, despite_the_disk():
        with folder.reading() as connection:
            rows = repository.waiting(connection, log_id, BATCH)
            log, standing = logs.find(connection, log_id), repository.find(connection, log_id)
        if not (log and rows):
            return False
        judge = Judge(folder, log, standing or Standing(log_id), is_anchored=standing is not None)
        for row in rows:
            judge.take(row)
        judge.commit(rows)
        return len(rows) == BATCH and rows[-1].block < end
    return False


def sound_stopped(folder: DataFolder, log: Log, standing: Standing, how: str, block: int) -> None:
    if not standing.stopped:
        standing.stopped = findings.stopped(log, standing, how, block)
        alerts.raise_findings(folder, [standing.stopped])


def end_stopped(folder: DataFolder, standing: Standing, why: str) -> None:
    if standing.stopped:
        alerts.end(folder, standing.log, findings.STOPPED, why, iso_millisecond(time.time()))
        standing.stopped = None


class Judge:
    """Takes one log's records in order."""

    def __init__(
        self, folder: DataFolder, log: Log, standing: Standing, *, is_anchored: bool
    ) -> None:
        self._folder, self._log, self._standing = folder, log, standing
        #: Whether the log has ever spoken of a TPM.
        self._is_anchored = is_anchored
        self._last = _engine.read_anchor(standing.record).reading if standing.record else None
        self.lasting: list[Finding] = []
        self._pins: list[dict[str, JSON]] = []

    def take(self, row: Queued) -> None:
        standing, log = self._standing, self._log
        if row.block < (standing.block or 0):
            # It fills a hole that the anchors have gone past.
            return
        if row.record is None:
            if self._is_anchored and row.run != standing.run:
                how = "ran and stopped without one anchor"
                sound_stopped(self._folder, log, standing, how, row.block)
            return
        self._is_anchored = True
        read = _engine.read_anchor(row.record)
        flaw, path = read.flaw, self._folder.evidence_path
        if read.reading:
            flaw = read.reading.misfit(path, log.id, log.head, row.block, standing.block)
        if flaw:
            self._refuse(row, flaw)
            return
        # Whoever has no anchor to show cannot put off the next.
        if read.interval_seconds and (read.reading or not self._last):
            standing.interval_seconds = read.interval_seconds
        if read.reading:
            self._accept(row, read.reading)
        else:
            standing.problem = f"The agent says: {printable(read.failure or '')}"

    def commit(self, rows: list[Queued]) -> None:
        alerts.raise_findings(self._folder, self.lasting)
        with self._folder.transaction() as connection:
            for finding in self.lasting:
                incidents.add(connection, self._log.id, finding)
            for pin in self._pins:
                record(connection, PINNED, log=self._log.id, host=self._log.host, **pin)
            if self._is_anchored:
                repository.save(connection, self._standing)
            repository.dequeue(connection, rows)

    def _refuse(self, row: Queued, flaw: str) -> None:
        standing = self._standing
        if not standing.is_refusing:
            self.lasting.append(findings.bad_anchor(self._log, standing, row, flaw))
        standing.is_refusing, standing.problem = True, f"Its last anchor was refused: {flaw}."

    def _accept(self, row: Queued, new: _engine.AnchorReading) -> None:
        standing, old = self._standing, self._last
        found = new.break_after(old) if old else None
        if old and found and not (found == "counter-jumped" and self._has_hole_before(row)):
            self.lasting.append(findings.broken(self._log, standing, row, found, old, new))
        if not old or found in ("other-key", "other-counter"):
            self._pin(row, new)
        elif new.pcrs != old.pcrs:
            standing.boot_changed_at = time.time()
        end_stopped(self._folder, standing, f"Block {row.block} has an anchor again.")
        standing.anchors += 1
        standing.problem, standing.is_refusing = None, False
        standing.block, standing.run = row.block, row.run
        standing.time_micros, standing.record, self._last = row.time_micros, row.record, new

    def _pin(self, row: Queued, new: _engine.AnchorReading) -> None:
        self._standing.pinned_at = time.time()
        self._pins.append(
            {
                "block": row.block,
                "key": new.key.hex(),
                "counter_index": new.counter_index,
                "counter": str(new.counter),
                "replaces": self._last.key.hex() if self._last else None,
            }
        )

    def _has_hole_before(self, row: Queued) -> bool:
        """Lost blocks may have held the values between, and have a finding of their own."""
        with self._folder.reading() as connection:
            lost = [loss.get("first") for loss in entries_of(connection, custody.LOST, row.log)]
        since = self._standing.block or 0
        return any(isinstance(first, int) and since < first < row.block for first in lost)
