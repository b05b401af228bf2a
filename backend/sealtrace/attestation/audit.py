"""For `verify`: no run has a level that its seals, quote and collateral do not give again."""

from collections.abc import Iterator

from sqlalchemy import Connection

from sealtrace import _engine
from sealtrace.assurance import repository
from sealtrace.assurance.runs import Run
from sealtrace.attestation import findings, policy
from sealtrace.attestation.weighing import Scales
from sealtrace.errors import BadInput, StorageFailure
from sealtrace.evidence.findings import Explainer
from sealtrace.evidence.models import Log
from sealtrace.evidence.schemas import Finding
from sealtrace.folder import DataFolder

_REMEDY = (
    "Keep a copy of the data folder as it is now, and find out who could write to its database. "
    "Until that is restored from a backup, take these blocks for `software`."
)

#: By block: its first record, and its run key.
_Seals = dict[int, tuple[int, bytes | None]]


def check(folder: DataFolder, connection: Connection, log: Log) -> list[Finding]:
    """`log` is as `connection` sees it."""
    if log.origin != "agent":
        return []
    try:
        # A damaged head or segment is for the log's own check to report.
        _ = log.blocks + log.records
    except (ValueError, KeyError, TypeError):
        return []
    try:
        return [*findings.of_log(connection, log), *_mismatches(folder, connection, log)]
    except (BadInput, StorageFailure):
        return []
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError):
        # Its level is shown all the same, so an unreadable row must not end the check in silence.
        message = "The database's record of the runs of this log's trusted core cannot be read."
        explainer = Explainer(log, "The stored blocks are not affected.")
        return [explainer.finding("tampered", "assurance-mismatch", message, _REMEDY)]


def _mismatches(folder: DataFolder, connection: Connection, log: Log) -> Iterator[Finding]:
    columns = repository.runs.c
    # Events take their level by record, and seals by block.
    is_stored = (columns.first_block < log.blocks) | (columns.first_record < log.records)
    where = columns.log == log.id, columns.assurance != "software", is_stored
    if not (raised := list(repository.select(connection, *where))):
        return
    blocks = sorted({block for run in raised for block in _edges(log, run)})
    listed = _engine.countersigners(folder.evidence_path, log.id, log.head, blocks)
    seals = {number: (first_record, key) for number, first_record, key in listed}
    scales = Scales(connection, policy.read(connection), 0)
    for run in raised:
        level = run.judgement.assurance
        # One that is due is under a policy that changed just now.
        if _fits(log, run, seals) and (run.due > 0 or scales.repeat(run).assurance == level):
            continue
        message = (
            f"The database gives the run from block {run.first_block} on the assurance `{level}`, "
            "but its seals, statement, quote and collateral do not."
        )
        finding = findings.placed(log, run, "assurance-mismatch", message, _REMEDY)
        yield {**finding, "verdict": "tampered"}


def _edges(log: Log, run: Run) -> tuple[int, int, int]:
    """Its first block, its last, and the one after."""
    end = min(run.end_block or log.blocks, log.blocks)
    return run.first_block, max(end - 1, run.first_block), end


def _fits(log: Log, run: Run, seals: _Seals) -> bool:
    """A core follows its own chain, so the blocks between two of its own are its own too."""
    said, (first, last, after) = run.said, _edges(log, run)
    if not said or said[2:] != (log.id, run.run_key, run.first_block, run.first_record):
        return False
    if first >= log.blocks or (first in seals and seals[first][0] != run.first_record):
        return False
    is_own = all(seals[block][1] == run.run_key for block in (first, last) if block in seals)
    return is_own and (after not in seals or seals[after][0] == run.end_record)
