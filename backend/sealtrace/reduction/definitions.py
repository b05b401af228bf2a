"""Templates as the evidence defines them."""

import json
from collections.abc import Iterable

from sealtrace.index.database import Cursor
from sealtrace.reduction.schemas import SealedTemplate


def sealed_templates(cursor: Cursor, ids: Iterable[str]) -> dict[str, SealedTemplate]:
    """The indexer has checked each definition against its id."""
    rows = cursor.execute(
        "SELECT id, definition FROM templates WHERE id IN (SELECT unnest(string_split(?, ',')))",
        [",".join(set(ids))],
    )
    return {name: _read(name, text) for name, text in rows.fetchall()}


def _read(name: str, text: str) -> SealedTemplate:
    spelled = json.loads(text)
    return SealedTemplate(
        id=name,
        program=spelled["program"],
        thread=spelled.get("thread"),
        sequence=spelled["steps"],
        duration_ns=spelled.get("duration_ns"),
        interval_ns=spelled.get("interval_ns"),
    )
