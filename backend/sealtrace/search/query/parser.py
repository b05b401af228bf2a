"""The grammar, by recursive descent.

query   = all ("or" all)*
all     = negated ("and" negated)*
negated = "not" negated | "(" query ")" | clause
clause  = FIELD ":" (VALUE | "(" values ")" | "{" query "}") | FIELD COMPARISON VALUE | VALUE

`values` is `query` with only a VALUE for each clause.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sealtrace.errors import BadInput
from sealtrace.search.query import meaning
from sealtrace.search.query.addresses import address_span
from sealtrace.search.query.scanner import Literal, QueryError, Scanner
from sealtrace.search.query.tree import EVERYTHING, And, Not, Or, Query

MAX_BYTES = 8 * 1024
MAX_DEPTH = 32
MAX_CLAUSES = 1024

_NAME = r"[A-Za-z_@*][\w.@*\[\]-]*"
# In `http://host`, the colon does not follow a field.
_FIELD = re.compile(rf'(?:({_NAME})|"([^"\\]+)")\s*(<=|>=|<|>|:(?!//))')
_BRACKETS = {"(": ")", "{": "}"}


def parse(text: str, now: int) -> Query:
    """`now`, in milliseconds since 1970, is what relative times count from."""
    check_length(text)
    return _Parser(text, now).parse()


def check_length(text: str) -> None:
    if len(text.encode(errors="replace")) > MAX_BYTES:
        raise BadInput("The query is longer than the limit of 8 KiB; shorten it.")


class _Parser:
    def __init__(self, text: str, now: int) -> None:
        self.scanner = Scanner(text)
        self.now = now
        self.depth = 0
        self.clause_count = 0

    def parse(self) -> Query:
        if self.scanner.at_end():
            return EVERYTHING
        query = self.any_of(lambda: self.clause(prefix=""))
        if not self.scanner.at_end():
            raise self.scanner.expected("'and' or 'or'")
        return query

    def any_of(self, leaf: Callable[[], Query]) -> Query:
        operands = [self.all_of(leaf)]
        while self.scanner.take_keyword("or"):
            operands.append(self.all_of(leaf))
        return Or(tuple(operands)) if len(operands) > 1 else operands[0]

    def all_of(self, leaf: Callable[[], Query]) -> Query:
        operands = [self.negated(leaf)]
        while self.scanner.take_keyword("and"):
            operands.append(self.negated(leaf))
        return And(tuple(operands)) if len(operands) > 1 else operands[0]

    def negated(self, leaf: Callable[[], Query]) -> Query:
        start = self.scanner.offset
        if self.scanner.take_keyword("not"):
            with self.deeper(start):
                return Not(self.negated(leaf))
        return self.bracketed("(", leaf) or leaf()

    def bracketed(self, opening: str, leaf: Callable[[], Query]) -> Query | None:
        start = self.scanner.offset
        if not self.scanner.take(opening):
            return None
        with self.deeper(start):
            query = self.any_of(leaf)
        closing = _BRACKETS[opening]
        if self.scanner.at_end():
            raise QueryError(f"this '{opening}' is never closed; add a '{closing}'", start)
        if not self.scanner.take(closing):
            raise self.scanner.expected(f"'and', 'or' or '{closing}'")
        return query

    def clause(self, prefix: str) -> Query:
        found = self.peek_field()
        if not found:
            return self.bare_words()
        field, operator = prefix + (found[1] or found[2]), found[3]
        meaning.check_searchable(field, self.scanner.offset)
        self.scanner.move_to(found.end())
        if operator != ":":
            return meaning.comparison(field, operator, self.value(), self.now)

        def has_value() -> Query:
            return meaning.has_value(field, self.value(), self.now)

        def listed_value() -> Query:
            if (inner := self.peek_field()) and "." in (inner[1] or ""):
                raise self.scanner.expected(f"a value of {field} or ')'")
            return has_value()

        return (
            self.bracketed("{", lambda: self.clause(prefix=f"{field}."))
            or self.bracketed("(", listed_value)
            or has_value()
        )

    def peek_field(self) -> re.Match[str] | None:
        """A field and its operator. An IPv6 address such as `fe80::1` only looks like one."""
        found = self.scanner.peek(_FIELD)
        return found if found and not address_span(self.scanner.peek_word() or "") else None

    def value(self) -> Literal:
        """Unquoted words make one value, with the spaces between them."""
        self.count_clause()
        if phrase := self.scanner.take_phrase():
            return phrase
        spans = self.words("a value")
        return self.scanner.unquoted(spans[0][0], spans[-1][1])

    def bare_words(self) -> Query:
        first = self.scanner.peek_word() or ""
        if first.startswith(":") and not address_span(first):
            raise self.scanner.expected("a field before ':'")
        if phrase := self.scanner.take_phrase():
            literals = [phrase]
        else:
            literals = [self.scanner.unquoted(*span) for span in self.words("a field or a word")]
        for literal in literals:
            self.count_clause(literal.offset)
        operands = tuple(map(meaning.anywhere, literals))
        return And(operands) if len(operands) > 1 else operands[0]

    def words(self, wanted: str) -> list[tuple[int, int]]:
        """Stops before another `field:`, so that a forgotten `and` is an error and not a value."""
        spans: list[tuple[int, int]] = []
        while (word := self.scanner.peek_word()) and not (spans and self.peek_field()):
            spans.append((self.scanner.offset, self.scanner.offset + len(word)))
            self.scanner.take(word)
        if not spans:
            raise self.scanner.expected(wanted)
        return spans

    def count_clause(self, offset: int | None = None) -> None:
        self.clause_count += 1
        if self.clause_count > MAX_CLAUSES:
            raise QueryError(
                f"the limit is {MAX_CLAUSES:,} clauses; split the query",
                self.scanner.offset if offset is None else offset,
            )

    @contextmanager
    def deeper(self, offset: int) -> Iterator[None]:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise QueryError(f"the limit is a depth of {MAX_DEPTH}; nest less", offset)
        yield
        self.depth -= 1
