"""Masks the rows of a working set as they arrive from Elasticsearch, before any SQL reads them."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from sealtrace.index.database import Cursor
from sealtrace.masking.fields import masked_command, masked_values
from sealtrace.masking.mask import Mask
from sealtrace.masking.suspects import ROWS, suspect_commands, suspect_sets

if TYPE_CHECKING:
    from sealtrace.elastic.working_set import WorkingSet


class FetchedRows:
    def __init__(self, cursor: Cursor, working_set: WorkingSet, mask: Mask) -> None:
        self._cursor, self._working_set, self._mask = cursor, working_set, mask
        #: For each table, the last row that was masked, since a clearing.
        self._done: dict[tuple[str, int], int] = {}

    def mask_new(self) -> None:
        for table, mask_after in (("terms", self._mask_terms), ("nodes", self._mask_nodes)):
            if table in self._working_set.tables:
                key = table, self._working_set.clearings
                ((last,),) = self._cursor.execute(f"SELECT max(rowid) FROM {table}").fetchall()
                if last is not None and last > (done := self._done.get(key, -1)):
                    mask_after(done)
                    self._done[key] = last

    def _mask_terms(self, done: int) -> None:
        found = self._cursor.execute(
            suspect_sets("rowid", "(rowid, field, value)"), [done, self._mask.expression]
        )
        changes = []
        for _, rows in found.fetchall():
            shown = masked_values(self._mask, [(field, value) for _, field, value in rows])
            changes += [(row[0], it) for row, it in zip(rows, shown, strict=True) if it != row[2]]
        if changes:
            self._cursor.execute(
                f"UPDATE terms SET value = row[2] {ROWS} WHERE terms.rowid = row[1]::BIGINT",
                [json.dumps(changes)],
            )

    def _mask_nodes(self, done: int) -> None:
        found = self._cursor.execute(suspect_commands("rowid"), [done, self._mask.expression])
        if changes := [(line, masked_command(self._mask, line)) for (line,) in found.fetchall()]:
            self._cursor.execute(
                f"UPDATE nodes SET command = row[2] {ROWS}"
                " WHERE command = row[1] AND nodes.rowid > ?",
                [json.dumps(changes), done],
            )
