"""The ledger entries that an exhibit shows as its chain of custody."""

from collections.abc import Iterator, Sequence
from itertools import islice

import sqlalchemy as sa

from sealtrace.cases.tables import acts
from sealtrace.checkpoints.service import KEY_KIND, RESTORE_KIND
from sealtrace.keys.service import EXPORT_KIND
from sealtrace.ledger import repository

#: Of one kind, for one log or case.
MOST_ENTRIES = 200

_ABOUT_A_LOG = (
    *("import", "export", "host.enrol", "host.revoke", "host.retire", "host.witness"),
    *("host.tpm", "log.prune", "log.lost", "log.restored-away"),
)
#: With how many of the newest are shown.
_ABOUT_THE_SERVER = {
    KEY_KIND: 1,
    RESTORE_KIND: MOST_ENTRIES,
    EXPORT_KIND: 10,
    "authority.set": 10,
    "authority.remove": 10,
    "attestation.policy": 3,
    "verify": 1,
    "scrub": 1,
}
_ABOUT_AN_ALERT = ("alert.raise", "alert.acknowledge", "alert.clear")
_ABOUT_A_CASE = ("case.create", "case.pin", "case.unpin", "case.hold", "case.release")

_COLUMNS = repository.entries.c


def custody(
    connection: sa.Connection, logs: Sequence[str], case: int | None, size: int
) -> set[int]:
    """Their numbers, below `size`."""

    def newest(most: int, *where: sa.ColumnElement[bool]) -> Sequence[int]:
        query = sa.select(_COLUMNS.number).where(_COLUMNS.number < size, *where)
        return connection.scalars(query.order_by(_COLUMNS.number.desc()).limit(most)).all()

    numbers: set[int] = set()
    for kind, most in _ABOUT_THE_SERVER.items():
        numbers.update(newest(most, _COLUMNS.kind == kind))
    for log in logs:
        for kind in _ABOUT_A_LOG:
            numbers.update(newest(MOST_ENTRIES, _COLUMNS.log == log, _COLUMNS.kind == kind))
        numbers.update(_alerts(connection, log, size))
    if case is not None:
        own = _COLUMNS.number.in_(sa.select(acts.c.entry).where(acts.c.case == case))
        for kind in _ABOUT_A_CASE:
            numbers.update(newest(MOST_ENTRIES, own, _COLUMNS.kind == kind))
    return numbers


def _alerts(connection: sa.Connection, log: str, size: int) -> list[int]:
    """Not those of gaps: they quote a gap's record, which may be withheld or left out."""
    entries = [
        (number, entry.details)
        for kind in _ABOUT_AN_ALERT
        for number, entry in islice(repository.of_kind(connection, kind, log, True), MOST_ENTRIES)
        if number < size
    ]
    grave = {
        it.get("alert") for _, it in entries if it.get("verdict") in ("suspicious", "tampered")
    }
    return [number for number, it in entries if it.get("alert") in grave]


def exported_notes(connection: sa.Connection) -> Iterator[bytes]:
    """The checkpoints of the newest trust files, so that a checker's can be compared."""
    sizes = repository.checkpoints.c.size
    exports = repository.of_kind(connection, EXPORT_KIND, newest=True)
    for number, _ in islice(exports, _ABOUT_THE_SERVER[EXPORT_KIND]):
        rows = repository.checkpoint_rows(connection, sizes <= number, limit=1, newest=True)
        yield from (row.note for row in rows)
