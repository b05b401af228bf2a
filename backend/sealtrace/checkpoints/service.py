"""Signing checkpoints, and judging those that others hold.

A restore starts a new epoch. Within one, every checkpoint extends the one before it.
"""

import threading
import time
from typing import Literal

from sqlalchemy import Connection

from sealtrace.checkpoints import findings
from sealtrace.errors import BadInput, Conflict
from sealtrace.evidence.custody import has_grown, record_head
from sealtrace.evidence.repository import list_all
from sealtrace.evidence.schemas import Finding
from sealtrace.folder import DataFolder
from sealtrace.ledger import anchor, merkle, notes, repository
from sealtrace.ledger.ed25519 import PublicKey
from sealtrace.ledger.entries import JSON
from sealtrace.ledger.key import KeyUnusable, server_key
from sealtrace.ledger.notes import Checkpoint
from sealtrace.ledger.service import entries_of, newest_of, note, record

Judgement = Literal["ours", "not-ours", "restored-away", "conflicting"]

KEY_KIND = "ledger.key"
RESTORE_KIND = "restore"


class LedgerBroken(Conflict):
    def __init__(self, finding: Finding) -> None:
        super().__init__(
            f"{finding['message'].removesuffix('.')}, so no checkpoint is signed; "
            "`sealtrace verify` says what to do."
        )
        self.finding = finding


class _Published:
    def __init__(self, folder: DataFolder) -> None:
        self.lock = threading.Lock()
        with folder.reading() as connection:
            self.epoch = max(_restores(connection), default=0)
            self.latest = next(iter(repository.newest_checkpoints(connection, 1)), None)


def epoch(folder: DataFolder) -> int:
    return folder.shared(_Published).epoch


def latest(folder: DataFolder) -> Checkpoint:
    """Signs the epoch's first checkpoint if need be, so do not call it in a transaction."""
    state = folder.shared(_Published)
    return state.latest if state.latest and state.latest.epoch == state.epoch else publish(folder)


def publish(folder: DataFolder) -> Checkpoint:
    """Record the heads that have moved, and sign all entries. With no news, nothing is written."""
    try:
        with folder.shared(_Published).lock:
            return _publish(folder)
    except KeyUnusable as error:
        _alert(folder, findings.key_unusable(error))
        raise
    except LedgerBroken as error:
        _alert(folder, error.finding)
        raise


def start_epoch(folder: DataFolder, kept_entries: int, **details: JSON) -> Checkpoint:
    """Declare a restore: checkpoints beyond the first `kept_entries` entries may be lost."""
    state, key = folder.shared(_Published), server_key(folder)
    with state.lock:
        left = anchor.read(folder)
        left = left if left and left.is_signed_by(key) else None
        new = max(time.time_ns() // 1000, state.epoch + 1, left.epoch + 1 if left else 0)
        note(
            folder,
            RESTORE_KIND,
            epoch=new,
            kept_entries=kept_entries,
            previous_checkpoint=left.note if left else None,
            **details,
        )
        state.epoch = new
        return _publish(folder, alerting=False)


def consistency(folder: DataFolder, old_size: int, new_size: int) -> list[bytes]:
    with folder.reading() as connection:
        size = repository.size(connection)
        if not 0 <= old_size <= new_size <= size:
            raise BadInput(
                f"There is no proof from size {old_size} to {new_size}; "
                f"give two sizes in rising order, up to the ledger's {size}."
            )
        return merkle.consistency_proof(repository.subtrees(connection), old_size, new_size)


def judge(folder: DataFolder, note: bytes) -> Judgement:
    """`not-ours` is junk or a bad signature, which anyone can make, and says nothing."""
    checkpoint = notes.parse(note)
    if checkpoint is None:
        return "not-ours"
    try:
        if not checkpoint.is_signed_by(server_key(folder)):
            return "not-ours"
    except KeyUnusable:
        return "not-ours"
    with folder.reading() as connection:
        return _judge_signed(connection, checkpoint)


def anchor_findings(
    connection: Connection, anchored: Checkpoint | None, key: PublicKey
) -> list[Finding]:
    """Read the anchor before `connection` is opened, or a new checkpoint could come between."""
    if anchored and anchored.is_signed_by(key):
        if _judge_signed(connection, anchored) == "conflicting":
            return [findings.rolled_back(anchored, repository.size(connection))]
        return []
    # A crash can keep the first checkpoint from its file. The second waits for that file.
    return [findings.anchor_lost()] if repository.newest_checkpoints(connection, 2)[1:] else []


def _judge_signed(connection: Connection, checkpoint: Checkpoint) -> Judgement:
    if repository.holds(connection, checkpoint):
        return "ours"
    restores = _restores(connection)
    kept_since = [kept for started, kept in restores.items() if started > checkpoint.epoch]
    if not kept_since:
        return "conflicting"
    # A later restore can drop a whole epoch, with the entry that declared it.
    epoch_survives = checkpoint.epoch == 0 or checkpoint.epoch in restores
    return (
        "conflicting" if epoch_survives and checkpoint.size <= min(kept_since) else "restored-away"
    )


def _restores(connection: Connection) -> dict[int, int]:
    """Each declared epoch, and how many entries it kept of the one before."""
    declared = {}
    for details in entries_of(connection, RESTORE_KIND):
        match details:
            case {"epoch": int(started), "kept_entries": int(kept)}:
                declared[started] = kept
    return declared


def _publish(folder: DataFolder, alerting: bool = True) -> Checkpoint:
    state, key = folder.shared(_Published), server_key(folder)
    anchored = anchor.read(folder)
    with folder.reading() as connection:
        problems = anchor_findings(connection, anchored, key)
        stored = repository.newest_checkpoints(connection, 1)
        grown = [log for log in list_all(connection) if has_grown(connection, log)]
        names_key = newest_of(connection, KEY_KIND) is not None
    for problem in problems:
        if problem["verdict"] == "tampered":
            raise LedgerBroken(problem)
        if alerting:
            _alert(folder, problem)
    previous = stored[0] if stored else None
    if stored and not (previous and previous.is_signed_by(key)):
        raise LedgerBroken(findings.bad_checkpoint())
    if previous and previous != anchored:
        anchor.write(folder, previous)
    if grown or not names_key:
        with folder.transaction() as connection:
            if not names_key:
                record(connection, KEY_KIND, algorithm="ed25519", public=key.public.hex())
            for log in grown:
                record_head(connection, log)
    state.latest = _sign_committed(folder, state.epoch, previous)
    return state.latest


def _sign_committed(folder: DataFolder, epoch: int, previous: Checkpoint | None) -> Checkpoint:
    with folder.reading() as connection:
        size, subtrees = repository.size(connection), repository.subtrees(connection)
        root = merkle.root(subtrees, size)
        if previous and previous.epoch >= epoch:
            proof = merkle.consistency_proof(subtrees, previous.size, size)
            if not merkle.is_consistent(proof, previous.size, previous.root, size, root):
                raise LedgerBroken(findings.rolled_back(previous, size))
            if size == previous.size:
                return previous
    checkpoint = notes.sign(server_key(folder), epoch, size, root)
    with folder.transaction() as connection:
        repository.add_checkpoint(connection, checkpoint, time.time_ns() // 1000)
    anchor.write(folder, checkpoint)
    return checkpoint


def _alert(folder: DataFolder, finding: Finding) -> None:
    # Loaded late: every import signs a checkpoint, and hardly any raises an alert.
    from sealtrace.alerts.service import raise_findings

    # The same fault in a later epoch is news.
    raise_findings(folder, [finding], f"epoch {epoch(folder)}" if epoch(folder) else None)
