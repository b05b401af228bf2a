"""Finds imports and their files by id, in the evidence alone."""

import re

from sealtrace import _engine
from sealtrace.errors import NotFound
from sealtrace.evidence.models import Log
from sealtrace.evidence.service import list_logs
from sealtrace.folder import DataFolder
from sealtrace.imports.schemas import SHORT_ID_DIGITS
from sealtrace.ledger.service import note

_FILE_ID = re.compile(rf"([0-9a-f]{{{SHORT_ID_DIGITS}}})-f([0-9]{{1,9}})")


def file_id(log: Log, number: int) -> str:
    return f"{log.id[:SHORT_ID_DIGITS]}-f{number}"


def import_logs(folder: DataFolder) -> list[Log]:
    return [log for log in list_logs(folder) if log.origin == "import"]


def find_import(folder: DataFolder, import_id: str) -> Log:
    """By its id, or by any start of the id that no other import shares."""
    found = [log for log in import_logs(folder) if import_id and log.id.startswith(import_id)]
    if len(found) != 1:
        cause = "More than one import starts with" if found else "There is no import"
        raise NotFound(f"{cause} '{import_id[:64]}'; see `sealtrace imports list`.")
    return found[0]


def open_original(folder: DataFolder, file_id: str) -> _engine.Original:
    if parts := _FILE_ID.fullmatch(file_id):
        for log in import_logs(folder):
            if log.id.startswith(parts[1]) and (
                original := _engine.Original.open(
                    folder.evidence_path, log.id, log.head, int(parts[2])
                )
            ):
                note(folder, "export", log=log.id, file=file_id, path=original.path)
                return original
    raise NotFound(
        f"There is no imported file '{file_id[:64]}'; `sealtrace imports show` lists files' ids."
    )
