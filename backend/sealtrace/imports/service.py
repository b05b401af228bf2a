"""Runs an import: seal into a staged log, commit it, index it, report."""

import hashlib
from collections.abc import Iterable, Iterator
from functools import partial

from sealtrace import _engine
from sealtrace.errors import BadInput
from sealtrace.evidence import service as evidence
from sealtrace.folder import DataFolder
from sealtrace.imports import reports, repository
from sealtrace.imports.offers import File, Offer
from sealtrace.imports.schemas import ImportOptions, ImportReport
from sealtrace.progress import Task

_MAX_HOST_LENGTH = 255


def import_files(
    folder: DataFolder, offers: Iterable[Offer], options: ImportOptions, total_bytes: int | None
) -> ImportReport:
    log_id = seal(folder, offers, options, total_bytes)
    report = reports.report(folder, log_id)
    with folder.transaction() as connection:
        repository.mark_reported(connection, log_id)
    return report


def seal(
    folder: DataFolder, offers: Iterable[Offer], options: ImportOptions, total_bytes: int | None
) -> str:
    """Store all of the files or none, and return the id of their log."""
    host = options["host"]
    if host is not None and not (host.strip() and len(host) <= _MAX_HOST_LENGTH):
        raise BadInput(
            f"The host's name is blank or longer than {_MAX_HOST_LENGTH} characters; "
            "give the name of the machine that wrote the logs."
        )
    with folder.progress.task("Sealing", total_bytes, "bytes") as task:
        log_id, head, manifest = _engine.seal_import(
            folder.evidence_path,
            _counted(offers, task),
            host,
            options["timezone"],
            options["date_order"],
        )
    fingerprint = hashlib.sha256(manifest).digest()
    with folder.reading() as connection:
        interrupted = repository.find_unreported(connection, fingerprint)
    if interrupted:
        # The same import is sealed already. A second copy would be reported as all duplicates.
        evidence.settle_stage(folder, log_id)
        return interrupted
    with evidence.registering_import(folder, log_id, head, host) as connection:
        repository.add_unreported(connection, log_id, fingerprint)
    return log_id


def _counted(offers: Iterable[Offer], task: Task) -> Iterator[Offer]:
    def read(file: File, size: int) -> bytes:
        piece = file.read(size)
        task.advance(len(piece))
        return piece

    for offer in offers:
        yield File(offer.path, partial(read, offer)) if isinstance(offer, File) else offer
