from datetime import datetime

import pytest

from sealtrace.periods import time_span


def at(text: str) -> int:
    return round(datetime.fromisoformat(f"{text}+00:00").timestamp() * 1000)


NOW = at("2024-03-31T10:20:30.400")


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("2024", "2024-01-01T00:00", "2024-12-31T23:59:59.999"),
        ("2024-02", "2024-02-01T00:00", "2024-02-29T23:59:59.999"),
        ("2024-02-03 04:05", "2024-02-03T04:05", "2024-02-03T04:05:59.999"),
        ("2024-02-03T04:05:06+02:00", "2024-02-03T02:05:06", "2024-02-03T02:05:06.999"),
        ("2024-02-03T04:05:06.5Z", "2024-02-03T04:05:06.500", "2024-02-03T04:05:06.500"),
        ("1700000000", "2023-11-14T22:13:20", "2023-11-14T22:13:20.999"),
        ("1700000000.12", "2023-11-14T22:13:20.120", "2023-11-14T22:13:20.120"),
        ("1700000000123", "2023-11-14T22:13:20.123", "2023-11-14T22:13:20.123"),
        ("now-1d+2h", "2024-03-30T12:20:30.400", "2024-03-30T12:20:30.400"),
        ("now-1M/d", "2024-02-29T00:00", "2024-02-29T23:59:59.999"),
        ("now/w", "2024-03-25T00:00", "2024-03-31T23:59:59.999"),
    ],
)
def test_period(text: str, first: str, last: str) -> None:
    assert time_span(text, NOW) == (at(first), at(last))


@pytest.mark.parametrize("text", ["", "today", "2023-02-29", "03/04/2024", "now-999999999y"])
def test_not_a_time(text: str) -> None:
    assert time_span(text, NOW) is None
