"""Times, names and numbers as the report writes them."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sealtrace.clock import iso_time
from sealtrace.evidence.wording import counted
from sealtrace.exhibits.report.blocks import BREAK, Block, Text, joined, logged, remark
from sealtrace.exhibits.report.facts import Entry, Log

#: A table of logs, gaps, stamps or the like ends here.
MOST_ROWS = 100
_ALL_LISTS = "sealtrace-verify with --all lists them all"

# `strftime` would follow the locale.
_MONTHS = "January February March April May June July August September October November December"


def long_time(time: str, *, round_up: bool = False) -> str:
    """To the second: `1 March 2025, 12:00:07 UTC`. A latest time must be rounded up."""
    moment = datetime.fromisoformat(time)
    if round_up and moment.microsecond and moment.year < datetime.max.year:
        moment += timedelta(seconds=1)
    return f"{moment.day} {_MONTHS.split()[moment.month - 1]} {moment.year}, {moment:%H:%M:%S} UTC"


def exact_time(time: str | None) -> str:
    """`2025-03-01 12:00:07.250`, in UTC."""
    return time.replace("T", " ").removesuffix("Z") if time else "unknown"


def time_span(first: str | None, last: str | None) -> Text:
    if first == last:
        return exact_time(first)
    return [f"{exact_time(first)} to", BREAK, exact_time(last)]


def entry_time(entry: Entry) -> str:
    time = iso_time(entry["time"])
    return long_time(time) if time else "an impossible time"


def host(log: Log, most: int = 80) -> Text:
    return "not named" if log["host"] is None else logged(log["host"], most)


def log_name(position: int, log: Log) -> Text:
    return f"Log {position}" if log["host"] is None else [f"Log {position}, ", host(log)]


def span(first: int, last: int) -> str:
    """Indexes have no commas, so that they can be searched for and listed."""
    return str(first) if first == last else f"{first}\u2013{last}"


def spans(indexes: Sequence[int], most: int = 6) -> str:
    """`3-5, 9` of rising indexes."""
    runs: list[list[int]] = []
    for index in indexes:
        if runs and runs[-1][1] + 1 == index:
            runs[-1][1] = index
        else:
            runs.append([index, index])
    return ", ".join([*(span(*run) for run in runs[:most]), *["…"] * (len(runs) > most)])


def series(names: Sequence[Text], most: int) -> Text:
    """`a, b and c`, or `a, b and 7 more`."""
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return [joined(names[:-1], ", "), " and ", names[-1]] if names[1:] else names


def there_are(count: int, noun: str) -> str:
    """`1 record is`, `2 records are`."""
    return f"{counted(count, noun)} {'is' if count == 1 else 'are'}"


def rest(total: int, listed: int, noun: str, how: str = _ALL_LISTS) -> list[Block]:
    """Owns up to what a list leaves out."""
    if total <= listed:
        return []
    return [remark(f"{there_are(total - listed, f'further {noun}')} not listed here: {how}.")]
