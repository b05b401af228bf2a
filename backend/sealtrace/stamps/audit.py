"""Checks the kept stamps again, against what the ledger recorded of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import sqlalchemy as sa

from sealtrace import _engine
from sealtrace.checkpoints import findings
from sealtrace.clock import iso_time
from sealtrace.errors import NotFound
from sealtrace.evidence.schemas import Finding
from sealtrace.folder import DataFolder
from sealtrace.ledger import repository as ledger
from sealtrace.ledger.entries import decode
from sealtrace.ledger.notes import Checkpoint
from sealtrace.stamps import repository
from sealtrace.stamps.certificates import MAX_NAME
from sealtrace.stamps.repository import Kept
from sealtrace.stamps.schemas import Stamp, StampPage

PAGE_ROWS = 200

_COLUMNS = ledger.entries.c


@dataclass(frozen=True)
class Examined:
    stamp: Stamp
    #: `None` if the stamp has a problem.
    sound: tuple[Kept, Checkpoint] | None = None


def check(folder: DataFolder) -> list[Finding]:
    """At most one finding, which names the first stamp at fault."""
    with folder.reading() as connection:
        faults = dict.fromkeys(repository.unrecorded(connection), "the ledger does not record it")
        count = sa.select(sa.func.count()).where(_COLUMNS.kind == repository.KIND)
        total = connection.execute(count).scalar_one()
    if total:
        with folder.progress.task("Checking the time stamps", total, "entries") as task:
            before, done = None, 0
            while done == 0 or before is not None:
                found = page(folder, before, PAGE_ROWS)
                faults |= {it["entry"]: it["problem"] for it in found["stamps"] if it["problem"]}
                before, done = found["next"], done + PAGE_ROWS
                task.update(min(done, total))
    return [findings.stamp_altered(min(faults), faults[min(faults)], len(faults))] if faults else []


def page(folder: DataFolder, before: int | None, limit: int) -> StampPage:
    with folder.reading() as connection:
        older = [] if before is None else [_COLUMNS.number < before]
        rows = _entries(connection, *older, limit=limit + 1)
        chosen = repository.read_authority(connection)
        return StampPage(
            stamps=[_examine(connection, row).stamp for row in rows[:limit]],
            next=rows[limit - 1].number if len(rows) > limit else None,
            waiting=repository.waiting(connection),
            interval_seconds=chosen.interval_seconds if chosen else None,
            failing=bool(chosen and chosen.failure),
        )


def examine(connection: sa.Connection, entry: int) -> Examined:
    if not (rows := _entries(connection, _COLUMNS.number == entry, limit=1)):
        raise NotFound(f"Ledger entry {entry} is not a time stamp; see `sealtrace stamps list`.")
    return _examine(connection, rows[0])


def _entries(
    connection: sa.Connection, *where: sa.ColumnElement[bool], limit: int
) -> Sequence[ledger.Row]:
    is_stamp = _COLUMNS.kind == repository.KIND
    return ledger.rows(connection, is_stamp, *where, limit=limit, newest=True)


def _examine(connection: sa.Connection, row: ledger.Row) -> Examined:
    entry = decode(row.entry)
    recorded: dict[str, Any] = entry.details if entry else {}
    size = recorded["size"] if isinstance(recorded.get("size"), int) else None
    stamp = Stamp(
        entry=row.number, size=size, time=None, accuracy_seconds=0, authority=None, problem=None
    )

    def faulty(problem: str) -> Examined:
        stamp["problem"] = problem
        return Examined(stamp)

    if not (kept := repository.find(connection, row.number)):
        return faulty("its token is gone")
    if (kept.size, sha256(kept.token).hexdigest()) != (size, recorded.get("token_sha256")):
        return faulty("it is not the one that the ledger recorded")
    if not (checkpoint := repository.checkpoint_of(connection, kept.size)):
        return faulty("its checkpoint is gone")
    roots = [
        root
        for root in repository.used_roots(connection)
        if sha256(root).hexdigest() == recorded.get("root_sha256")
    ]
    imprint = sha256(checkpoint.note.encode()).digest()
    checked = _engine.check_stamp(kept.token, kept.chain, roots, imprint)
    if checked.status != "valid" or checked.chain[-1:] != kept.chain[-1:]:
        return faulty(checked.reason or "a certificate of its chain is gone or was changed")
    stamp["time"] = iso_time(checked.time_micros)
    stamp["accuracy_seconds"] = checked.accuracy_micros / 1e6
    stamp["authority"] = checked.authority and checked.authority[:MAX_NAME]
    return Examined(stamp, (kept, checkpoint))
