"""Warnings about queries that are valid, but probably not what was meant."""

import difflib
import re
from collections.abc import Collection

from sealtrace.search.query.tree import Contains, Query, clauses, names_field
from sealtrace.text import display

MAX_WARNINGS = 5
MAX_SUGGESTIONS = 3


def warnings_for(query: Query, known: Collection[str]) -> list[str]:
    """`known` are the fields that events have."""
    warnings: dict[str, None] = {}
    for clause in clauses(query):
        if isinstance(clause, Contains):
            found = re.match(r"([\w.@]+)!?=", clause.pattern[0])
            if found and found[1] in known:
                hint = f"'{found[0]}' is read as text; to test the field, write {found[1]}:VALUE."
                warnings[hint] = None
        elif not clause.field.startswith("*") and not _is_known(clause.field, known):
            warnings[_unknown_field(clause.field.removesuffix(".*"), known)] = None
        if len(warnings) == MAX_WARNINGS:
            break
    return list(warnings)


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
