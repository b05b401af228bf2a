from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sealtrace.errors import BadInput
from sealtrace.search.query.parser import parse
from sealtrace.search.query.tree import (
    EVERYTHING,
    And,
    Bound,
    Contains,
    Exists,
    Matches,
    Not,
    Or,
    Query,
    Range,
    Scale,
    names_field,
)
from sealtrace.text import display, lossless

DAY = 86_400_000
A, B, C = (Matches(name, ("1",)) for name in "xyz")


def value(*pattern: str) -> Matches:
    return Matches("f", pattern)


def addresses(field: str, first: int, last: int) -> Range:
    return Range(field, Scale.ADDRESS, Bound(first), Bound(last))


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("", EVERYTHING),
        (" * ", EVERYTHING),
        ("x:1 or y:1 and not z:1", Or((A, And((B, Not(C)))))),
        ("(x:1 OR y:1)AnD NOT(z : 1)", And((Or((A, B)), Not(C)))),
        ("f:(a or not b and c)", Or((value("a"), And((Not(value("b")), value("c")))))),
        ("p:{ x:1 }", Matches("p.x", ("1",))),
        ('"f":a', value("a")),
        ("f:a  b", value("a  b")),
        ("f:android", value("android")),
        ("f:not-found", value("not-found")),
        (r"f:\or", value("or")),
        ('f:"a* or (b)"', value("a* or (b)")),
        ('f:""', value("")),
        (r"f:a*b\*", value("a", "b*")),
        (r"f:a\:\(b\)\ c", value("a:(b) c")),
        (r'f:"\"\\\n\u202e\U0001f600\ud83d\ude00\xff\q"', value('"\\\n\u202e😀😀\\xff\\q')),
        (r'f:"\\xff"', value(r"\x5cxff")),
        ("f:/tmp/a:b", value("/tmp/a:b")),
        ("f:http://h:80/x?y=1", value("http://h:80/x?y=1")),
        ("f:*", Or((Exists("f"), Exists("f.*")))),
        ("f.*:a", Matches("f.*", ("a",))),
        ("curl /tmp/x", And((Contains(("curl",)), Contains(("/tmp/x",))))),
        ('"curl -s"', Contains(("curl -s",))),
        ("10.0.0.1:443", Contains(("10.0.0.1:443",))),
        ("http://h", Contains(("http://h",))),
        ("fe80::1", Contains(("fe80::1",))),
        ("::1", Contains(("::1",))),
        ("source.ip:::1", addresses("source.ip", 1, 1)),
        ("source.ip:0:0::0/120", addresses("source.ip", 0, 255)),
        ('source.ip:"10.9.9.9/8"', addresses("source.ip", 0xFFFF0A000000, 0xFFFF0AFFFFFF)),
        ("f>=-1.5", Range("f", Scale.NUMBER, low=Bound(Decimal("-1.5")))),
        ("f < b", Range("f", Scale.TEXT, high=Bound("b", inclusive=False))),
        ("auditd.data.a0 >= 10", Range("auditd.data.a0", Scale.HEX, low=Bound(16))),
        ("@timestamp:1970-01-02", Range("@timestamp", Scale.TIME, Bound(DAY), Bound(2 * DAY - 1))),
        ("@timestamp <= 1970-01-01", Range("@timestamp", Scale.TIME, high=Bound(DAY - 1))),
        ("@timestamp >= 1970-01-01T00:00:01Z", Range("@timestamp", Scale.TIME, low=Bound(1000))),
    ],
)
def test_tree(text: str, tree: Query) -> None:
    assert parse(text, now=0) == tree


@pytest.mark.parametrize(
    ("text", "position", "words"),
    [
        ("f:", 3, "expected a value"),
        ("f:a and", 8, "the query ends"),
        ("or f:a", 1, "found 'or'"),
        ("f:a g:b", 5, "expected 'and' or 'or'"),
        ("f:a not g:b", 5, "expected 'and' or 'or'"),
        ("f:(a or user.id:0)", 9, "a value of f"),
        ("x and (f:a", 7, "never closed"),
        ("f:a)", 4, "found ')'"),
        ("()", 2, "found ')'"),
        ('f:"a', 3, "never closed"),
        (":a", 1, "a field before"),
        ("f:a\\", 4, "found '\\'"),
        (r'f:"\ud800"', 4, "not a character"),
        ("f > a*", 5, "wildcard"),
        ("process.pid:[1 TO 5]", 13, "not a number"),
        ("source.ip:10.0.0.0/33", 11, "not an IP address"),
        ("@timestamp > 2025-02-30", 14, "not a time"),
        ("x or event.original:a", 6, "not indexed"),
        ("message:a", 1, "not indexed"),
    ],
)
def test_error(text: str, position: int, words: str) -> None:
    with pytest.raises(BadInput) as raised:
        parse(text, now=0)
    assert raised.value.extensions == {"position": position}
    assert words in raised.value.message


@pytest.mark.parametrize(
    ("allowed", "refused", "limit"),
    [
        ("a" * 8192, "é" * 4097, "8 KiB"),
        ("(" * 32 + "a" + ")" * 32, "(" * 33 + "a" + ")" * 33, "depth of 32"),
        ("not " * 32 + "a", "not " * 2000 + "a", "depth of 32"),
        (" or ".join("a" * 1024), " or ".join("a" * 1025), "1,024 clauses"),
        (" ".join("a" * 1024), " ".join("a" * 1025), "1,024 clauses"),
    ],
    ids=["length", "brackets", "negations", "clauses", "words"],
)
def test_limit(allowed: str, refused: str, limit: str) -> None:
    parse(allowed, now=0)
    with pytest.raises(BadInput, match=limit):
        parse(refused, now=0)


def test_many_wildcards_in_a_field_name_do_not_backtrack() -> None:
    assert names_field("*a" * 200, "a" * 400)
    assert not names_field("*a" * 200 + "b", "a" * 400)


HOSTILE_PIECES = [b"\\", b"x", b"5c", b"ff", b"\xff", b"\xc3", b"\xa9", b'"', b"*", b"n", b"u0041"]


@given(st.lists(st.sampled_from(HOSTILE_PIECES) | st.binary() | st.text().map(str.encode)))
@settings(max_examples=300)
def test_whatever_is_displayed_can_be_pasted_between_quotes(pieces: list[bytes]) -> None:
    stored = lossless(b"".join(pieces))
    shown = display(stored)
    assert shown.isprintable()
    assert parse('f:"' + shown.replace('"', '\\"') + '"', now=0) == value(stored)


SYNTAX = [*'():<>={}"*\\ ', " and ", " or ", "not ", "f", "@timestamp", "a.ip", "now-", "1", "\\U"]


@given(st.lists(st.sampled_from(SYNTAX) | st.text(max_size=3)).map("".join))
@settings(max_examples=500)
def test_any_text_is_a_tree_or_an_error_within_it(text: str) -> None:
    try:
        assert isinstance(parse(text, now=0), Query)
    except BadInput as error:
        assert 1 <= error.extensions["position"] <= len(text) + 1
