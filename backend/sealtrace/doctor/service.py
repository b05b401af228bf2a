"""Runs every check. One that cannot run has failed, and keeps no other from running."""

import time
from collections.abc import Callable

from sealtrace.doctor import cluster, serving, storage
from sealtrace.doctor.audits import auditing
from sealtrace.doctor.outcomes import Outcome, diagnosis, failed, refused
from sealtrace.doctor.schemas import Diagnosis
from sealtrace.doctor.stamps import stamping
from sealtrace.errors import explain
from sealtrace.folder import PLACEMENT_FILE, DataFolder

Examination = Callable[[DataFolder, float], Outcome]

CHECKS: dict[str, Examination] = {
    "folder": storage.permissions,
    "fsync": storage.syncing,
    "database": storage.database,
    "disk": storage.disk,
    "ledger": storage.ledger,
    "stamps": stamping,
    "index": storage.index,
    "scrub": storage.scrub,
    "backup": storage.backup,
    "certificate": serving.certificate,
    "hosts": serving.hosts,
    "audits": auditing,
    "clocks": serving.clocks,
    "alerts": serving.alerts,
    "health": serving.health,
    "delivery": serving.delivery,
    "open-files": serving.open_files,
    "admin": serving.admin,
}


def diagnose(folder: DataFolder, now: float | None = None) -> Diagnosis:
    at = time.time() if now is None else now
    outcomes: dict[str, Outcome] = {}
    has_cluster = (folder.path / PLACEMENT_FILE).exists()
    for name, check in (
        CHECKS | ({"elasticsearch": cluster.cluster} if has_cluster else {})
    ).items():
        outcome = _run(check, folder, at)
        # A damaged database stops most checks in the same way, which is said once.
        if outcome.status != "failed" or outcome not in outcomes.values():
            outcomes[name] = outcome
    return diagnosis(outcomes)


def _run(check: Examination, folder: DataFolder, now: float) -> Outcome:
    try:
        return check(folder, now)
    except Exception as error:
        if known := explain(error):
            return refused(known)
        reason = str(getattr(error, "orig", error)).partition("\n")[0][:200]
        return failed(
            f"Something stored cannot be read ({type(error).__name__}: {reason}).",
            "Run `sealtrace verify`; if that finds nothing, please report this as a bug.",
        )
