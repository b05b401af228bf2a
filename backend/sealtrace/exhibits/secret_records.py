"""Finds the records that hold what a mask hides. A sealed record can only be withheld whole."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from sealtrace import _engine
from sealtrace.folder import DataFolder
from sealtrace.index.database import Cursor
from sealtrace.index.masked_views import masked_cursor
from sealtrace.index.needs import remote
from sealtrace.masking.documents import WITHHELD, source_line, unparsed_line
from sealtrace.masking.fields import FIELDS
from sealtrace.masking.mask import PLACEHOLDER, Mask
from sealtrace.search.matching import matching
from sealtrace.search.query.tree import Matches, Or

#: A parent's command line is not in its child's records.
_OWN_FIELDS = [name for name in FIELDS if name != "process.parent.command_line"]
_WITH_SECRETS = """
    WITH secret AS (
        SELECT set_id FROM terms WHERE field IN (SELECT unnest($1)) AND contains(value, $2)
    )
    SELECT DISTINCT log, record, more_records, time % 1000, serial FROM all_events
    WHERE who IN (FROM secret) OR program IN (FROM secret) OR action IN (FROM secret)
        OR detail IN (FROM secret)
"""
#: The milliseconds and the serial, which `ausearch -i` leaves as they are.
_STAMP = re.compile(r"audit\([^)]{0,40}\.([0-9]{3}):([0-9]{1,10})\)")
_DEFINITION = re.compile(r"(node=\S+ )?type=SEALTRACE_TEMPLATE ")
_LONGEST_REMEMBERED = 4096


def _with_secrets(cursor: Cursor) -> Iterator[tuple[Any, ...]]:
    if not remote(cursor):
        yield from cursor.execute(_WITH_SECRETS, [_OWN_FIELDS, PLACEHOLDER]).fetchall()
        return
    query = Or(tuple(Matches(name, ("", PLACEHOLDER, "")) for name in _OWN_FIELDS))
    for part in matching(cursor, query).scan():
        yield from cursor.execute(
            "SELECT DISTINCT events.log, events.record, events.more_records, events.time % 1000,"
            f" {'NULL' if part.is_reconstructed else 'events.serial'}"
            f" FROM {part.source} WHERE {part.condition}",
            part.parameters,
        ).fetchall()


class Secrets:
    """The index knows whole events, whose secret may be cut between records. Each line is
    searched too, for those that the index lacks: second copies, and what it could not parse.
    """

    def __init__(self, folder: DataFolder, mask: Mask) -> None:
        self._mask = mask
        self._remembered = lru_cache(maxsize=8192)(self._search)
        self._records: set[tuple[int, int]] = set()
        self._stamps: set[tuple[int, int | None]] = set()
        with masked_cursor(folder, mask) as cursor:
            rows = list(_with_secrets(cursor))
        for log, record, more_records, millis, serial in rows:
            self._records.update(_engine.cited_records(log, record, more_records))
            self._stamps.add((millis, serial))

    def find(self, log: int, draft: _engine.LogDraft, block: int) -> dict[int, bool]:
        """Each such record of a block, and whether the exhibit would show it."""
        records, found = draft.read(block), set[int | None]()
        for index, _, _, _, text, task in records:
            is_known = (log, index) in self._records
            if any(self._is_secret(line, is_known) for line in text.split("\n")):
                found.update((index, task))
        return {it[0]: it[3] is None for it in records if it[0] in found}

    def _is_secret(self, line: str, is_known: bool) -> bool:
        if source_line(line) != WITHHELD:
            return False
        stamp = _STAMP.search(line, 0, 512)
        is_known = is_known or bool(stamp and (int(stamp[1]), int(stamp[2])) in self._stamps)
        if is_known and not _DEFINITION.match(line):
            return True
        # Each event of a process repeats its title, under another stamp.
        body = line[: stamp.start()] + line[stamp.end() :] if stamp else line
        return (self._remembered if len(body) <= _LONGEST_REMEMBERED else self._search)(body)

    def _search(self, body: str) -> bool:
        return unparsed_line(self._mask, body) == WITHHELD
