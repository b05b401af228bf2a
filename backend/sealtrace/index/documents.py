"""An event's document, made from the evidence that its row cites."""

from collections.abc import Sequence
from typing import Any

from sealtrace import _engine
from sealtrace.assurance.levels import with_runs
from sealtrace.evidence.service import list_logs
from sealtrace.folder import DataFolder
from sealtrace.index.database import Cursor, numbers, packed
from sealtrace.index.needs import need, remote
from sealtrace.masking.documents import masked_document
from sealtrace.masking.service import for_viewer

#: The iteration and step of a reconstructed event, the serial of an observed one, and `COLUMNS`.
Row = tuple[Any, ...]

#: Both `events` and `reconstructed` have these.
COLUMNS = (
    "events.time, events.log, events.record, events.more_records,"
    " events.process, events.object, events.second_object,"
    " (SELECT host FROM boots WHERE boots.boot = events.boot), events.detail"
)
#: These may come from the graph, and so from other events' records.
DERIVED_FIELDS = [
    "file.path",
    "sealtrace.new_path",
    "sealtrace.descriptor",
    "process.parent.executable",
    "process.parent.name",
    "process.parent.command_line",
]


def render(folder: DataFolder, rows: Sequence[Row]) -> list[bytes | None]:
    """Each row's nested ECS document in JSON, unless the evidence does not bear the row out."""
    with folder.index.cursor() as cursor:
        whole = with_derived(cursor, _refetched(cursor, rows) if remote(cursor) else rows)
    return render_whole(folder, whole)


def _refetched(cursor: Cursor, rows: Sequence[Row]) -> list[Row]:
    """The numbers of a working set's sets mean nothing to another cursor."""
    records: dict[int, set[int]] = {}
    for _, _, _, log, record, *_ in rows:
        records.setdefault(log, set()).add(record)
    need(cursor, "all_events", any_of=[{"log": log, "record": it} for log, it in records.items()])
    found = cursor.execute("SELECT step, serial, time, log, record, detail FROM all_events")
    details = {tuple(key): detail for *key, detail in found.fetchall()}
    return [(*row[:-1], details.get((row[0] and row[0][1], *row[1:5]), 0)) for row in rows]


def with_derived(cursor: Cursor, rows: Sequence[Row]) -> list[Row]:
    """Rows for `render_whole`, which needs the index no more."""
    if not rows:
        return []
    found = cursor.execute(
        "SELECT set_id, field, value FROM terms WHERE field IN (SELECT unnest(?))"
        f" AND set_id IN (SELECT {numbers('?', 'UINTEGER')})",
        [DERIVED_FIELDS, packed({row[-1] for row in rows})],
    )
    derived = {(detail, field): value for detail, field, value in found.fetchall()}
    return [
        (*row, [derived.get((detail, field)) for field in DERIVED_FIELDS]) for *row, detail in rows
    ]


def render_whole(folder: DataFolder, whole: Sequence[Row]) -> list[bytes | None]:
    if not whole:
        return []
    logs = with_runs(folder, list_logs(folder))
    documents = _engine.render_events(folder.evidence_path, logs, list(whole))
    if mask := for_viewer(folder):
        return [document and masked_document(mask, document) for document in documents]
    return documents


def cited_records(row: Row) -> list[tuple[int, int]]:
    """The log number and index of each of an event's records."""
    return _engine.cited_records(*row[3:6])
