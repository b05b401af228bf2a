"""Adding to a log. Writes go: append, sync, commit the head, acknowledge."""

from contextlib import suppress

from sealtrace import _engine
from sealtrace.alerts.service import raise_findings
from sealtrace.errors import BadInput, StorageFailure
from sealtrace.evidence.models import Accepted, Log
from sealtrace.evidence.service import get_log, list_logs
from sealtrace.folder import DataFolder
from sealtrace.ingest.commits import commit, writing


def accept_blocks(
    folder: DataFolder,
    log_id: str,
    body: bytes,
    lacks_from: int | None = None,
    bridge: bytes = b"",
    *,
    known: Log | None = None,
) -> Accepted:
    """Store an upload, up to the first block that does not continue its log. Durable on return.

    If `lacks_from` is the block that the log needs next, the log goes on without the blocks up to
    the first one offered, as long as the handover seals in `bridge` certify that one's key.

    `known` is the log as the last upload left it, which saves a read. Blocks past it are adopted.
    """
    if lacks_from is not None and not 0 <= lacks_from < 1 << 63:
        lacks_from = None
    with writing(folder, log_id):
        log = known or get_log(folder, log_id)
        if log.origin == "import":
            reason = "the log is an import, which takes no more blocks"
            return Accepted("refused", None, reason, log, [], None, [])
        path, by_server = folder.evidence_path, log.origin == "feed"
        taken = _engine.accept_blocks(path, log_id, log.head, body, lacks_from, bridge, by_server)
        return commit(folder, log, taken)


def recover_agent_logs(folder: DataFolder) -> None:
    """Drop torn writes, and adopt valid blocks that a head lacks, before any agent is served.

    `accept_blocks` does the same for its log, but an agent may never send another block.
    """
    for log in list_logs(folder):
        # One damaged log, which `verify` reports, must not keep the server from starting.
        with suppress(BadInput, StorageFailure), writing(folder, log.id):
            recover(folder, log)


def recover(folder: DataFolder, log: Log) -> Log:
    """Call it while `writing`, with the log as it is then."""
    if log.origin == "import":
        return log
    accepted = commit(folder, log, _engine.recover_log(folder.evidence_path, log.id, log.head))
    if accepted.findings:
        raise_findings(folder, accepted.findings)
    return accepted.log
