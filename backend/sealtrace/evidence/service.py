"""Which logs there are, and how a new one comes to count."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection

from sealtrace import _engine
from sealtrace.errors import Conflict, NotFound
from sealtrace.evidence import custody, repository
from sealtrace.evidence.models import Log
from sealtrace.folder import DataFolder
from sealtrace.ledger.service import note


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


def note_lost_by_restore(folder: DataFolder, log_id: str, blocks: int) -> None:
    """A receipt from before a declared restore shows that the server once had this many blocks."""
    with folder.reading() as connection:
        if custody.had_before_restore(connection, log_id) >= blocks:
            return
    note(folder, custody.RESTORED_AWAY, log=log_id, blocks=blocks)
