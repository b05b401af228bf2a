from typing import Literal

from typing_extensions import TypedDict

Status = Literal["ok", "warning", "failed"]

#: From best to worst.
STATUSES: tuple[Status, ...] = ("ok", "warning", "failed")


class Check(TypedDict):
    """`tampering` marks a failure that `verify` would call `suspicious` or `tampered`."""

    name: str
    status: Status
    message: str
    remedy: str | None
    tampering: bool


class Diagnosis(TypedDict):
    """`status` is the worst of the checks'."""

    status: Status
    checks: list[Check]
