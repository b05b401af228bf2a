"""The documents' fields. Documents are flat, and `documents.rs` in the indexer makes them."""

from pathlib import Path
from typing import Any, NamedTuple

from sealtrace.masking.fields import FIELDS as MASKED_FIELDS

Json = dict[str, Any]

#: Raise this with any change to the documents or the books. An index of another one is rebuilt.
LAYOUT_VERSION = 3

#: `name=value` for each value of a field that has no mapping. No name holds a `=`.
OTHER = "sealtrace.other"
#: Each value that DuckDB would keep in `terms`, in lower case, but for the `COMMAND_WORDS`.
#: In a flat mapping, `copy_to` cannot name a field with a dot.
WORDS = "sealtrace_words"
#: Those of the fields that masks apply to.
COMMAND_WORDS = "sealtrace_command_words"
#: The names of the fields or columns with a value that may be too long to be indexed.
OVERLONG = "sealtrace.overlong"
#: In UTF-8. A value of this length at most, with its `name=` if it has one, is always indexed.
LONGEST_BYTES = 8000

#: Node ids are unsigned, so they are kept as 16 hex digits.
NODE_COLUMNS = frozenset(("id", "node", "source", "target", "process", "object", "second_object"))
#: Unsigned too. They are kept as the signed number with the same bits.
WRAPPED_COLUMNS = frozenset(("a0", "a1", "a2", "a3"))
#: Their values can be too long to be indexed, or are not indexed at all.
TEXT_COLUMNS = frozenset(
    ("label", "executable", "command", "user_name", "container", "remote", "local", "path")
) | {"more_records"}


def column(name: str) -> str:
    """The field that holds a column of `schema.sql`."""
    return f"sealtrace.row.{name}"


def _term_fields() -> dict[str, str]:
    lines = Path(__file__).with_name("fields.txt").read_text().splitlines()
    listed = (line.split() for line in lines if line and not line.startswith("#"))
    return {prefix.strip("-") + name: kind for kind, prefix, *names in listed for name in names}


#: The type of each mapped field whose values DuckDB keeps in `terms`.
TERM_FIELDS = _term_fields()
#: DuckDB keeps these in a column, or in `terms` if the event has no call or the value is no
#: number. Here one field holds both kinds of value.
MIXED_FIELDS = {
    "process.pid": "long",
    "process.parent.pid": "long",
    **{f"auditd.data.{name}": "keyword" for name in ("exit", "a0", "a1", "a2", "a3")},
}
#: DuckDB keeps these in columns only.
COLUMN_FIELDS = {
    **dict.fromkeys(("@timestamp", "event.start", "event.end"), "date"),
    **dict.fromkeys(("event.sequence", "event.duration", "process.thread.id"), "long"),
    **dict.fromkeys(("event.id", "process.entity_id", "sealtrace.node"), "keyword"),
}


class Holder(NamedTuple):
    """A keyword field, and what its values begin with."""

    field: str
    prefix: str = ""


def holder(name: str) -> Holder:
    """Where the values of any field but `COLUMN_FIELDS` can be matched and counted as text."""
    kind = TERM_FIELDS.get(name) or MIXED_FIELDS.get(name)
    if kind is None:
        return Holder(OTHER, f"{name}=")
    return Holder(name if kind == "keyword" else f"{name}.keyword")


# Lucene refuses a term of over 32,766 bytes, and this counts characters.
_KEYWORD = {"type": "keyword", "ignore_above": 8191}
_STORED = {"type": "keyword", "index": False, "doc_values": False, "ignore_above": 0}


def _typed(kind: str) -> Json:
    if kind == "keyword":
        return _KEYWORD
    lenient = {"ignore_malformed": True} if kind == "ip" else {}
    return {"type": kind, **lenient, "fields": {"keyword": {"type": "keyword"}}}


def _columns(mapping: Json, names: str) -> Json:
    return {column(name): mapping for name in names.split()}


_INDEXED_NUMBER = {"type": "long"}
#: Found by a scan, as in DuckDB.
_NUMBER = {"type": "long", "index": False}
_COMMON = {
    OVERLONG: {"type": "keyword"},
    **_columns({"type": "keyword"}, "table"),
    **_columns(_INDEXED_NUMBER, "write round boot tick time record pid"),
    **_columns(_NUMBER, "log tid step count"),
}
_EVENT_FIELDS = {
    **_COMMON,
    **{name: _typed(kind) | {"copy_to": [WORDS]} for name, kind in TERM_FIELDS.items()},
    **dict.fromkeys(MASKED_FIELDS, _KEYWORD | {"copy_to": [COMMAND_WORDS]}),
    **{name: _typed(kind) for name, kind in MIXED_FIELDS.items()},
    **{name: {"type": kind} for name, kind in COLUMN_FIELDS.items()},
    "auditd.sequence": {"type": "alias", "path": "event.sequence"},
    "message": _STORED,
    "sealtrace.cut": {"type": "boolean"},
    OTHER: _KEYWORD,
    WORDS: _KEYWORD | {"normalizer": "lowercase", "doc_values": False},
    COMMAND_WORDS: _KEYWORD | {"normalizer": "lowercase", "doc_values": False},
    **_columns({"type": "keyword"}, "process object second_object template"),
    **_columns({"type": "boolean"}, "leads"),
    **_columns(_INDEXED_NUMBER, "end_time"),
    **_columns(_NUMBER, "serial ppid a0 a1 a2 a3 exit duration weight"),
    **_columns(_NUMBER, "calls events bytes record_bytes iteration until"),
    **_columns(_STORED, "more_records places"),
}
_GRAPH_FIELDS = {
    **_COMMON,
    **_columns({"type": "keyword"}, "id node source target kind variety action template reason"),
    **_columns(_KEYWORD, "label executable command user_name container remote local path"),
    **_columns({"type": "boolean"}, "removed carries_data inferred reconstructed"),
    **_columns(_INDEXED_NUMBER, "start_tick end_tick first_time last_time witness"),
}


def mappings(*, of_events: bool) -> Json:
    return {
        "dynamic": "strict",
        "subobjects": False,
        "_meta": {"sealtrace_layout": LAYOUT_VERSION},
        "properties": _EVENT_FIELDS if of_events else _GRAPH_FIELDS,
    }
