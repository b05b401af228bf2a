"""The first step of an import. It needs no database, so it can begin before they are loaded."""

from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from threading import Thread
from typing import NamedTuple

from sealtrace import _engine
from sealtrace.errors import BadInput
from sealtrace.folder import DataFolder
from sealtrace.imports.offers import Offer
from sealtrace.imports.schemas import ImportOptions

_MAX_HOST_LENGTH = 255
#: Less is sealed before a second thread could have done anything.
OVERLAP_BYTES = 16 << 20


class Staged(NamedTuple):
    """A log that is on disk, and that counts once it is registered."""

    log_id: str
    head: str
    manifest: bytes
    scan: _engine.EarlyScan


def stage(
    folder: DataFolder, offers: Iterable[Offer], options: ImportOptions, total_bytes: int | None
) -> Staged:
    host = options["host"]
    if host is not None and not (host.strip() and len(host) <= _MAX_HOST_LENGTH):
        raise BadInput(
            f"The host's name is blank or longer than {_MAX_HOST_LENGTH} characters; "
            "give the name of the machine that wrote the logs."
        )
    preparing = Thread(target=_prepare, args=(folder,))
    if (total_bytes or 0) > OVERLAP_BYTES:
        preparing.start()
    try:
        with folder.progress.task("Sealing", total_bytes, "bytes") as task:
            settings = (host, options["timezone"], options["date_order"])
            return Staged(
                *_engine.seal_import(folder.evidence_path, iter(offers), *settings, task.advance)
            )
    finally:
        if preparing.is_alive():
            preparing.join()


def _prepare(folder: DataFolder) -> None:
    """Loads and opens what the next steps need. They meet any error again, and report it."""
    with suppress(Exception):
        import_module("sealtrace.imports.service")
        with folder.reading(), folder.index.local_cursor():
            pass
