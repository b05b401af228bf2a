"""Masks the index for one cursor, by views that take the place of `terms` and `nodes`.

Queries then run on masked values, so a secret cannot be guessed from what matches, letter by
letter. No question needs to know of it. On Elasticsearch the working set is masked instead, and
whatever is answered natively must ask for `mask_of` its cursor.
"""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sealtrace.folder import DataFolder
from sealtrace.index.database import Cursor
from sealtrace.index.masked_rows import FetchedRows
from sealtrace.index.needs import remote
from sealtrace.masking.fields import FIELDS, masked_command, masked_values
from sealtrace.masking.mask import Mask
from sealtrace.masking.suspects import ROWS, listed, suspect_commands, suspect_sets

_NEW_SETS = suspect_sets("round", "(field, value)")
_NEW_COMMANDS = suspect_commands("round")
_VIEWS = f"""
    CREATE TEMP VIEW terms AS
        FROM index.main.terms WHERE field NOT IN ({listed(FIELDS)})
        UNION ALL SELECT plain.* REPLACE (coalesce(masked, value) AS value)
        FROM index.main.terms AS plain LEFT JOIN masked_terms USING (set_id, field, value)
        WHERE field IN ({listed(FIELDS)});
    CREATE TEMP VIEW nodes AS SELECT plain.* REPLACE (coalesce(masked, command) AS command)
        FROM index.main.nodes AS plain LEFT JOIN masked_commands USING (command);
"""


@dataclass
class _Secrets:
    """Those that one mask finds in one lineage of the index, up to a round."""

    mask: Mask
    lineage: object
    round: int = -1
    terms: list[tuple[int, str, str, str]] = field(default_factory=list)
    commands: dict[str, str] = field(default_factory=dict)
    #: Both, in the form that DuckDB reads fastest.
    packed: tuple[str, str] = ("[]", "[]")
    lock: threading.Lock = field(default_factory=threading.Lock)

    def catch_up(self, cursor: Cursor) -> None:
        ((newest,),) = cursor.execute(
            "SELECT max(round) FROM (SELECT round FROM terms UNION ALL SELECT round FROM nodes)"
            " WHERE round > ?",
            [self.round],
        ).fetchall()
        if newest is None:
            return
        since = [self.round, self.mask.expression]
        terms = [
            (set_id, *change)
            for set_id, values in cursor.execute(_NEW_SETS, since).fetchall()
            for change in _changes(self.mask, values)
        ]
        commands = cursor.execute(_NEW_COMMANDS, since).fetchall()
        if terms or commands:
            self.terms += terms
            self.commands.update((line, masked_command(self.mask, line)) for (line,) in commands)
            self.packed = json.dumps(self.terms), json.dumps([*self.commands.items()])
        self.round = newest


def _changes(mask: Mask, values: list[tuple[str, str]]) -> list[tuple[str, str, str]]:
    """Each form of each field and value that is masked. One may also stand elsewhere, unmasked."""
    forms = dict.fromkeys(zip(values, masked_values(mask, values), strict=True))
    changed = {pair for pair, shown in forms if shown != pair[1]}
    return [(*pair, shown) for pair, shown in forms if pair in changed]


class _Kept:
    def __init__(self, _: DataFolder) -> None:
        self.secrets: _Secrets | None = None


#: By the `id` of each open, masked cursor on an index in Elasticsearch.
_masks: dict[int, Mask] = {}


def mask_of(cursor: Cursor) -> Mask | None:
    return _masks.get(id(cursor))


@contextmanager
def masked_cursor(folder: DataFolder, mask: Mask) -> Iterator[Cursor]:
    kept, lineage = folder.shared(_Kept), folder.index.lineage
    with folder.index.cursor() as cursor:
        if reading := remote(cursor):
            rows = FetchedRows(cursor, reading.working_set, mask)
            reading.working_set.on_rows.append(rows.mask_new)
            _masks[id(cursor)] = mask
            try:
                yield cursor
            finally:
                del _masks[id(cursor)]
            return
        # The first read fixes what the cursor sees.
        cursor.execute("FROM status").fetchall()
        secrets = kept.secrets
        if lineage is None or lineage is not folder.index.lineage:
            secrets = _Secrets(mask, None)
        elif not secrets or secrets.mask is not mask or secrets.lineage is not lineage:
            secrets = kept.secrets = _Secrets(mask, lineage)
        with secrets.lock:
            secrets.catch_up(cursor)
        if secrets.terms or secrets.commands:
            _shadow(cursor, *secrets.packed)
        yield cursor


def _shadow(cursor: Cursor, terms: str, commands: str) -> None:
    cursor.execute(
        "CREATE TEMP TABLE masked_terms AS SELECT row[1]::UINTEGER AS set_id, row[2] AS field,"
        f" row[3] AS value, row[4] AS masked {ROWS}",
        [terms],
    )
    cursor.execute(
        f"CREATE TEMP TABLE masked_commands AS SELECT row[1] AS command, row[2] AS masked {ROWS}",
        [commands],
    )
    cursor.execute(_VIEWS)
