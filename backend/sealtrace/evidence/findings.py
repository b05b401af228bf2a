"""Turns the store's report on a log into findings that say what happened and what to do."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sealtrace.evidence.models import Log
from sealtrace.evidence.schemas import BlockSpan, Finding, Verdict
from sealtrace.evidence.wording import counted, iso_time, name_blocks
from sealtrace.fleet.repository import Agent
from sealtrace.text import lossless

#: `sealtrace_store::Report`, or one of its entries, from JSON.
Entry = dict[str, Any]

_PRESERVE = "Keep a copy of the data folder as it is now, and find out who could write to it."


def span(blocks: Entry) -> BlockSpan:
    return {"first": blocks["start"], "last": blocks["end"] - 1}


@dataclass(frozen=True)
class LogFindings:
    log: Log
    report: Entry
    #: What the server noted while taking the log's blocks. An import has none.
    agent: Agent | None

    def __iter__(self) -> Iterator[Finding]:
        yield from map(self._damage, self.report["damage"])
        if more := self.report["more_damage"]:
            message = f"This list leaves out {counted(more, 'further fault')}."
            yield self._finding("tampered", "more-damage", message, self._restore)
        if set(self.report["signers"]) - {self.log.assurance}:
            message = (
                f"The database gives this log the assurance `{self.log.assurance}`, "
                f"but its seals say `{'` and `'.join(self.report['signers'])}`."
            )
            yield self._finding("tampered", "assurance-mismatch", message, self._restore)
        yield from map(self._conflict, self.report["conflicts"])
        if self.agent:
            yield from self._noted(self.agent)
        yield from map(self._gap, self.report["gaps"])
        if more := self.report["more_gaps"]:
            message = f"This list leaves out {counted(more, 'later gap')}."
            remedy = "Find out why the agent loses events so often."
            yield self._finding("gaps", "more-gaps", message, remedy)

    def notes(self) -> Iterator[str]:
        folder = f"evidence/{self.log.id}"
        if size := self.report["unacknowledged_bytes"]:
            cause = (
                "which Sealtrace did not write, as an import never grows"
                if self.log.origin == "import"
                else "as a write that is under way or was interrupted leaves"
            )
            yield (
                f"{folder} has {counted(size, 'byte')} past its head, {cause}; "
                "they are not counted as evidence."
            )
        for name in self.report["other_files"]:
            yield f"{folder}/{lossless(name.encode())} is not evidence, and was not checked."

    def _damage(self, damage: Entry) -> Finding:
        problem, blocks = damage["problem"], span(damage["blocks"])
        message = f"{name_blocks(blocks).capitalize()}: {problem['description']}."
        finding = self._finding("tampered", problem["kind"], message, self._restore)
        return self._placed(finding, blocks, damage)

    def _gap(self, gap: Entry) -> Finding:
        if gap["recovery"]:
            loss = "Events that were not yet sealed may have been lost"
        elif gap["lost"] is None:
            loss = "An unknown number of records was lost"
        else:
            loss = f"The agent lost {counted(gap['lost'], 'record')}"
        detail = f" ({lossless(gap['detail'].encode())})" if gap["detail"] else ""
        finding = self._finding(
            "gaps",
            "recovery" if gap["recovery"] else "gap",
            f"{loss}: {gap['description']}{detail}.",
            "Do not read the absence of an event in this time as proof that it did not happen; "
            "look for the cause on the host.",
        )
        return self._placed(finding, {"first": gap["block"], "last": gap["block"]}, gap)

    def _conflict(self, conflict: Entry) -> Finding:
        if conflict["signed"] is None:
            message = "A block that was kept as proof of a second branch no longer verifies."
            finding = self._finding("tampered", "damaged-conflict", message, self._restore)
        else:
            number, time_micros = conflict["signed"]
            finding = self._finding(
                "suspicious",
                "conflict",
                f"The host's own key signed a second history at block {number}: "
                "its state was cloned or rolled back. Both branches are kept.",
                "Find out whether the host was restored from a snapshot or cloned; "
                "if not, treat it as broken into. Then enrol it again.",
            )
            finding["blocks"] = {"first": number, "last": number}
            finding["before"] = iso_time(time_micros)
        finding["segment"], finding["offset"] = self._path(conflict["file"]), 0
        return finding

    def _noted(self, agent: Agent) -> Iterator[Finding]:
        if (number := agent.conflict_at) is not None and not self.report["conflicts"]:
            message = f"The proof that the host signed a second history at block {number} is gone."
            finding = self._finding("tampered", "missing-conflict", message, self._restore)
            finding["blocks"] = {"first": number, "last": number}
            finding["segment"] = self._path("conflicts")
            yield finding
        if (number := self.log.blocks) == agent.missing_from:
            finding = self._finding(
                "suspicious",
                "lost-blocks",
                f"The host sealed block {number}, but neither its spool nor this server has it, "
                "so no later block can be stored.",
                "Find out whether the spool was deleted or this server was rolled back. "
                "Restore whichever it was, or enrol the host again.",
            )
            yield {**finding, "blocks": {"first": number, "last": number}}

    def _finding(self, verdict: Verdict, kind: str, message: str, remedy: str) -> Finding:
        return _unplaced(verdict, kind, message, self.log.id, self.log.host, self._provable, remedy)

    def _placed(self, finding: Finding, blocks: BlockSpan, entry: Entry) -> Finding:
        return {
            **finding,
            "blocks": blocks,
            "segment": self._path(entry["place"]["segment"]),
            "offset": entry["place"]["offset"],
            "after": iso_time(entry["after"]),
            "before": iso_time(entry["before"]),
        }

    def _path(self, name: str) -> str:
        return f"evidence/{self.log.id}/{lossless(name.encode())}"

    @property
    def _provable(self) -> str:
        if spans := [span(blocks) for blocks in self.report["provable"]]:
            text = f"The log's keys sealed {name_blocks(*spans)} exactly as stored."
        else:
            text = "No block of this log can be traced to its keys."
        if vouched := self.report["vouched_by_head"]:
            blocks = name_blocks(span(vouched))
            text += f" Only the head that this server remembers vouches for {blocks}."
        return text

    @property
    def _restore(self) -> str:
        remedy = f"{_PRESERVE} Restore this log from a backup"
        if self.log.origin == "import":
            remedy += ", or import the original files into a new data folder"
        return f"{remedy}."


def damaged_head(log: Log) -> Finding:
    return _unplaced(
        "tampered",
        "damaged-head",
        "The log's entry in sealtrace.db cannot be read.",
        log.id,
        log.host,
        "Nothing shows where this log should end, so its blocks were not checked.",
        f"{_PRESERVE} Restore sealtrace.db from a backup.",
    )


def unknown_log(log_id: str) -> Finding:
    finding = _unplaced(
        "suspicious",
        "unknown-log",
        "This log is in the evidence folder but not in sealtrace.db: "
        "the database was lost or rolled back, or the log was put there by hand.",
        log_id,
        None,
        "Nothing shows where this log should end, so its blocks were not checked or indexed.",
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
