"""Commits the heads of agents' logs. Uploads that finish together share one sync."""

import json
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, replace

from sealtrace import _engine
from sealtrace.anchors import intake as anchors
from sealtrace.assurance import intake as core_runs
from sealtrace.evidence import custody, repository
from sealtrace.evidence.findings import Explainer
from sealtrace.evidence.models import Accepted, BlockNote, Log
from sealtrace.evidence.schemas import BlockSpan
from sealtrace.folder import DataFolder
from sealtrace.monitors import repository as monitors
from sealtrace.reduction import acts

#: While several hosts send, commits are this far apart, so that each serves more of them.
GATHER_SECONDS = 0.03


@dataclass
class _Move:
    old: Log
    new: Log
    notes: list[BlockNote]
    is_settled: bool = False
    failure: BaseException | None = None


class _Heads:
    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._writers: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._waiting: list[_Move] = []
        self._committing = threading.Lock()
        self._last_logs: set[str] = set()
        self._last_at = 0.0

    def writer(self, log_id: str) -> threading.Lock:
        with self._lock:
            return self._writers[log_id]

    def move(self, old: Log, new: Log, notes: list[BlockNote]) -> None:
        """Whoever gets to commit takes along all who have arrived meanwhile."""
        move = _Move(old, new, notes)
        with self._lock:
            self._waiting.append(move)
        with self._committing:
            if not move.is_settled:
                if self._last_logs != {new.id}:
                    time.sleep(max(self._last_at + GATHER_SECONDS - time.monotonic(), 0))
                self._commit_waiting()
        if move.failure:
            raise move.failure

    def _commit_waiting(self) -> None:
        with self._lock:
            moves, self._waiting = self._waiting, []
        self._last_logs, self._last_at = {move.new.id for move in moves}, time.monotonic()
        failure = None
        try:
            with self._folder.transaction() as connection:
                pairs = [(move.old, move.new) for move in moves]
                repository.move_heads(connection, pairs, int(time.time()))
                for move in moves:
                    anchors.queue(connection, move.new.id, move.notes)
                    monitors.enqueue(connection, move.new.id, move.notes)
        except BaseException as error:
            failure = error
        for move in moves:
            move.is_settled, move.failure = True, failure


def writing(folder: DataFolder, log_id: str) -> threading.Lock:
    """A log has one writer at a time."""
    return folder.shared(_Heads).writer(log_id)


def commit(folder: DataFolder, old: Log, taken: _engine.Taken) -> Accepted:
    """Make what the store has written count. If this fails, the log's next writer adopts it."""
    log, notes = replace(old, head=taken.head), [BlockNote(*note) for note in taken.blocks]
    accepted = Accepted(taken.outcome, taken.block, taken.reason, log, notes, None, [])
    acts.take_note(folder, log.id, notes)
    core_runs.take_note(folder, old, notes)
    trouble = json.loads(taken.trouble) if taken.trouble else None
    losses: list[custody.Loss] = []
    if trouble and trouble["lost"]:
        # A hole and the ledger's excuse for it come to count together.
        with folder.transaction() as connection:
            repository.move_heads(connection, [(old, log)], int(time.time()))
            anchors.queue(connection, log.id, notes)
            monitors.enqueue(connection, log.id, notes)
            losses = [custody.record_loss(connection, log.id, lost) for lost in trouble["lost"]]
    elif notes:
        folder.shared(_Heads).move(old, log, notes)
    if not trouble:
        return accepted
    explain = Explainer(log, "The blocks that the server has stored are not affected.")
    found = [*map(explain.loss, losses), *map(explain.gap, trouble["gaps"]["listed"])]
    if proof := trouble["proof"]:
        custody.record_proof(folder, log.id, proof)
        found.append(explain.proof(proof))
    lost = BlockSpan(first=losses[-1]["first"], last=losses[-1]["last"]) if losses else None
    return replace(accepted, lost=lost, findings=found)
