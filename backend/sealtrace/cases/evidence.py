"""All the evidence that a case cites."""

from collections import defaultdict

import sqlalchemy as sa

from sealtrace.cases import repository
from sealtrace.cases.citations import all_records
from sealtrace.cases.holding import needed_by_pins
from sealtrace.cases.schemas import CaseEvidence, CitedLog
from sealtrace.cases.tables import events, pins
from sealtrace.evidence.pruned_spans import pruned_blocks
from sealtrace.evidence.repository import list_all
from sealtrace.evidence.schemas import BlockSpan
from sealtrace.folder import DataFolder


def list_evidence(folder: DataFolder, case: int) -> CaseEvidence:
    records: dict[str, set[int]] = defaultdict(set)
    blocks: dict[str, list[BlockSpan]] = defaultdict(list)
    own = events.c.pin.in_(sa.select(pins.c.id).where(pins.c.case == case))
    with folder.reading() as connection:
        repository.get(connection, case)
        for citation in connection.scalars(sa.select(events.c.citation).where(own)):
            for cited in all_records(citation):
                records[cited["log"]].update(cited["records"])
        for log, first, last in needed_by_pins(connection, case):
            blocks[log].append(BlockSpan(first=first, last=last))
        logs = [
            CitedLog(
                log=log.id,
                origin=log.origin,
                host=log.host,
                records=sorted(records[log.id]),
                blocks=blocks[log.id],
                pruned=_overlaps(blocks[log.id], pruned_blocks(connection, log.id)),
            )
            for log in list_all(connection)
            if log.id in blocks
        ]
    return {"logs": logs}


def _overlaps(spans: list[BlockSpan], others: list[BlockSpan]) -> list[BlockSpan]:
    shared = (
        BlockSpan(first=max(span["first"], other["first"]), last=min(span["last"], other["last"]))
        for span in spans
        for other in others
    )
    return [span for span in shared if span["first"] <= span["last"]]
