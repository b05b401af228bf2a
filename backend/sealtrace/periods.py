"""Times as people write them. Each names a period: a date is its whole day."""

import calendar
import re
from datetime import UTC, datetime, timedelta

TIME_FORMS = "write it like 2025-03-01, 2025-03-01T14:30:00Z, 1740839400.123 or now-2h"

_EPOCH = datetime.fromtimestamp(0, UTC)
_MILLISECOND = timedelta(milliseconds=1)
_UNITS = {
    "ms": _MILLISECOND,
    "s": timedelta(seconds=1),
    "m": timedelta(minutes=1),
    "h": timedelta(hours=1),
    "d": timedelta(days=1),
    "w": timedelta(weeks=1),
}
_MONTHS = {"M": 1, "y": 12}
_CALENDAR = re.compile(
    r"(?P<y>\d{4})(?:-(?P<M>\d\d)(?:-(?P<d>\d\d)"
    r"(?:[T ](?P<h>\d\d)(?::(?P<m>\d\d)(?::(?P<s>\d\d)(?:[.,](?P<ms>\d{1,9}))?)?)?"
    r" ?(?P<zone>Z|[+-]\d\d(?::?\d\d)?)?)?)?)?",
    re.ASCII,
)
_SECONDS = re.compile(r"(\d{1,11})(?:\.(\d{1,9}))?", re.ASCII)
_MILLISECONDS = re.compile(r"\d{12,14}", re.ASCII)
_STEP = re.compile(r"([+-]\d{1,9})([smhdwMy])", re.ASCII)
_RELATIVE = re.compile(rf"now(?P<steps>(?:{_STEP.pattern})*)(?:/(?P<unit>[smhdwMy]))?", re.ASCII)


def time_span(text: str, now: int) -> tuple[int, int] | None:
    """The first and last millisecond of the period, if `text` is one. The default zone is UTC."""
    try:
        period = _period(text, now)
        if period is None:
            return None
        start, unit = period
        return _milliseconds(start), _milliseconds(_shift(start, 1, unit)) - 1
    except (ValueError, OverflowError):
        return None


def _period(text: str, now: int) -> tuple[datetime, str] | None:
    if found := _CALENDAR.fullmatch(text):
        start = datetime.fromisoformat(
            f"{found['y']}-{found['M'] or '01'}-{found['d'] or '01'}"
            f"T{found['h'] or '00'}:{found['m'] or '00'}:{found['s'] or '00'}"
            f".{found['ms'] or '0'}{found['zone'] or 'Z'}"
        )
        return start, next(unit for unit in ("ms", "s", "m", "h", "d", "M", "y") if found[unit])
    if found := _SECONDS.fullmatch(text):
        fraction = (found[2] or "").ljust(3, "0")[:3]
        return _EPOCH + int(found[1] + fraction) * _MILLISECOND, "ms" if found[2] else "s"
    if _MILLISECONDS.fullmatch(text):
        return _EPOCH + int(text) * _MILLISECOND, "ms"
    if found := _RELATIVE.fullmatch(text):
        moment = _EPOCH + now * _MILLISECOND
        for amount, unit in _STEP.findall(found["steps"]):
            moment = _shift(moment, int(amount), unit)
        unit = found["unit"] or "ms"
        return _round_down(moment, unit), unit
    return None


def _shift(moment: datetime, amount: int, unit: str) -> datetime:
    if unit in _UNITS:
        return moment + amount * _UNITS[unit]
    year, month = divmod(moment.year * 12 + moment.month - 1 + amount * _MONTHS[unit], 12)
    last_day = calendar.monthrange(year, month + 1)[1]
    return moment.replace(year=year, month=month + 1, day=min(moment.day, last_day))


def _round_down(moment: datetime, unit: str) -> datetime:
    if unit in _MONTHS:
        return datetime(moment.year, moment.month if unit == "M" else 1, 1, tzinfo=UTC)
    a_monday = datetime(1970, 1, 5, tzinfo=UTC)
    return moment - (moment - a_monday) % _UNITS[unit]


def _milliseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // _MILLISECOND
