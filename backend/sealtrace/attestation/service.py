"""What the routes and commands ask for."""

import time

from sealtrace.assurance import levels, repository
from sealtrace.assurance.repository import runs
from sealtrace.assurance.schemas import AttestationPolicy
from sealtrace.attestation import collateral, judging, policy, wording
from sealtrace.attestation.schemas import (
    CollateralSummary,
    CoreRunPage,
    FleetAttestation,
    HostAttestation,
)
from sealtrace.errors import BadInput
from sealtrace.fleet.hosts import in_order
from sealtrace.fleet.live import Fleet
from sealtrace.folder import DataFolder
from sealtrace.ledger.service import record


def list_hosts(folder: DataFolder) -> FleetAttestation:
    judging.catch_up(folder)
    with folder.reading() as connection:
        newest = repository.select(connection, repository.IS_NEWEST)
        latest = {run.log: wording.describe(run) for run in newest}
    hosts = [
        HostAttestation(
            host=host.name,
            log=host.log.id,
            assurance=levels.newest(folder, host.log),
            latest=latest.get(host.log.id),
        )
        for host in in_order(folder.shared(Fleet))
    ]
    return {"hosts": hosts}


def list_runs(folder: DataFolder, log_id: str, before: int | None, limit: int) -> CoreRunPage:
    host = folder.shared(Fleet).host(log_id)
    judging.catch_up(folder)
    where = [runs.c.log == log_id, *([] if before is None else [runs.c.first_block < before])]
    with folder.reading() as connection:
        found = list(repository.select(connection, *where, newest=True, limit=limit + 1))
    return CoreRunPage(
        host=host.name,
        log=log_id,
        runs=list(map(wording.describe, found[:limit])),
        next=found[limit - 1].first_block if found[limit:] else None,
    )


def change_policy(folder: DataFolder, wanted: AttestationPolicy) -> AttestationPolicy:
    wanted = policy.checked(wanted)
    with folder.transaction() as connection:
        if wanted != policy.read(connection):
            policy.write(connection, wanted)
            repository.make_due(connection, runs.c.quote_block.is_not(None))
    judging.judge_due(folder)
    return wanted


def add_collateral(folder: DataFolder, text: str) -> CollateralSummary:
    now = time.time()
    _, summary = collateral.described(text, now)
    if not summary["is_current"]:
        raise BadInput(
            f"This collateral is for {summary['valid_from']} to {summary['valid_until']}, and a "
            "quote is judged as of now; fetch it again, or check the server's clock."
        )
    with folder.transaction() as connection:
        collateral.add(connection, text, now)
        record(
            connection,
            "attestation.collateral",
            fmspc=summary["fmspc"],
            sha256=summary["sha256"],
            valid_until=summary["valid_until"],
        )
    judging.judge_due(folder)
    return summary
