"""Hosts remember what the server signed, and so catch it when it goes back on its word."""

from sealtrace.alerts import incidents
from sealtrace.alerts.service import raise_findings
from sealtrace.checkpoints import service as checkpoints
from sealtrace.evidence.models import Log
from sealtrace.evidence.schemas import Finding
from sealtrace.evidence.service import get_log, note_lost_by_restore
from sealtrace.fleet import messages, wording
from sealtrace.fleet.live import Fleet, LiveHost
from sealtrace.fleet.messages import Receipt
from sealtrace.folder import DataFolder
from sealtrace.ledger.service import record


def doubtful_receipt(host: LiveHost, header: str | None) -> Receipt | None:
    """The presented receipt, if it seems to promise what the store lacks. This is quick."""
    try:
        receipt = messages.read_receipt(bytes.fromhex(header or ""), host.log.id)
    except ValueError:
        return None
    return receipt if receipt and _is_broken(receipt, host.log) else None


def check_receipt(folder: DataFolder, host: LiveHost, receipt: Receipt) -> None:
    """Call it before the host's blocks are stored again, with `host.writing` held."""
    # While the host sends again what was lost, each upload presents the same receipt.
    if receipt.signed == host.broken_receipt or not messages.is_ours(folder, receipt):
        return
    log = get_log(folder, host.log.id)
    if not _is_broken(receipt, log):
        return
    if receipt.epoch >= checkpoints.epoch(folder):
        _report(folder, host, wording.store_rolled_back(log, receipt), receipt.signed.hex())
    elif receipt.blocks > log.blocks:
        note_lost_by_restore(folder, log.id, receipt.blocks)
    host.broken_receipt = receipt.signed


def check_note(folder: DataFolder, host: LiveHost, note: str) -> checkpoints.Judgement:
    judgement = checkpoints.judge(folder, note.encode(errors="replace"))
    if judgement == "conflicting":
        now = folder.shared(Fleet).clock.now()
        _report(folder, host, wording.conflicting_checkpoint(host.log, now), note)
    return judgement


def _is_broken(receipt: Receipt, log: Log) -> bool:
    blocks = log.blocks
    return receipt.blocks > blocks or (receipt.blocks == blocks and receipt.last_id != log.last_id)


def _report(folder: DataFolder, host: LiveHost, finding: Finding, proof: str) -> None:
    raise_findings(folder, [finding], now=folder.shared(Fleet).clock.now())
    with folder.transaction() as connection:
        if incidents.add(connection, host.log.id, finding):
            log, kind = host.log.id, finding["kind"]
            record(connection, "host.witness", log=log, host=host.name, finding=kind, proof=proof)
