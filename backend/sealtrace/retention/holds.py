"""Legal holds. They are kept in the ledger alone, so none can be removed unnoticed."""

from sqlalchemy import Connection

from sealtrace.alerts.wording import checked_reason
from sealtrace.cases import holding
from sealtrace.cases.hold_schemas import Release
from sealtrace.clock import iso_second, moment
from sealtrace.errors import BadInput, Conflict, NotFound
from sealtrace.evidence.freezer import frozen
from sealtrace.evidence.models import Log
from sealtrace.evidence.repository import list_all
from sealtrace.folder import DataFolder
from sealtrace.ledger.repository import of_kind
from sealtrace.ledger.service import record
from sealtrace.retention.schemas import Hold, HoldList, HoldRequest

ADDED = "hold.add"
RELEASED = "hold.release"


def read(connection: Connection) -> dict[int, Hold]:
    releases = {
        entry.details["hold"]: Release(
            reason=entry.details["reason"], at=iso_second(entry.time / 1e6), by=entry.actor
        )
        for _, entry in of_kind(connection, RELEASED)
    }
    return {
        entry.details["hold"]: Hold(
            id=entry.details["hold"],
            host=entry.details["host"],
            log=entry.details["log"],
            starts_at=entry.details["starts_at"],
            ends_at=entry.details["ends_at"],
            reason=entry.details["reason"],
            added_at=iso_second(entry.time / 1e6),
            added_by=entry.actor,
            released=releases.get(entry.details["hold"]),
        )
        for _, entry in of_kind(connection, ADDED)
    }


def list_holds(folder: DataFolder, released: bool = False) -> HoldList:
    with folder.reading() as connection:
        holds, cases = read(connection).values(), holding.list_holds(connection, released)
    return {"holds": [hold for hold in holds if released or not hold["released"]], "cases": cases}


def add_hold(folder: DataFolder, request: HoldRequest) -> Hold:
    """Once this returns, nothing that the hold covers is deleted."""
    host, log, reason = request.get("host"), request.get("log"), checked_reason(request["reason"])
    if bool(host) == bool(log):
        raise BadInput("A hold covers a host or a log; give one of the two.")
    starts_at, ends_at = (
        _checked_time(request.get("starts_at")),
        _checked_time(request.get("ends_at")),
    )
    if starts_at and ends_at and moment(ends_at) < moment(starts_at):
        raise BadInput("The hold's time ends before it starts; swap the two.")
    if host:
        _check_host(folder, host)
    with frozen(folder), folder.transaction() as connection:
        logs, number = list_all(connection), max(read(connection), default=0) + 1
        record(
            connection,
            ADDED,
            hold=number,
            host=host or None,
            log=_whole_id(logs, log) if log else None,
            starts_at=starts_at,
            ends_at=ends_at,
            reason=reason,
        )
        return read(connection)[number]


def release_hold(folder: DataFolder, number: int, reason: str) -> Hold:
    with folder.transaction() as connection:
        if (hold := read(connection).get(number)) is None:
            raise NotFound(f"There is no hold {number}; `sealtrace holds list` shows them.")
        if hold["released"]:
            raise Conflict(f"Hold {number} is released already; there is nothing to do.")
        record(connection, RELEASED, hold=number, log=hold["log"], reason=checked_reason(reason))
        return read(connection)[number]


def covers(hold: Hold, log: Log) -> bool:
    if hold["host"] is None:
        return hold["log"] == log.id
    # The lines of an import or a feed can name any host.
    return log.origin != "agent" or _is_of(log, hold["host"])


def _is_of(log: Log, host: str) -> bool:
    return (log.host or "").lower() == host.lower()


def _check_host(folder: DataFolder, host: str) -> None:
    """A hold on a misspelt name would spare nothing."""
    from sealtrace.index.asking import asking
    from sealtrace.index.boots import read_boots

    with folder.reading() as connection:
        if any(_is_of(log, host) for log in list_all(connection)):
            return
    # Only the index knows which hosts an import's lines name.
    with asking(folder, graph=False) as (cursor, _):
        boots = read_boots(cursor)
    if not any(boot.host.lower() == host.lower() for boot in boots):
        raise NotFound(
            f"No log is from the host {host[:80]!r}; "
            "see `sealtrace hosts list`, or hold an import by its id."
        )


def _whole_id(logs: list[Log], start: str) -> str:
    found = [log.id for log in logs if log.id.startswith(start)]
    if len(found) != 1:
        cause = "More than one log starts with" if found else "There is no log"
        raise NotFound(f"{cause} {start[:64]!r}; `sealtrace verify` lists the logs.")
    return found[0]


def _checked_time(text: str | None) -> str | None:
    if not text:
        return None
    if not 0 <= (seconds := moment(text)) < moment("9999-01-01"):
        raise BadInput(f"{text[:80]!r} is before 1970 or too far ahead; check its year.")
    return iso_second(seconds)
