"""The fields that events have, and what they hold."""

import threading

from sealtrace.folder import DataFolder
from sealtrace.index.needs import remote
from sealtrace.search.columns import KNOWN_FIELDS
from sealtrace.search.descriptions import DESCRIPTIONS
from sealtrace.search.query.meaning import UNINDEXED_FIELDS, scale_of
from sealtrace.search.query.tree import Scale
from sealtrace.search.running import Running
from sealtrace.search.schemas import EventField, FieldType

_TYPES: dict[Scale | None, FieldType] = {
    Scale.NUMBER: "number",
    Scale.HEX: "hex",
    Scale.TIME: "time",
    Scale.ADDRESS: "ip",
}
_OTHER_TYPES: dict[str, FieldType] = {
    "sealtrace.reconstructed": "boolean",
    **{
        f"sealtrace.monitor.{name}": "boolean"
        for name in ("alert", "seal", "enabled", "truncated", "withheld")
    },
    **dict.fromkeys(("auditd.sequence", "event.duration", "process.thread.id"), "number"),
}


class _Seen:
    """The names in one lineage of the index, up to a round. No mask hides a name."""

    def __init__(self, _: DataFolder) -> None:
        self.lock = threading.Lock()
        self.lineage: object = None
        self.round = -1
        self.names: frozenset[str] = frozenset()


def field_names(folder: DataFolder, running: Running) -> frozenset[str]:
    seen, lineage = folder.shared(_Seen), running.memory.lineage
    with seen.lock:
        if lineage is None or lineage is not seen.lineage:
            seen.lineage, seen.round, seen.names = lineage, -1, frozenset(KNOWN_FIELDS)
        table = "fields" if remote(running.cursor) else "terms"
        rows = running.cursor.execute(
            f"SELECT field, max(round) FROM {table} WHERE round > ? GROUP BY field", [seen.round]
        ).fetchall()
        if rows:
            seen.names |= {field for field, _ in rows}
            seen.round = max(number for _, number in rows)
        return seen.names


def described(names: frozenset[str]) -> list[EventField]:
    return [
        EventField(
            name=name,
            type=_OTHER_TYPES.get(name) or _TYPES.get(scale_of(name), "text"),
            description=DESCRIPTIONS.get(name),
            searchable=name not in UNINDEXED_FIELDS,
        )
        for name in sorted(names.union(UNINDEXED_FIELDS))
    ]
