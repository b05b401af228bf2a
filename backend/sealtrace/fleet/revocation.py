"""Ending an enrolment: by distrusting its key, or only by no longer expecting its blocks."""

from sealtrace.actor import current_actor
from sealtrace.alerts import incidents
from sealtrace.alerts.service import raise_findings
from sealtrace.clock import iso_second
from sealtrace.errors import BadInput, Conflict
from sealtrace.evidence.service import get_log
from sealtrace.fleet import alarms, challenges, hosts, repository, saving, wording
from sealtrace.fleet.live import Fleet, LiveHost
from sealtrace.fleet.schemas import HostDetail, Revocation, RevocationRequest
from sealtrace.folder import DataFolder
from sealtrace.ledger.service import record


def revoke(folder: DataFolder, log_id: str, request: RevocationRequest) -> HostDetail:
    """It cannot be undone, but a later one may distrust more."""
    fleet = folder.shared(Fleet)
    host, reason = fleet.host(log_id), wording.checked_remark(request["reason"], "reason")
    if not reason:
        raise BadInput("The reason is empty; say why, for the ledger.")
    with host.writing:
        log = get_log(folder, log_id)
        first = _first_distrusted(host, request, log.blocks)
        at = iso_second(fleet.clock.now())
        revocation = Revocation(at=at, by=current_actor(), reason=reason, from_block=first)
        is_stored = first is not None and first < log.blocks
        found = [wording.revoked_key(log, revocation)] if is_stored else []
        with folder.transaction() as connection:
            repository.set_revocation(connection, log_id, revocation)
            kind = "host.retire" if first is None else "host.revoke"
            record(connection, kind, log=log_id, host=host.name, from_block=first, reason=reason)
            for finding in found:
                incidents.add(connection, log_id, finding)
        with fleet.lock:
            host.revocation = revocation
            challenges.fail(host, "The host was taken out of service before it answered.")
    host.wake()
    raise_findings(folder, found, now=fleet.clock.now())
    with fleet.judging:
        alarms.settle(folder, host)
    saving.save(folder)
    return hosts.show_host(folder, log_id)


def _first_distrusted(host: LiveHost, request: RevocationRequest, blocks: int) -> int | None:
    """`None` for a retirement."""
    if request.get("retire"):
        if "from_block" in request:
            raise BadInput("A retired host's key stays trusted; give a block or retire, not both.")
        if host.revocation:
            raise Conflict(f"{host.name} is out of service since {host.revocation['at']} already.")
        return None
    first = request.get("from_block", blocks)
    if not 0 <= first <= blocks:
        raise BadInput(f"{host.name} has no block {first}; choose from 0 to its next, {blocks}.")
    if host.revocation and (old := host.revocation["from_block"]) is not None and first >= old:
        raise Conflict(
            f"{host.name} is revoked from block {old} on already; "
            "only an earlier block would change that."
        )
    return first
