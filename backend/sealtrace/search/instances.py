"""A row of `reconstructed` stands for many events, which differ only in their ids.

Only a query that can tell those ids apart needs such a row cut up, and seldom into single events.
"""

import re
from dataclasses import dataclass, field

from sealtrace.search.query.tree import (
    Contains,
    Matches,
    Pattern,
    Query,
    Range,
    clauses,
    names_field,
)

#: `MOST_INSTANCES` in the events crate.
_MOST = 1 << 24
#: Rows are cut in stages, so that no list is ever long.
_STRIDES = (1 << 16, 1 << 8, 1)


@dataclass
class Cuts:
    #: These instances get rows of their own.
    named: set[int] = field(default_factory=set)
    #: So does each instance of a match that has more than so many.
    all_above: int = _MOST

    def add(self, pattern: Pattern, is_word: bool) -> None:
        text = "*".join(pattern).lower()
        if not re.fullmatch("[-*0-9a-f]*", text) or re.fullmatch(r"[^-*]*(-[0-9]*-?)?\*", text):
            return
        if found := re.fullmatch("[0-9a-f]*-[0-9]+-([0-9]{1,8})-[0-9*]*", text):
            self.named.add(int(found[1]))
        elif is_word and re.fullmatch("[0-9]{1,18}", text):
            self.all_above = min(self.all_above, int(text))
        elif "*" in text or (is_word and not re.fullmatch("[^-]*[a-f][^-]*(-[0-9]*-?)?", text)):
            self.all_above = 0

    def rows(self) -> str:
        """SQL for `reconstructed`, with rows whose events all answer the query alike."""
        rows = "reconstructed"
        if self.named:
            edges = sorted({0, _MOST, *self.named, *(named + 1 for named in self.named)})
            rows = (
                "(SELECT * EXCLUDE (low, high)"
                " REPLACE (greatest(iteration, low) AS iteration, least(until, high) AS until)"
                f" FROM {rows}, (SELECT unnest({edges[:-1]}) AS low, unnest({edges[1:]}) AS high)"
                " WHERE iteration < high AND low < until)"
            )
        for stride in _STRIDES if self.all_above < _MOST else ():
            length = f"if(until > {self.all_above}, {stride}, {_MOST})"
            rows = (
                "(SELECT * EXCLUDE (piece)"
                f" REPLACE (piece AS iteration, least(piece + {length}, until) AS until)"
                f" FROM (SELECT *, unnest(range(iteration, until, {length})) AS piece FROM {rows}))"
            )
        return rows


def cuts_for(query: Query) -> Cuts:
    cuts = Cuts()
    for clause in clauses(query):
        if isinstance(clause, Contains):
            cuts.add(clause.pattern, is_word=True)
        elif isinstance(clause, Matches) and names_field(clause.field, "event.id"):
            cuts.add(clause.pattern, is_word=False)
        elif isinstance(clause, Range) and clause.field == "event.id":
            cuts.all_above = 0
    return cuts
