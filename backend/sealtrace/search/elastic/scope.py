"""What one query needs to know of the index, each asked for once and only if it is needed."""

import json
from functools import cached_property, partial

from sealtrace.elastic.filters import EVERYTHING, NOTHING, all_of
from sealtrace.elastic.mapping import OVERLONG, Json
from sealtrace.elastic.reading import Reading
from sealtrace.index.database import Cursor
from sealtrace.index.masked_views import mask_of
from sealtrace.search.elastic.bounds import among, exists
from sealtrace.search.elastic.listing import Source, list_values
from sealtrace.search.elastic.secrets import Secrets
from sealtrace.search.memory import Recall
from sealtrace.search.query.tree import names_field


class Scope:
    """Whatever is compiled in a scope holds only for the documents that pass `within`."""

    def __init__(
        self, cursor: Cursor, reading: Reading, within: Json, recall: Recall | None = None
    ) -> None:
        self.cursor, self.reading, self.within = cursor, reading, within
        self.mask, self.recall = mask_of(cursor), recall

    def narrowed(self, test: Json) -> "Scope":
        if test == EVERYTHING:
            return self
        return Scope(self.cursor, self.reading, all_of([self.within, test]), self.recall)

    @cached_property
    def term_names(self) -> set[str]:
        return {name for (name,) in self.cursor.execute("SELECT field FROM fields").fetchall()}

    def names(self, name: str) -> list[str]:
        """The fields of terms that a name stands for. Any other never reaches a request."""
        if "*" not in name:
            return [name] if name in self.term_names else []
        return sorted(field for field in self.term_names if names_field(name, field))

    @cached_property
    def secrets(self) -> Secrets:
        assert self.mask
        find = partial(Secrets, self.reading, self.mask, self.within)
        return self.recall(("secrets", json.dumps(self.within)), find) if self.recall else find()

    @cached_property
    def _overlong_names(self) -> set[str] | None:
        flagged = all_of([self.within, exists(OVERLONG)])
        (listed,) = list_values(self.reading, flagged, [Source(OVERLONG)])
        return set(listed.counts) if listed.is_whole else None

    def overlong(self, names: list[str]) -> Json:
        """The documents in which one of these fields has a value that may not be indexed."""
        if not any(name in self.term_names for name in names):
            return NOTHING
        if self._overlong_names is None:
            return exists(OVERLONG)
        return among(OVERLONG, sorted(self._overlong_names.intersection(names)))
