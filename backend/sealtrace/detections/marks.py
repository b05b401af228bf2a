"""Which nodes of a graph have hits."""

from collections import defaultdict
from collections.abc import Iterable

import sqlalchemy as sa

from sealtrace.detections import engine
from sealtrace.detections.repository import JUDGED, STATUS, among, hits, rules
from sealtrace.detections.schemas import Mark
from sealtrace.errors import despite_the_disk
from sealtrace.folder import DataFolder
from sealtrace.index.boots import iso_millis
from sealtrace.index.database import Cursor
from sealtrace.rule_levels import LEVELS

#: A graph is worth more soon than with the very newest marks.
PATIENCE_SECONDS = 3.0


def marks_on(
    folder: DataFolder, cursor: Cursor, nodes: Iterable[int], *, wait: bool = True
) -> dict[int, list[Mark]]:
    """Each rule's first open or confirmed hit on each node, worst first."""
    if wait:
        with despite_the_disk():
            engine.catch_up(folder, PATIENCE_SECONDS)
    wanted = {f"{node:016x}": node for node in nodes}
    query = (
        sa.select(*hits.c["rule", "event", "time", "process", "object"])
        .add_columns(rules.c.title, rules.c.level, rules.c.tactics)
        .select_from(JUDGED)
        .where(among(hits.c.process, wanted) | among(hits.c.object, wanted))
        .where(STATUS.in_(("open", "confirmed")))
        .order_by(rules.c.level.desc(), hits.c.tick, hits.c.rule)
    )
    found: dict[int, dict[str, Mark]] = defaultdict(dict)
    with folder.reading() as connection:
        for row in connection.execute(query):
            mark = Mark(
                rule=row.rule,
                title=row.title,
                level=LEVELS[row.level],
                event=row.event,
                time=iso_millis(row.time),
                tactics=row.tactics,
            )
            for node in wanted.keys() & {row.process, row.object}:
                found[wanted[node]].setdefault(row.rule, mark)
    return {node: list(marks.values()) for node, marks in found.items()}
