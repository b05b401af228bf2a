"""The scrub: `verify`, then the index against the evidence. What it finds becomes alerts."""

import threading
import time

from sealtrace.alerts.failures import warn_of_failure
from sealtrace.alerts.service import raise_findings, unwarn
from sealtrace.clock import iso_second
from sealtrace.errors import Conflict
from sealtrace.evidence.freezer import frozen
from sealtrace.evidence.schemas import VERDICTS, Verification
from sealtrace.folder import DataFolder
from sealtrace.ledger import service as ledger
from sealtrace.ledger.entries import Entry
from sealtrace.scrub.schemas import ScrubStatus
from sealtrace.settings import service as settings
from sealtrace.verification.service import verify

#: After a start, returning agents need the server first. After a failure, its cause needs time.
PAUSE_SECONDS = 600


class _Scrubber:
    def __init__(self, _: DataFolder) -> None:
        self.running = threading.Lock()
        self.not_before = time.monotonic() + PAUSE_SECONDS


def scrub(folder: DataFolder) -> Verification:
    from sealtrace.index.service import forget_pruned
    from sealtrace.scrub.comparison import compare_index

    running = folder.shared(_Scrubber).running
    if not running.acquire(blocking=False):
        raise Conflict("A scrub is under way; wait for it, and see `sealtrace alerts list`.")
    try:
        result = verify(folder)
        with frozen(folder):
            forget_pruned(folder)
            findings, notes = compare_index(folder)
        # Each scrub's is news: an acknowledged difference must not hide a later one.
        for finding in findings:
            raise_findings(folder, [finding], key=f"{finding['host']} {time.time_ns()}")
        result["findings"] += findings
        result["findings"].sort(key=lambda finding: -VERDICTS.index(finding["verdict"]))
        result["notes"] += notes
        if findings:
            result["verdict"] = result["findings"][0]["verdict"]
        ledger.note(folder, "scrub", verdict=result["verdict"], blocks=result["blocks"])
    finally:
        running.release()
    unwarn(folder, "scrub-failed")
    return result


def scrub_when_due(folder: DataFolder) -> None:
    scrubber = folder.shared(_Scrubber)
    if time.monotonic() < scrubber.not_before or scrubber.running.locked():
        return
    last = _last(folder)
    if last and abs(time.time() - last.time / 1e6) < settings.current(folder)["scrub_hours"] * 3600:
        return
    try:
        scrub(folder)
    except Exception as error:
        scrubber.not_before = time.monotonic() + PAUSE_SECONDS
        warn_of_failure(folder, "scrub-failed", "The scrub could not finish.", error)
        raise


def status(folder: DataFolder) -> ScrubStatus:
    last = _last(folder)
    return ScrubStatus(
        finished_at=iso_second(last.time / 1e6) if last else None,
        verdict=last.details["verdict"] if last else None,
        running=folder.shared(_Scrubber).running.locked(),
    )


def _last(folder: DataFolder) -> Entry | None:
    with folder.reading() as connection:
        return ledger.newest_of(connection, "scrub")
