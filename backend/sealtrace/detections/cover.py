"""Which exception covers which hit."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

from sealtrace.detections.places import Place, rows_of, with_rows
from sealtrace.detections.repository import exceptions
from sealtrace.folder import DataFolder
from sealtrace.index.database import Cursor
from sealtrace.index.masked_views import masked_cursor
from sealtrace.masking import service as masking
from sealtrace.search.query.parser import parse
from sealtrace.search.query.tree import And, Bound, Query, Range, Scale
from sealtrace.search.repository import time_limit
from sealtrace.search.sql import TERM_SETS, Part, compile_query

QUERY_SECONDS = 120.0


class Cover(NamedTuple):
    """An exception, ready to run."""

    id: int
    rule: str | None
    query: Query
    #: It never sees secrets, or the hits that it covers would spell them out to its author.
    is_masked: bool

    def is_for(self, rule: str) -> bool:
        return self.rule in (None, rule)


def query_of(text: str, created_at: float, expires: float | None) -> Query:
    """Expiry goes by the event's time, so that a new index gives the same answer."""
    query = parse(text, int(created_at * 1000))
    if expires is None:
        return query
    return And((Range("@timestamp", Scale.TIME, high=Bound(int(expires * 1000))), query))


def stored(folder: DataFolder) -> list[Cover]:
    with folder.reading() as connection:
        rows = connection.execute(exceptions.select().order_by(exceptions.c.id)).all()
    return [
        Cover(row.id, row.rule, query_of(row.query, row.created_at, row.expires), row.masked)
        for row in rows
    ]


def cursor_for(folder: DataFolder, is_masked: bool) -> AbstractContextManager[Cursor]:
    return masked_cursor(folder, masking.current(folder)) if is_masked else folder.index.cursor()


def covering(folder: DataFolder, covers: list[Cover], hits: Sequence[Place]) -> list[int | None]:
    """For each hit, the id of the first exception that covers it."""
    found: list[int | None] = [None] * len(hits)
    for cover in covers:
        left = [n for n, hit in enumerate(hits) if found[n] is None and cover.is_for(hit.rule)]
        if not left:
            continue
        with cursor_for(folder, cover.is_masked) as cursor, time_limit(cursor, QUERY_SECONDS):
            groups = with_rows(cursor, [hits[n] for n in left])
            matching = {it for group in groups for it in _matching(cursor, cover.query, group)}
        for n in left:
            if (hits[n].log, hits[n].record, hits[n].step) in matching:
                found[n] = cover.id
    return found


def _matching(cursor: Cursor, query: Query, hits: list[Place]) -> set[tuple[int, int, int | None]]:
    found = set()
    for part in compile_query(query):
        if its := [hit for hit in hits if (hit.step is not None) == part.is_reconstructed]:
            found.update(cursor.execute(_narrowed(part, its), part.parameters).fetchall())
    return found


def _narrowed(part: Part, hits: list[Place]) -> str:
    """The query sees only these events and their terms, under the tables' own names."""
    table, step = ("reconstructed", "step") if part.is_reconstructed else ("events", "NULL")
    return f"""
        WITH their_rows AS MATERIALIZED {rows_of(table, hits)}, their_terms AS MATERIALIZED (
            FROM terms WHERE set_id IN (SELECT unnest([{", ".join(TERM_SETS)}]) FROM their_rows)
        )
        FROM (
            WITH {table} AS (FROM their_rows), terms AS (FROM their_terms)
            SELECT log, record, {step} FROM {part.source} WHERE {part.condition}
        )
    """
