"""What an admin must see to, though it says nothing against a host."""

import sqlalchemy as sa

from sealtrace.alerts.service import unwarn, warn
from sealtrace.assurance import repository
from sealtrace.assurance.repository import runs
from sealtrace.assurance.runs import WAITS_FOR_COLLATERAL, WAITS_FOR_POLICY
from sealtrace.attestation import wording
from sealtrace.evidence import repository as logs
from sealtrace.fleet.repository import agents
from sealtrace.folder import DataFolder

PENDING, OUTDATED = "attestation-pending", "attestation-outdated"
_OUTDATED_REMEDY = (
    "This run keeps its assurance, but the next would not get it. Update the host's microcode, "
    "or accept what `sealtrace attestation runs` shows after its restart."
)


def _shown(_: DataFolder) -> set[tuple[str, str]]:
    return set()


def show(folder: DataFolder) -> None:
    in_service = runs.c.log.in_(sa.select(agents.c.log).where(agents.c.revocation.is_(None)))
    is_pending = runs.c.reason.in_((*WAITS_FOR_COLLATERAL, *WAITS_FOR_POLICY))
    where = repository.IS_NEWEST, in_service, is_pending | runs.c.warning.is_not(None)
    with folder.reading() as connection:
        troubled = list(repository.select(connection, *where))
        names = {log.id: log.host for log in logs.list_all(connection)} if troubled else {}
    shown, current = folder.shared(_shown), set()
    for run in troubled:
        if outdated := wording.warning(run):
            kind, message, remedy = OUTDATED, outdated, _OUTDATED_REMEDY
        else:
            message = f"The host is `software` until its quote passes. {run.judgement.sentence}"
            kind, remedy = PENDING, wording.advice(run.judgement) or ""
        warn(folder, kind, message, remedy, run.log, names.get(run.log))
        current.add((kind, run.log))
    for kind, log in shown - current:
        unwarn(folder, kind, log)
    shown.clear()
    shown.update(current)
