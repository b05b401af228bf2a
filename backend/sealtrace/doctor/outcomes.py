"""What a check can say."""

from collections.abc import Sequence
from typing import NamedTuple

from sealtrace.doctor.schemas import STATUSES, Check, Diagnosis, Status
from sealtrace.errors import SealtraceError

DAY = 86_400

_NAMED = 5


class Outcome(NamedTuple):
    status: Status
    message: str
    remedy: str | None = None
    tampering: bool = False


def ok(message: str) -> Outcome:
    return Outcome("ok", message)


def warning(message: str, remedy: str) -> Outcome:
    return Outcome("warning", message, remedy)


def failed(message: str, remedy: str, tampering: bool = False) -> Outcome:
    return Outcome("failed", message, remedy, tampering)


def refused(error: SealtraceError) -> Outcome:
    """An error's sentence is the cause, a semicolon, and what to do."""
    cause, _, remedy = error.message.rpartition("; ")
    if not cause:
        return failed(error.message, "Mend that, and run `sealtrace doctor` again.")
    return failed(f"{cause}.", remedy[:1].upper() + remedy[1:])


def diagnosis(outcomes: dict[str, Outcome]) -> Diagnosis:
    checks = [
        Check(name=name, status=status, message=message, remedy=remedy, tampering=tampering)
        for name, (status, message, remedy, tampering) in outcomes.items()
    ]
    worst = max(STATUSES.index(check["status"]) for check in checks)
    return Diagnosis(status=STATUSES[worst], checks=checks)


def listed(names: Sequence[str]) -> str:
    unnamed = len(names) - _NAMED
    return ", ".join(names[:_NAMED]) + (f" and {unnamed:,} more" if unnamed > 0 else "")
