"""A parsed query. Each index compiles this tree, and none sees the query's text.

A field's name may hold `*`, and then stands for every field that it matches. A clause is true of
an event if it is true of any value of such a field, so it is false where there is no value.
Text is in the stored form of `sealtrace.text`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto

#: Literal pieces with a wildcard between each two: `a*b` is `("a", "b")`, and `*` is `("", "")`.
Pattern = tuple[str, ...]


class Scale(Enum):
    """How a range reads values. One that cannot be read that way is outside the range."""

    NUMBER = auto()  # bounds are `Decimal`
    HEX = auto()  # `int`
    TIME = auto()  # `int`: milliseconds since 1970
    ADDRESS = auto()  # `int`: an IPv6 address, with IPv4 mapped into ::ffff:0:0/96
    TEXT = auto()  # `str`, in order of code points


@dataclass(frozen=True)
class Exists:
    field: str


@dataclass(frozen=True)
class Matches:
    """The whole value matches, in the same case."""

    field: str
    pattern: Pattern


@dataclass(frozen=True)
class Contains:
    """A part of any value of any field matches, in any case."""

    pattern: Pattern


@dataclass(frozen=True)
class Bound:
    value: Decimal | int | str
    inclusive: bool = True


@dataclass(frozen=True)
class Range:
    field: str
    scale: Scale
    low: Bound | None = None
    high: Bound | None = None


@dataclass(frozen=True)
class Not:
    operand: Query


@dataclass(frozen=True)
class And:
    operands: tuple[Query, ...]


@dataclass(frozen=True)
class Or:
    operands: tuple[Query, ...]


Clause = Exists | Matches | Contains | Range
Query = Clause | Not | And | Or

EVERYTHING = And(())


def clauses(query: Query) -> Iterator[Clause]:
    match query:
        case Not(operand):
            yield from clauses(operand)
        case And(operands) | Or(operands):
            for operand in operands:
                yield from clauses(operand)
        case _:
            yield query


def names_field(name: str, field: str) -> bool:
    """Whether `name`, which may hold wildcards, stands for `field`."""
    first, *rest = map(re.escape, name.split("*"))
    # Atomic groups keep a name with many wildcards from backtracking without end.
    middle = "".join(f"(?>.*?{piece})" for piece in rest[:-1])
    last = f".*{rest[-1]}" if rest else ""
    return re.fullmatch(first + middle + last, field, re.DOTALL) is not None
