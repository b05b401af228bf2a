import pytest

from sealtrace.search.hints import warnings_for
from sealtrace.search.query.parser import parse

KNOWN = {"process.name", "process.title", "user.id"}


@pytest.mark.parametrize(
    ("query", "advice"),
    [
        ("process.name:curl || wget", "write 'or'."),
        ("curl && shadow", "write 'and'."),
        ("-process.name:curl", "write not process.name:VALUE."),
        ("!process.name:curl", "write not process.name:VALUE."),
        ("user.id!=0", "write not user.id:VALUE."),
        ("user.id != 0", "write not FIELD:VALUE."),
        ("user.id == 0", "write FIELD:VALUE."),
        ("user.id=0", "write user.id:VALUE."),
    ],
)
def test_another_languages_operator_draws_a_warning(query: str, advice: str) -> None:
    [warning] = warnings_for(parse(query, now=0), KNOWN)
    assert warning.endswith(advice)


@pytest.mark.parametrize(
    "query", ['process.title:"a && b"', '"a || b"', "-rf", "uid=0", "http://host/a"]
)
def test_logged_text_draws_none(query: str) -> None:
    assert warnings_for(parse(query, now=0), KNOWN) == []
