"""Runs an import: seal into a staged log, commit it, index it, report."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress

from sqlalchemy import Connection

from sealtrace.checkpoints import service as checkpoints
from sealtrace.elastic.failures import ClusterFailure
from sealtrace.evidence import service as evidence
from sealtrace.evidence.custody import record_head
from sealtrace.evidence.repository import find as find_log
from sealtrace.folder import DataFolder
from sealtrace.imports import reports, repository
from sealtrace.imports.offers import Offer
from sealtrace.imports.schemas import ImportOptions, ImportReport
from sealtrace.imports.sealing import Staged, stage
from sealtrace.index.service import EarlyScans
from sealtrace.ledger.key import KeyUnusable
from sealtrace.ledger.service import record

# The sealed manifest lists them all.
_FILES_IN_LEDGER = 20


def import_files(
    folder: DataFolder, offers: Iterable[Offer], options: ImportOptions, total_bytes: int | None
) -> ImportReport:
    return complete(folder, stage(folder, offers, options, total_bytes), options["host"])


def complete(folder: DataFolder, staged: Staged, host: str | None) -> ImportReport:
    # Before the log counts, since a server's own round may then index it at once.
    early_scans = folder.shared(EarlyScans)
    early_scans[staged.log_id] = staged.scan
    try:
        log_id = register(folder, staged, host)
        try:
            report = reports.report(folder, log_id)
        except ClusterFailure as failure:
            # Left unreported: whoever imports the files again gets this import's report.
            return reports.pending(folder, log_id, failure.message)
    finally:
        early_scans.pop(staged.log_id, None)
    with folder.transaction() as connection:
        repository.mark_reported(connection, log_id)
    return report


def register(folder: DataFolder, staged: Staged, host: str | None) -> str:
    """Make all of the files count or none, and return the id of their log."""
    log_id, head, manifest, _ = staged
    fingerprint = hashlib.sha256(manifest).digest()
    with folder.reading() as connection:
        interrupted = repository.find_unreported(connection, fingerprint)
    if interrupted:
        # The same import is sealed already. A second copy would be reported as all duplicates.
        evidence.settle_stage(folder, log_id)
        return interrupted
    with evidence.registering_import(folder, log_id, head, host) as connection:
        repository.add_unreported(connection, log_id, fingerprint)
        _record(connection, log_id, host, manifest)
    # Without a server, nothing else would sign it. A fault of the ledger has its own alert.
    with suppress(checkpoints.LedgerBroken, KeyUnusable):
        checkpoints.publish(folder)
    return log_id


def _record(connection: Connection, log_id: str, host: str | None, manifest: bytes) -> None:
    files = json.loads(manifest)["files"]
    record(
        connection,
        "import",
        log=log_id,
        host=host,
        file_count=len(files),
        files=[{"path": f["path"], "sha256": f["sha256"]} for f in files[:_FILES_IN_LEDGER]],
        manifest_sha256=hashlib.sha256(manifest).hexdigest(),
    )
    log = find_log(connection, log_id)
    assert log
    record_head(connection, log)
