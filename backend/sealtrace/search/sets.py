"""Finds the sets of terms that satisfy some clauses, before any event is read.

Events are then filtered by a list of numbers, which DuckDB does while it scans them.
"""

from dataclasses import dataclass

from sealtrace.index.database import Cursor
from sealtrace.search.query.tree import Clause
from sealtrace.search.sql import compile_terms

#: The columns of an event whose sets can hold a field, by how its name begins; the first entry
#: that fits counts. Who acted is in `detail` if no call was logged. `terms.rs` decides all this.
_PLACES = {
    ("event.", "auditd.result", "auditd.message_type"): ("action",),
    ("sealtrace.reconstructed", "sealtrace.template"): ("action",),
    ("auditd.data.syscall", "auditd.data.arch"): ("who", "action", "detail"),
    ("host.name", "sealtrace.log", "sealtrace.assurance", "sealtrace.run"): ("who",),
    ("file.type", "file.mode", "file.device", "auditd.record_types"): ("action",),
    ("file.uid", "file.gid", "file.owner", "file.group"): ("action",),
    ("auditd.paths.nametype",): ("action",),
    # These two are in `detail`, but any other key that begins like them is not.
    ("auditd.paths.name", "auditd.paths.inode"): ("action", "detail"),
    ("auditd.paths.",): ("action",),
    ("file.", "destination.", "source.", "network.", "related."): ("detail",),
    ("auditd.execve.", "auditd.data.socket."): ("detail",),
    ("process.args", "process.command_line", "process.parent."): ("detail",),
    ("sealtrace.descriptor", "sealtrace.new_path", "sealtrace.object."): ("detail",),
    ("sealtrace.written_path", "auditd.names."): ("detail",),
    ("process.",): ("program", "detail"),
    ("",): ("who", "detail"),
}
_COLUMNS = "CASE {} END".format(
    " ".join(
        f"WHEN starts_with(field, '{start}') THEN {list(columns)}"
        for starts, columns in _PLACES.items()
        for start in starts
    )
)


@dataclass(frozen=True)
class Sets:
    #: The sets that each column of an event could name, in the form of `packed`.
    by_column: dict[str, str]
    size: int

    def __len__(self) -> int:
        return self.size


def columns_holding(field: str) -> tuple[str, ...]:
    return next(columns for starts, columns in _PLACES.items() if field.startswith(starts))


def satisfying(cursor: Cursor, alternatives: tuple[Clause, ...]) -> Sets:
    rows, parameters = compile_terms(alternatives)
    found = cursor.execute(
        "SELECT place, sets::VARCHAR, len(sets) FROM ("
        " SELECT place, list_distinct(flatten(list(sets))) AS sets FROM ("
        f"  SELECT unnest({_COLUMNS}) AS place, sets FROM ("
        f"   SELECT field, list(set_id) AS sets FROM {rows} GROUP BY field"
        " )) GROUP BY place)",
        parameters,
    ).fetchall()
    return Sets({place: sets for place, sets, _ in found}, sum(size for *_, size in found))
