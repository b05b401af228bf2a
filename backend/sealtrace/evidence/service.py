"""Adding to the evidence, and citing it. Writes go: append, sync, commit the head, acknowledge."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import cast

from sqlalchemy import Connection

from sealtrace import _engine
from sealtrace.errors import BadInput, Conflict, NotFound, StorageFailure
from sealtrace.evidence import repository
from sealtrace.evidence.models import Assurance, Log, Receipt
from sealtrace.evidence.schemas import Citation, RecordText, SealState
from sealtrace.evidence.wording import iso_time
from sealtrace.folder import DataFolder
from sealtrace.text import lossless

# A log has one writer at a time. Logs share these locks, so their number stays fixed.
_WRITERS = [threading.Lock() for _ in range(64)]


def list_logs(folder: DataFolder) -> list[Log]:
    """Every log, in order of creation."""
    with folder.reading() as connection:
        return repository.list_all(connection)


def get_log(folder: DataFolder, log_id: str) -> Log:
    with folder.reading() as connection:
        log = repository.find(connection, log_id)
    if log is None:
        raise NotFound(f"There is no log {log_id[:64]}; check the id.")
    return log


@contextmanager
def registering_import(
    folder: DataFolder, log_id: str, head: str, host: str | None = None
) -> Iterator[Connection]:
    """Make a staged log count, in one transaction with what the `with` block writes.

    If the block raises or the commit fails, the log is discarded.
    """
    try:
        with folder.transaction() as connection:
            repository.add(connection, log_id, "import", host, head)
            yield connection
    finally:
        settle_stage(folder, log_id)


def settle_stage(folder: DataFolder, log_id: str) -> None:
    """Publish a staged log if its head is committed, and discard it if not."""
    with folder.reading() as connection:
        committed = repository.find(connection, log_id) is not None
    settle = _engine.publish_log if committed else _engine.discard_log
    settle(folder.evidence_path, log_id)


def settle_stale_stages(folder: DataFolder) -> None:
    """Clear up after imports that were killed. Only for when no import can be running."""
    for log_id in _engine.staged_logs(folder.evidence_path):
        settle_stage(folder, log_id)


def add_agent_log(connection: Connection, log_id: str, host: str) -> Log:
    """Start an empty log, as part of an enrolment. Its id pins the agent's keys."""
    head = _engine.empty_head(log_id)
    if repository.find(connection, log_id):
        raise Conflict("A log with these keys exists already; enrol with a new state folder.")
    return repository.add(connection, log_id, "agent", host, head)


def accept_block(folder: DataFolder, log_id: str, block: bytes) -> Receipt:
    """Verify one encoded block against its log's head. What is stored is durable on return."""
    with _writer(log_id):
        log = get_log(folder, log_id)
        if log.origin != "agent":
            return Receipt("refused", "the log is an import, which takes no more blocks", log)
        outcome, reason, head = _engine.accept_block(folder.evidence_path, log_id, log.head, block)
        return Receipt(outcome, reason, _commit_head(folder, log, head))


def recover_agent_logs(folder: DataFolder) -> None:
    """Drop torn writes, and adopt valid blocks that a head lacks, before any agent is served.

    `accept_block` does the same for its log, but an agent may never send another block.
    """
    for log in list_logs(folder):
        if log.origin != "agent":
            continue
        # One damaged log, which `verify` reports, must not keep the server from starting.
        with suppress(BadInput, StorageFailure):
            _commit_head(folder, log, _engine.recover_log(folder.evidence_path, log.id, log.head))


def cite(folder: DataFolder, log_id: str, indexes: Iterable[int]) -> Citation:
    """Records of a log, with the seal of each block that they are in, checked now."""
    log = get_log(folder, log_id)
    blocks = _engine.cite_records(folder.evidence_path, log_id, log.head, sorted(set(indexes)))
    records = [
        RecordText(log=log_id, block=block.number, record=index, text=_text(logged))
        for block in blocks
        for index, logged in block.records
    ]
    return {"records": records, "seals": [_seal_state(log, block) for block in blocks]}


def _seal_state(log: Log, block: _engine.CitedBlock) -> SealState:
    # The signed header outranks the database.
    assurance = log.assurance if block.problem else cast(Assurance, block.signer)
    return SealState(
        log=log.id,
        block=block.number,
        assurance=assurance,
        sealed_by="this server" if assurance == "server" else f"the agent on {log.host}",
        sealed_at=iso_time(block.time_micros),
        verified=block.problem is None,
        problem=block.problem,
    )


def _text(logged: bytes) -> str:
    return lossless(logged.removesuffix(b"\n").removesuffix(b"\r"))


def _writer(log_id: str) -> threading.Lock:
    return _WRITERS[hash(log_id) % len(_WRITERS)]


def _commit_head(folder: DataFolder, log: Log, head: str) -> Log:
    if head != log.head:
        with folder.transaction() as connection:
            repository.set_head(connection, log.id, head)
    return replace(log, head=head)
