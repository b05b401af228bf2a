"""The server's job: collateral for the quotes that wait, and each day anew for running cores."""

import time
from dataclasses import replace

from sealtrace.alerts.service import unwarn, warn
from sealtrace.assurance import repository
from sealtrace.assurance.schemas import PlatformFamily
from sealtrace.attestation import collateral, judging
from sealtrace.attestation.collateral import Source
from sealtrace.errors import BadInput, TooLarge, Unavailable
from sealtrace.folder import DataFolder

REFRESH_SECONDS = 86_400
RETRY_SECONDS = 60
WARNING_KIND = "collateral-failing"
REMEDY = (
    "Blocks are still sealed and kept, but new runs stay `software` until their quotes are judged. "
    "Check the service, or add a file with `sealtrace attestation add`."
)


class _Tries:
    def __init__(self, _: DataFolder) -> None:
        self.source: Source | None = None
        #: When each family was last asked for, and whether that gave current collateral.
        self.last: dict[str, tuple[float, bool]] = {}

    def is_due(self, family: PlatformFamily, is_wanted: bool, added_at: int, now: float) -> bool:
        tried_at, was_good = self.last.get(str(family), (0, True))
        if is_wanted or not was_good:
            return not 0 <= now - tried_at < RETRY_SECONDS
        return not 0 <= now - max(tried_at, added_at) < REFRESH_SECONDS


def fetch_when_due(folder: DataFolder, now: float | None = None) -> None:
    tries, now = folder.shared(_Tries), time.time() if now is None else now
    with folder.reading() as connection:
        if not (source := collateral.read_source(connection)):
            unwarn(folder, WARNING_KIND)
            return
        # A source that was just chosen has not been tried, and is asked at once.
        if source.tried_at is None or tries.source != replace(source, tried_at=None, failure=None):
            tries.source, tries.last = replace(source, tried_at=None, failure=None), {}
        wanted = collateral.families(connection, collateral.IS_WAITING)
        due = [
            family
            for family in collateral.families(
                connection, collateral.IS_WAITING | repository.IS_LIVE
            )
            if tries.is_due(
                family, family in wanted, collateral.last_added(connection, family), now
            )
        ]
    failure = None if due else source.failure
    for family in due:
        own = _fetch(folder, source, family, now)
        tries.last[str(family)], failure = (now, own is None), failure or own
    if due and not folder.progress.cancelled:
        with folder.transaction() as connection:
            collateral.note_try(connection, source, now, failure)
        judging.judge_due(folder, now)
    if failure:
        warn(folder, WARNING_KIND, failure, REMEDY)
    else:
        unwarn(folder, WARNING_KIND)


def _fetch(folder: DataFolder, source: Source, family: PlatformFamily, now: float) -> str | None:
    """Says what went wrong, if anything did."""
    # Imported here, as most servers have no source.
    from sealtrace.attestation.pccs import fetch

    try:
        text = fetch(source, family, lambda: folder.progress.cancelled)
        _, got = collateral.described(text, now)
    except Unavailable as error:
        return error.message
    except (BadInput, TooLarge):
        return "The collateral service gave something that is not collateral for SGX platforms."
    if (got["fmspc"], got["authority"]) != (family["fmspc"], family["authority"]):
        return f"The collateral service gave that of other platforms than {family['fmspc']}."
    if not got["is_current"]:
        return (
            f"The collateral service gave collateral for {got['valid_from']} to "
            f"{got['valid_until']}, which is not now; refresh its cache, or check our clock."
        )
    with folder.transaction() as connection:
        collateral.add(connection, text, now)
    return None
