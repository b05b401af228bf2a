"""Turns the store's report on a log, and the ledger's word on it, into findings and notes."""

from collections.abc import Iterator

from sealtrace.evidence.custody import Custody
from sealtrace.evidence.findings import Entry, Explainer, span
from sealtrace.evidence.models import Log
from sealtrace.evidence.schemas import Finding
from sealtrace.evidence.wording import counted, name_blocks
from sealtrace.ledger.entries import storable

MAX_LISTED = 100


def explainer(log: Log, report: Entry) -> Explainer:
    if spans := [span(blocks) for blocks in report["provable"]]:
        text = f"The log's keys sealed {name_blocks(*spans)} exactly as stored."
    else:
        text = "No stored block of this log can be traced to its keys."
    if vouched := report["vouched_by_head"]:
        text += (
            f" Only the head that this server remembers vouches for {name_blocks(span(vouched))}."
        )
    return Explainer(log, text)


def findings(explain: Explainer, report: Entry, custody: Custody) -> Iterator[Finding]:
    log = explain.log
    yield from map(explain.damage, report["damage"])
    if more := report["more_damage"]:
        message = f"This list leaves out {counted(more, 'further fault')}."
        yield explain.tampered("more-damage", message)
    if custody.heads and (recorded := custody.heads[-1][0]) > log.blocks:
        yield explain.rolled_back(recorded)
    if set(report["signers"]) - {log.assurance}:
        message = (
            f"The database gives this log the assurance `{log.assurance}`, "
            f"but its seals say `{'` and `'.join(report['signers'])}`."
        )
        yield explain.tampered("assurance-mismatch", message)
    if any(beginning != (log.origin, storable(log.host)) for beginning in custody.beginnings):
        message = (
            "The database gives this log another host or origin than the ledger recorded "
            "when it was enrolled or imported."
        )
        yield explain.tampered("host-mismatch", message)
    yield from map(explain.damaged_proof, report["damaged_proofs"][:MAX_LISTED])
    for block_id in report["missing_proofs"][:MAX_LISTED]:
        yield explain.missing_proof(*custody.proofs[block_id])
    for offence in ("forged", "conflict"):
        proofs = [proof for proof in report["proofs"] if proof["offence"] == offence]
        yield from map(explain.proof, proofs[:MAX_LISTED])
    for cause in ("rollback", "host", "restore"):
        losses = [loss for loss in custody.losses if loss["cause"] == cause]
        yield from map(explain.loss, losses[-MAX_LISTED:])
    if earlier := report["gaps"]["earlier"]:
        message = f"This list leaves out {counted(earlier, 'earlier gap')}."
        remedy = "Find out why the agent loses events so often."
        yield explain.finding("gaps", "more-gaps", message, remedy)
    yield from map(explain.gap, report["gaps"]["listed"])


def notes(explain: Explainer, report: Entry) -> Iterator[str]:
    if size := report["unacknowledged_bytes"]:
        cause = (
            "which Sealtrace did not write, as an import never grows"
            if explain.log.origin == "import"
            else "as a write that is under way or was interrupted leaves"
        )
        yield (
            f"evidence/{explain.log.id} has {counted(size, 'byte')} past its head, {cause}; "
            "they are not counted as evidence."
        )
    for name in report["other_files"]:
        yield f"{explain.path(name)} is not evidence, and was not checked."
