"""The records behind an event, with their seals."""

from collections.abc import Iterable
from typing import cast

from sealtrace import _engine
from sealtrace.assurance import levels
from sealtrace.clock import iso_time
from sealtrace.evidence.models import Assurance, Log
from sealtrace.evidence.schemas import Citation, RecordText, SealState
from sealtrace.evidence.service import get_log
from sealtrace.fleet.repository import revoked_from
from sealtrace.folder import DataFolder
from sealtrace.text import lossless


def cite(folder: DataFolder, log_id: str, indexes: Iterable[int]) -> Citation:
    """Records of a log, with the seal of each block that they are in, checked now."""
    log = get_log(folder, log_id)
    blocks = _engine.cite_records(folder.evidence_path, log_id, log.head, sorted(set(indexes)))
    records = [
        RecordText(log=log_id, block=block.number, record=index, text=_text(logged))
        for block in blocks
        for index, logged in block.records
    ]
    with folder.reading() as connection:
        revoked = revoked_from(connection, log_id)
    seals = [_seal_state(folder, log, block, revoked) for block in blocks]
    return {"records": records, "seals": seals}


def _seal_state(
    folder: DataFolder, log: Log, block: _engine.CitedBlock, revoked_from: int | None
) -> SealState:
    problem = block.problem
    if not problem and revoked_from is not None and block.number >= revoked_from:
        problem = (
            "The block is as it was sealed, but the host's key is revoked from block "
            f"{revoked_from} on, so an intruder may have written it."
        )
    # The signed header outranks the database.
    assurance = log.assurance if block.problem else cast(Assurance, block.signer)
    if assurance == "software" and not problem:
        assurance = levels.at_block(folder, log, block.number)
    return SealState(
        log=log.id,
        block=block.number,
        assurance=assurance,
        sealed_by="this server" if assurance == "server" else f"the agent on {log.host}",
        sealed_at=iso_time(block.time_micros),
        verified=problem is None,
        problem=problem,
    )


def _text(logged: bytes) -> str:
    return lossless(logged.removesuffix(b"\n").removesuffix(b"\r"))
