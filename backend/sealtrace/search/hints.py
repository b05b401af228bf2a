"""Warnings about queries that are valid, but probably not what was meant."""

import difflib
import re
from collections.abc import Collection, Iterator

from sealtrace.search.query.tree import Contains, Matches, Query, clauses, names_field
from sealtrace.text import display

MAX_WARNINGS = 5
MAX_SUGGESTIONS = 3

_OPERATORS = {
    symbol: f"'{symbol}' is read as text; as an operator, write {advice}."
    for symbol, advice in {
        "&&": "'and'",
        "||": "'or'",
        "=": "FIELD:VALUE",
        "==": "FIELD:VALUE",
        "!=": "not FIELD:VALUE",
    }.items()
}


def warnings_for(query: Query, known: Collection[str]) -> list[str]:
    """`known` are the fields that events have."""
    warnings: dict[str, None] = {}
    for clause in clauses(query):
        if isinstance(clause, Contains):
            warnings.update(dict.fromkeys(_misread_word(clause.pattern[0], known)))
        elif not clause.field.startswith("*") and not _is_known(clause.field, known):
            warnings[_unknown_field(clause.field.removesuffix(".*"), known)] = None
        elif clause == Matches("sealtrace.reconstructed", ("false",)):
            warnings["Observed events lack this field; write not sealtrace.reconstructed:true."] = (
                None
            )
        elif isinstance(clause, Matches) and clause.field.endswith(".name"):
            # Other values, such as command lines, hold these symbols for good reasons.
            words = "*".join(clause.pattern).split(" ")
            warnings.update(dict.fromkeys(_OPERATORS[word] for word in words if word in _OPERATORS))
        if len(warnings) >= MAX_WARNINGS:
            break
    return list(warnings)[:MAX_WARNINGS]


def _misread_word(word: str, known: Collection[str]) -> Iterator[str]:
    """Other languages' operators are only text here, and would find nothing without a word."""
    if word in _OPERATORS:
        yield _OPERATORS[word]
    elif (found := re.match(r"([-!+]?)([\w.@]+)(!?=|:)", word)) and found[2] in known:
        negation = "not " * (found[1] in ("-", "!") or found[3] == "!=")
        yield (
            f"'{found[0]}' is read as text; to test the field, write {negation}{found[2]}:VALUE."
        )


def _is_known(name: str, known: Collection[str]) -> bool:
    name = name.removesuffix(".*")
    return name in known or any(
        field.startswith(f"{name}.") or ("*" in name and names_field(name, field))
        for field in known
    )


def _unknown_field(name: str, known: Collection[str]) -> str:
    same_ending = sorted((field for field in known if field.endswith(f".{name}")), key=len)
    near = same_ending or difflib.get_close_matches(name, known, MAX_SUGGESTIONS, cutoff=0.7)
    advice = f"; did you mean {' or '.join(map(display, near[:MAX_SUGGESTIONS]))}?" if near else "."
    return f"No event has the field {display(name)}{advice}"
