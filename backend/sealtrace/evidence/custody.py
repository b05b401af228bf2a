"""What the ledger says of a log: its host, its earlier heads, its holes, and the proofs kept."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, TypedDict, cast

from sqlalchemy import Connection

from sealtrace.evidence.models import Log
from sealtrace.folder import DataFolder
from sealtrace.ledger import heads
from sealtrace.ledger.service import entries_of, note, record

LOST = "log.lost"
PRUNED = "log.prune"
RESTORED_AWAY = "log.restored-away"
OFFENCES = ("conflict", "forged")
_ORIGINS = {"import": "import", "host.enrol": "agent"}

Cause = Literal["host", "restore", "rollback"]


class Loss(TypedDict):
    """The details of a `log.lost` entry. Times are microseconds, by the host's clock."""

    first: int
    last: int
    records: int
    cause: Cause
    hole_sha256: str
    after: int | None
    before: int | None


@dataclass(frozen=True)
class Custody:
    #: The origin and host that the log began with.
    beginnings: list[tuple[str, object]]
    heads: list[tuple[int, str]]
    losses: list[Loss]
    holes: set[str]
    #: The offence and block number of each kept block, by its id.
    proofs: dict[str, tuple[str, int]]

    def for_engine(self) -> str:
        return json.dumps({"heads": self.heads, "holes": [*self.holes], "proofs": [*self.proofs]})


def read(connection: Connection, log_id: str) -> Custody:
    """Malformed entries are passed over: the check of the ledger itself reports them."""
    recorded = _shaped(connection, heads.KIND, log_id, blocks=int, last_id=str)
    lost = _shaped(connection, LOST, log_id, first=int, last=int, records=int, hole_sha256=str)
    losses = cast(list[Loss], [loss for loss in lost if loss.keys() >= Loss.__required_keys__])
    return Custody(
        beginnings=[
            ("feed" if "feed" in entry else origin, entry.get("host"))
            for kind, origin in _ORIGINS.items()
            for entry in entries_of(connection, kind, log_id)
        ],
        heads=sorted((head["blocks"], head["last_id"]) for head in recorded),
        # What remains of a hole after a recovery ends where that did, and is no new loss.
        losses=[*{loss["last"]: loss for loss in reversed(losses)}.values()][::-1],
        holes={loss["hole_sha256"] for loss in losses} | pruned_holes(connection, log_id),
        proofs={
            proof["block_id"]: (offence, proof["block"])
            for offence in OFFENCES
            for proof in _shaped(connection, f"log.{offence}", log_id, block=int, block_id=str)
        },
    )


def pruned_holes(connection: Connection, log_id: str) -> set[str]:
    return {entry["hole_sha256"] for entry in _shaped(connection, PRUNED, log_id, hole_sha256=str)}


def known_logs(connection: Connection) -> set[str]:
    """The logs that the ledger has seen come into being, or grow."""
    made = (_shaped(connection, kind, None, log=str) for kind in _ORIGINS)
    return {entry["log"] for found in made for entry in found}.union(
        heads.recorded_heads(connection)
    )


def had_before_restore(connection: Connection, log_id: str) -> int:
    entries = _shaped(connection, RESTORED_AWAY, log_id, blocks=int)
    return max((entry["blocks"] for entry in entries), default=0)


def record_loss(connection: Connection, log_id: str, lost: dict[str, Any]) -> Loss:
    first, end = lost["blocks"]["start"], lost["blocks"]["end"]
    loss = Loss(
        first=first,
        last=end - 1,
        records=lost["records"],
        cause=_cause(connection, log_id, first, end),
        hole_sha256=lost["digest"],
        after=lost["after"],
        before=lost["before"],
    )
    record(connection, LOST, log=log_id, **loss)
    return loss


def record_remainder(connection: Connection, log_id: str, rest: dict[str, Any]) -> None:
    """Excuses the smaller hole that is left once the start of a recorded one is filled."""
    first, last = rest["blocks"]["start"], rest["blocks"]["end"] - 1
    for loss in read(connection, log_id).losses:
        if loss["last"] == last:
            narrowed = {"first": first, "records": rest["records"], "hole_sha256": rest["digest"]}
            record(connection, LOST, **{**loss, "log": log_id, **narrowed})


def record_proof(folder: DataFolder, log_id: str, proof: dict[str, Any]) -> None:
    """Once, however often the host offers the block. Call it as the log's writer."""
    kind = f"log.{proof['offence']}"
    with folder.reading() as connection:
        if any(old.get("block_id") == proof["id"] for old in entries_of(connection, kind, log_id)):
            return
    note(folder, kind, log=log_id, block=proof["block"], block_id=proof["id"])


def _cause(connection: Connection, log_id: str, first: int, end: int) -> Cause:
    if (recorded := heads.recorded_head(connection, log_id)) and recorded[0] > first:
        return "rollback"
    # Only a receipt shows what the old server had. Blocks beyond it were never shipped.
    return "restore" if end <= had_before_restore(connection, log_id) else "host"


def _shaped(
    connection: Connection, kind: str, log_id: str | None, /, **shape: type
) -> Iterator[dict[str, Any]]:
    for details in entries_of(connection, kind, log_id):
        if all(_fits(details.get(name), wanted) for name, wanted in shape.items()):
            yield details


def _fits(value: object, wanted: type) -> bool:
    """An `int` must be a count, and a `str` an id or a hash."""
    if wanted is int:
        return type(value) is int and 0 <= value < 1 << 63
    return isinstance(value, str) and re.fullmatch("[0-9a-f]{64}", value) is not None


def has_grown(connection: Connection, log: Log) -> bool:
    """A head that went back is never recorded: that would make the rollback the new truth."""
    recorded = heads.recorded_head(connection, log.id)
    # A damaged head is for `verify` to report.
    with suppress(ValueError, KeyError, TypeError, OverflowError):
        return int(_head_details(log)["blocks"]) > (recorded[0] if recorded else 0)
    return False


def record_head(connection: Connection, log: Log) -> None:
    record(connection, heads.KIND, **_head_details(log))


def _head_details(log: Log) -> dict[str, Any]:
    return {
        "log": log.id,
        "blocks": log.blocks,
        "records": log.records,
        "bytes": log.stored_bytes,
        "last_id": log.last_id,
    }
