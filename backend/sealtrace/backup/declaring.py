"""Declares that a data folder went back in time, so that hosts' receipts raise no alarm."""

from contextlib import suppress

from sealtrace.auth.repository import credentials
from sealtrace.backup.schemas import Restore
from sealtrace.checkpoints import audit
from sealtrace.checkpoints import service as checkpoints
from sealtrace.errors import BadInput, Conflict
from sealtrace.evidence.service import list_logs
from sealtrace.folder import DataFolder
from sealtrace.ingest.service import recover_agent_logs
from sealtrace.ledger import anchor, repository
from sealtrace.ledger.key import server_key
from sealtrace.settings import service as settings
from sealtrace.verification.service import verify

MAX_REASON = 1000


def declare(folder: DataFolder, reason: str) -> Restore:
    """For a folder that was put back by other means."""
    check_reason(reason)
    server_key(folder)
    for finding in audit.check_entries(folder):
        raise Conflict(
            f"{finding['message'].removesuffix('.')}, which no restore explains; "
            "restore a backup with `sealtrace restore BACKUP` instead."
        )
    with folder.reading() as connection:
        kept = repository.size(connection)
        left, signed = anchor.read(folder), repository.newest_checkpoints(connection, 1)
        if left and not repository.holds(connection, left):
            # Only the database went back, and it has signed nothing since.
            kept = signed[0].size if signed and signed[0] else 0
    return _declare(folder, kept, None, None, reason)


def declare_unpacked(folder: DataFolder, taken_at: str, digest: str, reason: str | None) -> Restore:
    with folder.reading() as connection:
        kept = repository.size(connection)
    return _declare(folder, kept, taken_at, digest, reason)


def check_reason(reason: str) -> None:
    if not reason.strip() or len(reason) > MAX_REASON:
        raise BadInput(
            f"The reason is blank or longer than {MAX_REASON:,} characters; "
            "say in a sentence why the data folder was put back."
        )


def _declare(
    folder: DataFolder, kept: int, taken_at: str | None, digest: str | None, reason: str | None
) -> Restore:
    recover_agent_logs(folder)
    # These come before the declaration, so that a crash cannot leave it standing without them.
    with folder.transaction() as connection:
        connection.execute(credentials.delete())
    retention_days = settings.current(folder)["retention_days"]
    settings.change(folder, {"retention_days": None})
    checkpoint = checkpoints.start_epoch(
        folder, kept, taken_at=taken_at, backup=digest, reason=reason, heads=_agents_heads(folder)
    )
    verified = verify(folder)
    return Restore(
        path=str(folder.path),
        taken_at=taken_at,
        digest=digest,
        epoch=checkpoint.epoch,
        verdict=verified["verdict"],
        logs=len(verified["logs"]),
        blocks=verified["blocks"],
        rolled_back=_rolled_back(taken_at, retention_days),
    )


def _agents_heads(folder: DataFolder) -> dict[str, int]:
    heads = {}
    for log in list_logs(folder):
        # A damaged head is for `verify` to report.
        with suppress(ValueError, KeyError, TypeError, OverflowError):
            if log.origin == "agent":
                heads[log.id] = log.blocks
    return heads


def _rolled_back(taken_at: str | None, retention_days: int | None) -> list[str]:
    after = f"after {taken_at or 'the copy was made'}"
    sentences = [
        f"Hosts send again the blocks that they sealed {after}, if they still hold them. "
        "Any others show as `gaps`.",
        f"Hosts, enrolment tokens, API tokens and accounts that were revoked {after} work again, "
        "as do the passwords and roles of that time. Revoke or change them again now.",
        f"A host that enrolled {after} is unknown here. Make a token with `sealtrace hosts token`, "
        "and run `sealtrace-agent enrol --replace` with it on that host.",
        f"Imports, legal holds, settings, alerts and ledger entries from {after} are gone. "
        "If the old folder can be read, `sealtrace ledger list --data OLD` lists what was done.",
        "Everyone is signed out.",
    ]
    if retention_days is not None:
        sentences.append(
            "Retention is switched off, so that it deletes nothing that a lost legal hold covered. "
            f"Check the holds, then run `sealtrace settings set retention_days {retention_days}`."
        )
    return sentences
