"""What a field and a value mean together: text, a number, a time or an address."""

import re
from decimal import Decimal

from sealtrace.periods import TIME_FORMS, time_span
from sealtrace.search.query import mentions
from sealtrace.search.query.addresses import address_span
from sealtrace.search.query.scanner import Literal, QueryError
from sealtrace.search.query.tree import (
    EVERYTHING,
    Bound,
    Contains,
    Exists,
    Matches,
    Or,
    Query,
    Range,
    Scale,
)
from sealtrace.text import display

#: What `Scale.NUMBER` and `Scale.HEX` can read. RE2 and Python read these alike.
NUMBER_SYNTAX = r"-?[0-9]{1,28}(\.[0-9]{1,9})?"
HEX_SYNTAX = r"[0-9a-fA-F]{1,16}"

#: Made from the evidence when an event is shown.
UNINDEXED_FIELDS = ("event.original", "message", "sealtrace.monitor.data")

_SCALES_BY_NAME = {
    Scale.TIME: re.compile(r"@timestamp|event\.(start|end|created|ingested)"),
    Scale.NUMBER: re.compile(
        r"event\.sequence|process\.(parent\.)?pid|process\.exit_code|\w+\.port"
        r"|sealtrace\.monitor\.(rule|size|tid|other_pid|hits|dropped|unsealed|lost|unlisted)"
    ),
    Scale.HEX: re.compile(r"auditd\.data\.a[0-3]"),
    Scale.ADDRESS: re.compile(r".*\.ip"),
}
_ADVICE = {
    Scale.TIME: f"a time; {TIME_FORMS}",
    Scale.NUMBER: "a number; write one, or compare with <, <=, > or >=",
    Scale.HEX: "a hexadecimal number; write it like 7f00",
    Scale.ADDRESS: "an IP address; write it like 10.0.0.1, 10.0.0.0/8 or 2001:db8::/32",
}

_Span = tuple[Decimal | int | str, Decimal | int | str]


def check_searchable(field: str, offset: int) -> None:
    if field in UNINDEXED_FIELDS:
        raise QueryError(
            f"{field} is read from the evidence and is not indexed; "
            "search for the words without a field, which looks in every other field",
            offset,
        )


def anywhere(value: Literal) -> Query:
    """A word or a phrase without a field."""
    if not any(value.pattern):
        return EVERYTHING
    if network := _network("*.ip", value):
        return Or((Contains(value.pattern), network))
    return Contains(value.pattern)


def has_value(field: str, value: Literal, now: int) -> Query:
    """`field:value`."""
    if field == mentions.FIELD:
        if not any(value.pattern):
            raise QueryError(f"{field} needs an address, a name or a path", value.offset)
        return mentions.mentions(value.pattern)
    if len(value.pattern) > 1:
        if any(value.pattern):
            return Matches(field, value.pattern)
        # An object, such as `file`, exists if any of its fields does.
        return Or((Exists(field), Exists(f"{field}.*")))
    as_text = Matches(field, value.pattern)
    match scale := scale_of(field):
        case Scale.TIME | Scale.NUMBER | Scale.ADDRESS:
            first, last = _span(field, scale, value, now)
            return Range(field, scale, Bound(first), Bound(last))
        case _ if network := _network(field, value):
            return Or((as_text, network))
    return as_text


def comparison(field: str, operator: str, value: Literal, now: int) -> Range:
    """`field < value` and the like. For a field of unknown type, the value decides the scale."""
    if len(value.pattern) > 1:
        raise QueryError("a comparison cannot have a wildcard; remove the *", value.offset)
    scale = scale_of(field) or next(
        scale
        for scale in (Scale.NUMBER, Scale.ADDRESS, Scale.TEXT)
        if _read(scale, value.text, now)
    )
    first, last = _span(field, scale, value, now)
    match operator:
        case ">=":
            return Range(field, scale, low=Bound(first))
        case ">":
            return Range(field, scale, low=Bound(last, inclusive=False))
        case "<=":
            return Range(field, scale, high=Bound(last))
    return Range(field, scale, high=Bound(first, inclusive=False))


def scale_of(field: str) -> Scale | None:
    return next((scale for scale, name in _SCALES_BY_NAME.items() if name.fullmatch(field)), None)


def _network(field: str, value: Literal) -> Range | None:
    span = address_span(value.text) if "/" in value.text else None
    return Range(field, Scale.ADDRESS, Bound(span[0]), Bound(span[1])) if span else None


def _span(field: str, scale: Scale, value: Literal, now: int) -> _Span:
    if span := _read(scale, value.text, now):
        return span
    shown = display(value.text[:60])
    raise QueryError(f"{field} cannot be '{shown}', which is not {_ADVICE[scale]}", value.offset)


def _read(scale: Scale, text: str, now: int) -> _Span | None:
    match scale:
        case Scale.TIME:
            return time_span(text, now)
        case Scale.ADDRESS:
            return address_span(text)
        case Scale.NUMBER:
            return (Decimal(text),) * 2 if re.fullmatch(NUMBER_SYNTAX, text) else None
        case Scale.HEX:
            digits = text.removeprefix("0x")
            return (int(digits, 16),) * 2 if re.fullmatch(HEX_SYNTAX, digits) else None
        case Scale.TEXT:
            return text, text
