"""What callers ask of the alerts, as values that can wait until the disk has room."""

from typing import Literal

from sqlalchemy import Connection
from typing_extensions import TypedDict

from sealtrace.alerts import raising, settling
from sealtrace.evidence.schemas import Finding


class Raise(TypedDict):
    action: Literal["raise"]
    at: float
    key: str | None
    finding: Finding


class Settle(TypedDict):
    action: Literal["clear", "end"]
    at: float
    log: str | None
    kind: str
    explanation: str
    before: str


Change = Raise | Settle


def group(change: Change) -> tuple[str | None, str]:
    if change["action"] == "raise":
        return change["finding"]["log"], change["finding"]["kind"]
    return change["log"], change["kind"]


def is_news(connection: Connection, change: Change) -> bool:
    if change["action"] == "raise":
        return not raising.is_known(connection, change["finding"], change["key"])
    return bool(settling.unsettled(connection, *group(change)))


def apply(connection: Connection, change: Change) -> None:
    if change["action"] == "raise":
        raising.add(connection, change["finding"], change["key"], change["at"])
    else:
        found = settling.unsettled(connection, *group(change))
        harmless = change["action"] == "clear"
        settling.settle(
            connection, found, harmless, change["explanation"], change["before"], change["at"]
        )
