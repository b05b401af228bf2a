"""Times and durations as people read and write them."""

import re
from argparse import ArgumentTypeError
from datetime import UTC, datetime, timedelta

from sealtrace.errors import BadInput

_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def iso_second(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def iso_millisecond(seconds: float) -> str:
    time = datetime.fromtimestamp(seconds, UTC)
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def seconds(duration: str) -> int:
    """The `type` of a command's argument."""
    if found := re.fullmatch("([0-9]{1,9})([smhd])", duration):
        return int(found[1]) * _UNIT_SECONDS[found[2]]
    raise ArgumentTypeError(f"'{duration}' is not a duration like 90s, 30m, 12h or 7d")


def moment(text: str) -> float:
    """Seconds since 1970 of an ISO 8601 time, which is in UTC if it names no zone."""
    try:
        time = datetime.fromisoformat(text)
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        raise BadInput(f"{text[:80]!r} is not a time; write it like 2030-01-31T22:00Z.") from None


def iso_time(micros: int | None) -> str | None:
    """`None` too for a time outside the calendar, which a host is free to sign."""
    if micros is None:
        return None
    try:
        moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=micros)
    except OverflowError:
        return None
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
