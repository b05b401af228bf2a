"""What the search page's URL parameters ask for."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from sealtrace.errors import BadInput
from sealtrace.masking.mask import Mask
from sealtrace.search.criteria import Criteria
from sealtrace.search.documents import compact
from sealtrace.search.query.parser import parse
from sealtrace.text import display

_FIELD_NAME = re.compile(r"[A-Za-z_@][\w.@\[\]-]*", re.ASCII)
_DAMAGED = "The `filter` parameter is no list of filters; save or pin the search from the app."


def criteria_of(parameters: Mapping[str, str]) -> Criteria:
    """The typed query, narrowed by the filters that were clicked."""
    query = parameters.get("query", "").strip()
    if clauses := _clauses(parameters.get("filter") or "[]"):
        # Brackets would make a whole query of a broken one, such as `a) or (b`.
        parse(query, 0)
        query = " and ".join([f"({query})", *clauses] if query else clauses)
    return Criteria(query, parameters.get("from") or None, parameters.get("to") or None)


def masked_parameters(mask: Mask, parameters: Mapping[str, str]) -> dict[str, str]:
    """Each filter is masked apart, as a pattern would misread their JSON and break it."""
    masked = {name: mask.text(it) for name, it in parameters.items()}
    with suppress(KeyError, BadInput):
        filters = _filters(parameters["filter"])
        shown = [it | {"value": mask.text(it["value"])} if "value" in it else it for it in filters]
        masked["filter"] = parameters["filter"] if shown == filters else compact(shown).decode()
    return masked


def _filters(text: str) -> list[dict[str, Any]]:
    try:
        filters = json.loads(text)
    except (ValueError, RecursionError):
        raise BadInput(_DAMAGED) from None
    if not isinstance(filters, list) or not all(map(_is_filter, filters)):
        raise BadInput(_DAMAGED)
    return filters


def _clauses(text: str) -> list[str]:
    return [
        f"{'not ' if it.get('negated') else ''}{it['field']}:{_phrase(it.get('value'))}"
        for it in _filters(text)
        if not it.get("off")
    ]


def _is_filter(item: object) -> bool:
    return (
        isinstance(item, dict)
        and isinstance(field := item.get("field"), str)
        and _FIELD_NAME.fullmatch(field) is not None
        and isinstance(item.get("value", ""), str)
    )


def _phrase(value: str | None) -> str:
    return "*" if value is None else '"' + display(value).replace('"', '\\"') + '"'
