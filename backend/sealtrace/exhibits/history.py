"""The exhibits that were made. The ledger is their only record."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

from sealtrace.exhibits.schemas import Exhibit, ExhibitList
from sealtrace.fingerprints import fingerprint
from sealtrace.folder import DataFolder
from sealtrace.ledger import repository
from sealtrace.masking.service import for_viewer

KIND = "exhibit.create"
PREVIEW_KIND = "exhibit.preview"


def list_exhibits(
    folder: DataFolder, case: int | None = None, before: int | None = None, limit: int = 100
) -> ExhibitList:
    with folder.reading() as connection:
        wanted = (
            described(number, entry.actor, entry.details)
            for number, entry in repository.of_kind(connection, KIND, newest=True)
            if (before is None or number < before) and case in (None, entry.details["case"])
        )
        found = list(islice(wanted, limit + 1))
    if mask := for_viewer(folder):
        for exhibit in found:
            exhibit["title"] = mask.text(exhibit["title"])
    following = found[limit - 1]["entry"] if len(found) > limit else None
    return ExhibitList(exhibits=found[:limit], next=following)


def described(entry: int, actor: str, details: Mapping[str, Any]) -> Exhibit:
    return Exhibit(
        entry=entry,
        title=details["title"],
        scope=details["scope"],
        case=details["case"],
        records=details["records"],
        withheld=details["withheld"],
        size=details["size"],
        sha256=details["sha256"],
        fingerprint=fingerprint(bytes.fromhex(details["sha256"])),
        created_at=details["created_at"],
        created_by=actor,
    )
