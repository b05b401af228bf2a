"""Times and durations as people read and write them."""

import re
from argparse import ArgumentTypeError
from datetime import UTC, datetime

_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def iso_second(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def seconds(duration: str) -> int:
    """The `type` of a command's argument."""
    if found := re.fullmatch("([0-9]{1,9})([smhd])", duration):
        return int(found[1]) * _UNIT_SECONDS[found[2]]
    raise ArgumentTypeError(f"'{duration}' is not a duration like 90s, 30m, 12h or 7d")
