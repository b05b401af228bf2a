"""Checks every stored byte against the logs' keys, their heads and the ledger.

The index plays no part. Uploads and checkpoints may go on meanwhile; pruning waits.
"""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache, partial

from sealtrace import _engine
from sealtrace.alerts.service import raise_findings
from sealtrace.anchors import judging as anchors
from sealtrace.anchors.audit import AnchorAudit
from sealtrace.assurance import levels
from sealtrace.attestation import audit as run_audit
from sealtrace.attestation import judging
from sealtrace.audits import following as audits
from sealtrace.checkpoints import audit
from sealtrace.checkpoints import service as checkpoints
from sealtrace.errors import BadInput, despite_the_disk, explain
from sealtrace.evidence import custody, findings, reports, repository
from sealtrace.evidence.freezer import frozen
from sealtrace.evidence.models import Log
from sealtrace.evidence.schemas import VERDICTS, Finding, LogVerdict, Verdict, Verification
from sealtrace.fleet.findings import noted_findings
from sealtrace.folder import DataFolder
from sealtrace.ledger.service import note
from sealtrace.progress import Task
from sealtrace.stamps import audit as stamp_audit
from sealtrace.text import lossless

# All hosts seal the same checkpoints, so each is judged once. This many are three months' worth.
JUDGED_CHECKPOINTS = 1 << 17


def verify(folder: DataFolder) -> Verification:
    """Also raises the findings as alerts, and tells the ledger."""
    anchors.catch_up(folder)
    with despite_the_disk():
        audits.catch_up(folder)
    judging.catch_up(folder)
    with frozen(folder):
        result = _Run(folder).check()
    raise_findings(folder, result["findings"])
    try:
        counts = {"logs": len(result["logs"]), "findings": len(result["findings"])}
        note(folder, "verify", verdict=result["verdict"], blocks=result["blocks"], **counts)
    except Exception as error:
        # A full disk must not keep anyone from the answer.
        if not (known := explain(error)):
            raise
        result["notes"].append(f"The ledger could not record this check. {known.message}")
    return result


def verify_one(folder: DataFolder, log: Log) -> Verification:
    """Checks one log, and raises its findings. The caller keeps pruning out."""
    result = _Run(folder).check_one(log)
    raise_findings(folder, result["findings"])
    return result


class _Run:
    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder
        self._judge = lru_cache(JUDGED_CHECKPOINTS)(partial(checkpoints.judge, folder))
        self._result = Verification(
            verdict="intact", blocks=0, records=0, findings=[], notes=[], logs=[]
        )

    def check(self) -> Verification:
        folder, result = self._folder, self._result
        # In this order, an import that ends meanwhile is still seen as staged, or as committed.
        names = sorted(entry.name for entry in folder.evidence_path.iterdir())
        staged = _engine.staged_logs(folder.evidence_path)
        with folder.reading() as connection:
            logs = repository.list_all(connection)
            in_ledger = custody.known_logs(connection)
        listed = {log.id for log in logs}

        result["findings"] += audit.check(folder) + stamp_audit.check(folder)
        result["findings"] += map(findings.missing_log, sorted(in_ledger - listed))
        with folder.progress.task("Verifying", sum(map(_size, logs)), "bytes") as task:
            for log in logs:
                start = task.state["done"]
                self._check_log(log, task)
                task.update(start + _size(log))
        self._check_strays(names, listed.union(staged, in_ledger))

        result["findings"].sort(key=lambda finding: -VERDICTS.index(finding["verdict"]))
        result["verdict"] = _worst(result["findings"])
        return result

    def check_one(self, log: Log) -> Verification:
        with self._folder.progress.task("Verifying", _size(log), "bytes") as task:
            self._check_log(log, task)
        self._result["verdict"] = _worst(self._result["findings"])
        return self._result

    def _check_log(self, listed: Log, task: Task) -> None:
        result, start = self._result, task.state["done"]
        # One state of both: against an older head, a newer ledger would read as a rollback.
        with self._folder.reading() as connection:
            log = repository.find(connection, listed.id) or listed
            recorded = custody.read(connection, log.id)
            noted = noted_findings(connection, log)
            noted += run_audit.check(self._folder, connection, log)
        conflicting: list[int] = []

        def on_progress(done: int, sealed: list[tuple[int, bytes]]) -> None:
            task.update(start + min(done, _size(listed)))
            if not conflicting:
                conflicting.extend(at for at, text in sealed if self._judge(text) == "conflicting")

        path, anchored = self._folder.evidence_path, AnchorAudit(self._folder, log)
        try:
            text = _engine.verify_log(
                path, log.id, log.head, recorded.for_engine(), on_progress, anchored.take
            )
        except BadInput:
            result["findings"].append(findings.damaged_head(log))
            return
        report = json.loads(text)
        explainer = reports.explainer(log, report)
        provable = [findings.span(blocks) for blocks in report["provable"]]
        found = [
            *reports.findings(explainer, report, recorded),
            *map(explainer.conflicting_checkpoint, conflicting[:1]),
            *anchored.findings(provable),
        ]
        told = set(map(_identity, found))
        found += [finding for finding in noted if _identity(finding) not in told]
        result["findings"] += found
        result["notes"] += reports.notes(explainer, report)
        result["blocks"] += log.blocks
        result["records"] += log.records
        result["logs"].append(
            LogVerdict(
                id=log.id,
                origin=log.origin,
                host=log.host,
                assurance=levels.of_whole_log(self._folder, log),
                verdict=_worst(found),
                blocks=log.blocks,
                records=log.records,
                last_block_id=log.last_id,
                provable=provable,
                pruned=[findings.span(blocks) for blocks in report["pruned"]],
            )
        )

    def _check_strays(self, names: list[str], known: set[str]) -> None:
        for name in names:
            is_gone = not (self._folder.evidence_path / name).exists()
            if is_gone or name.removesuffix(".staged") in known:
                continue
            if re.fullmatch("[0-9a-f]{64}", name):
                self._result["findings"].append(findings.unknown_log(name))
            else:
                shown = lossless(os.fsencode(name))
                self._result["notes"].append(
                    f"evidence/{shown} is not evidence, and was not checked."
                )


def _identity(finding: Finding) -> tuple[str, int | None]:
    return finding["kind"], finding["blocks"]["first"] if finding["blocks"] else None


def _size(log: Log) -> int:
    # A damaged head becomes a finding when its turn comes.
    with suppress(ValueError, KeyError, TypeError, OverflowError):
        return log.stored_bytes
    return 0


def _worst(found: Iterable[Finding]) -> Verdict:
    return VERDICTS[max((VERDICTS.index(finding["verdict"]) for finding in found), default=0)]
