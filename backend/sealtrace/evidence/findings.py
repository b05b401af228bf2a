"""Findings that say what happened to a log and what to do.

An alert is known by its finding's kind and first block, so neither may change as the log grows.
"""

from dataclasses import dataclass
from typing import Any

from sealtrace.clock import iso_time
from sealtrace.evidence.custody import Loss
from sealtrace.evidence.models import Log
from sealtrace.evidence.schemas import BlockSpan, Finding, Verdict
from sealtrace.evidence.wording import counted, name_blocks
from sealtrace.text import lossless

#: `sealtrace_store::Report`, or one of its entries, from JSON.
Entry = dict[str, Any]

_PRESERVE = "Keep a copy of the data folder as it is now, and find out who could write to it."
_NO_PROOF = "Do not read the absence of an event in this time as proof that it did not happen"
_UNCHECKED = "Nothing shows where this log should end, so its blocks were not checked"


def span(blocks: Entry) -> BlockSpan:
    return {"first": blocks["start"], "last": blocks["end"] - 1}


@dataclass(frozen=True)
class Explainer:
    """Words the findings on one log, for an upload and for `verify` alike."""

    log: Log
    still_provable: str

    def finding(self, verdict: Verdict, kind: str, message: str, remedy: str) -> Finding:
        log = self.log
        return _unplaced(verdict, kind, message, log.id, log.host, self.still_provable, remedy)

    def tampered(self, kind: str, message: str) -> Finding:
        remedy = f"{_PRESERVE} Restore this log from a backup"
        if self.log.origin == "import":
            remedy += ", or import the original files into a new data folder"
        return self.finding("tampered", kind, message, f"{remedy}.")

    def damage(self, damage: Entry) -> Finding:
        problem, blocks = damage["problem"], span(damage["blocks"])
        if problem["kind"] == "head-mismatch":
            # The store names the last block, which moves.
            return self.tampered(problem["kind"], f"{problem['description'].capitalize()}.")
        message = f"{name_blocks(blocks).capitalize()}: {problem['description']}."
        return self._placed(self.tampered(problem["kind"], message), blocks, damage)

    def rolled_back(self, recorded_blocks: int) -> Finding:
        blocks = BlockSpan(first=self.log.blocks, last=recorded_blocks - 1)
        message = (
            f"The ledger records {counted(recorded_blocks, 'block')} of this log, but the store "
            f"and its head have {self.log.blocks:,}: both were cut short or rolled back."
        )
        return {**self.tampered("rolled-back", message), "blocks": blocks}

    def gap(self, gap: Entry) -> Finding:
        if gap["recovery"]:
            loss = "Events that were not yet sealed may have been lost"
        elif gap["lost"] is None:
            loss = "An unknown number of records was lost"
        else:
            loss = f"The agent lost {counted(gap['lost'], gap['unit'])}"
        detail = f" ({lossless(gap['detail'].encode())})" if gap["detail"] else ""
        finding = self.finding(
            "gaps",
            "recovery" if gap["recovery"] else "gap",
            f"{loss}: {gap['description']}{detail}.",
            f"{_NO_PROOF}; look for the cause on the host.",
        )
        return self._placed(finding, {"first": gap["block"], "last": gap["block"]}, gap)

    def loss(self, loss: Loss) -> Finding:
        blocks = BlockSpan(first=loss["first"], last=loss["last"])
        # The count comes from the block after the hole, which an intruder may have sealed.
        named = f"{name_blocks(blocks)} ({counted(loss['records'], 'record')}, by the host's word)"
        if loss["cause"] == "restore":
            finding = self.finding(
                "gaps",
                "lost-in-restore",
                f"The server was restored from a backup without {named}, "
                "and the host no longer has them.",
                f"{_NO_PROOF}; a newer backup may hold these blocks.",
            )
        elif loss["cause"] == "rollback":
            finding = self.tampered(
                "rolled-back",
                f"The store was cut short or rolled back, and the host no longer has {named}.",
            )
        else:
            finding = self.finding(
                "suspicious",
                "lost-blocks",
                f"The host sealed {named}, but lost them before this server had them.",
                "Find out who deleted or damaged the agent's spool. If nothing explains it, "
                "treat the host as broken into, and read what it sealed just before.",
            )
        finding["after"], finding["before"] = iso_time(loss["after"]), iso_time(loss["before"])
        return {**finding, "blocks": blocks}

    def proof(self, proof: Entry) -> Finding:
        number = proof["block"]
        if proof["offence"] == "forged":
            finding = self.finding(
                "tampered",
                "forged",
                f"One of the host's later keys signed a false block {number}. Only someone who has "
                "read the agent's key file can do that. It was refused, and is kept as proof.",
                "Treat the host as broken into: revoke its key, and trust nothing that it has "
                "sealed since. Enrol it again once it is rebuilt.",
            )
        else:
            finding = self.finding(
                "suspicious",
                "conflict",
                f"The host's own key signed a second history at block {number}: "
                "its state was cloned or rolled back. Both branches are kept.",
                "Find out whether the host was restored from a snapshot or cloned; "
                "if not, treat it as broken into. Then enrol it again.",
            )
            finding["before"] = iso_time(proof["time_micros"])
        finding["segment"], finding["offset"] = self.path(proof["file"]), 0
        return {**finding, "blocks": {"first": number, "last": number}}

    def damaged_proof(self, file: str) -> Finding:
        message = "A block that was kept as proof against the host no longer verifies."
        return {**self.tampered("damaged-proof", message), "segment": self.path(file)}

    def missing_proof(self, offence: str, number: int) -> Finding:
        deed = "a false block" if offence == "forged" else "a second history at block"
        message = f"The proof that the host's keys signed {deed} {number} is gone."
        blocks = BlockSpan(first=number, last=number)
        return {**self.tampered("missing-proof", message), "blocks": blocks}

    def conflicting_checkpoint(self, number: int) -> Finding:
        finding = self.finding(
            "tampered",
            "conflicting-checkpoint",
            f"In block {number} the host sealed a checkpoint that this server signed, but that its "
            "ledger does not lead to: the ledger was rewritten or rolled back, or its key is in "
            "use elsewhere.",
            f"{_PRESERVE} Compare the ledger with a backup from before that block.",
        )
        return {**finding, "blocks": {"first": number, "last": number}}

    def path(self, name: str) -> str:
        return f"evidence/{self.log.id}/{lossless(name.encode())}"

    def _placed(self, finding: Finding, blocks: BlockSpan, entry: Entry) -> Finding:
        return {
            **finding,
            "blocks": blocks,
            "segment": self.path(entry["place"]["segment"]),
            "offset": entry["place"]["offset"],
            "after": iso_time(entry["after"]),
            "before": iso_time(entry["before"]),
        }


def damaged_head(log: Log) -> Finding:
    return _unplaced(
        "tampered",
        "damaged-head",
        "The log's entry in sealtrace.db cannot be read.",
        log.id,
        log.host,
        f"{_UNCHECKED}.",
        f"{_PRESERVE} Restore sealtrace.db from a backup.",
    )


def missing_log(log_id: str) -> Finding:
    return _unplaced(
        "tampered",
        "missing-log",
        "The ledger records this log, but it was removed from the list of logs in sealtrace.db.",
        log_id,
        None,
        "The ledger shows that the log existed, and how far it had come.",
        f"{_PRESERVE} Restore the data folder from a backup.",
    )


def unknown_log(log_id: str) -> Finding:
    finding = _unplaced(
        "suspicious",
        "unknown-log",
        "This log is in the evidence folder but not in sealtrace.db: "
        "the database was lost or rolled back, or the log was put there by hand.",
        log_id,
        None,
        f"{_UNCHECKED} or indexed.",
        f"{_PRESERVE} Restore sealtrace.db from a backup that knows this log.",
    )
    return {**finding, "segment": f"evidence/{log_id}"}


def _unplaced(
    verdict: Verdict,
    kind: str,
    message: str,
    log_id: str,
    host: str | None,
    still_provable: str,
    remedy: str,
) -> Finding:
    return Finding(
        verdict=verdict,
        kind=kind,
        message=message,
        host=host,
        log=log_id,
        blocks=None,
        segment=None,
        offset=None,
        after=None,
        before=None,
        still_provable=still_provable,
        remedy=remedy,
    )
