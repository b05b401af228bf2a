"""Maintenance windows: times in which a host's silence is expected."""

import re
import threading
from dataclasses import dataclass
from fnmatch import fnmatchcase

import sqlalchemy as sa

from sealtrace.actor import current_actor
from sealtrace.alerts import repository
from sealtrace.alerts.schemas import MaintenanceWindow, WindowList, WindowRequest
from sealtrace.alerts.wording import checked_reason
from sealtrace.clock import iso_second, moment
from sealtrace.database.tables import metadata
from sealtrace.errors import BadInput, Conflict, NotFound
from sealtrace.folder import DataFolder
from sealtrace.ledger import service as ledger

MAX_DAYS = 30
MAX_DAYS_AHEAD = 366
MAX_PATTERNS = 1000
LISTED_WINDOWS = 500

windows = sa.Table(
    "maintenance_windows",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("hosts", sa.JSON, nullable=False),
    sa.Column("reason", sa.String, nullable=False),
    sa.Column("starts_at", sa.Float, nullable=False),
    sa.Column("ends_at", sa.Float, nullable=False),
    sa.Column("created_by", sa.String, nullable=False),
    sa.Column("ended_at", sa.Float),
    sa.Column("ended_by", sa.String),
    sqlite_autoincrement=True,
)


@dataclass(frozen=True)
class Window:
    id: int
    hosts: list[str]
    reason: str
    starts_at: float
    ends_at: float
    created_by: str
    ended_at: float | None
    ended_by: str | None

    def is_active(self, now: float) -> bool:
        return self.starts_at <= now < (self.ended_at or self.ends_at)

    def is_over(self, now: float) -> bool:
        return self.ended_at is not None or now >= self.ends_at

    def shown(self, now: float) -> MaintenanceWindow:
        return MaintenanceWindow(
            id=self.id,
            hosts=self.hosts,
            reason=self.reason,
            state="over" if self.is_over(now) else "active" if self.is_active(now) else "planned",
            starts_at=iso_second(self.starts_at),
            ends_at=iso_second(self.ends_at),
            created_by=self.created_by,
            ended_at=None if self.ended_at is None else iso_second(self.ended_at),
            ended_by=self.ended_by,
        )


class Calendar:
    """The windows in memory, as each host is looked up every second."""

    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._windows: dict[int, Window] | None = None
        self._active: tuple[float, list[str]] | None = None

    def windows(self) -> dict[int, Window]:
        with self._lock:
            return self._loaded()

    def covers(self, host: str, now: float) -> bool:
        with self._lock:
            if self._active is None or self._active[0] != now:
                active = [window for window in self._loaded().values() if window.is_active(now)]
                self._active = now, [name.lower() for window in active for name in window.hosts]
            patterns = self._active[1]
        return any(fnmatchcase(host.lower(), pattern) for pattern in patterns)

    def forget(self) -> None:
        with self._lock:
            self._windows = self._active = None

    def _loaded(self) -> dict[int, Window]:
        if self._windows is None:
            with self._folder.reading() as connection:
                rows = connection.execute(windows.select().order_by(windows.c.id.desc()))
                self._windows = {row.id: Window(*row) for row in rows}
        return self._windows


def list_windows(folder: DataFolder, now: float, past: bool = False) -> WindowList:
    """The latest first."""
    known = folder.shared(Calendar).windows().values()
    chosen = [window for window in known if past or not window.is_over(now)]
    return {"windows": [window.shown(now) for window in chosen[:LISTED_WINDOWS]]}


def add_window(folder: DataFolder, request: WindowRequest, now: float) -> MaintenanceWindow:
    hosts, reason = _checked_hosts(request["hosts"]), checked_reason(request["reason"])
    starts_at, ends_at = _checked_times(request, now)
    with folder.transaction() as connection:
        row = {"hosts": hosts, "reason": reason, "starts_at": starts_at, "ends_at": ends_at}
        number = repository.insert(connection, windows, **row, created_by=current_actor())
        ledger.record(
            connection,
            "maintenance.add",
            window=number,
            hosts=[*hosts],
            reason=reason,
            starts_at=iso_second(starts_at),
            ends_at=iso_second(ends_at),
        )
    return _reloaded(folder, number, now)


def end_window(folder: DataFolder, number: int, now: float) -> MaintenanceWindow:
    if number not in folder.shared(Calendar).windows():
        raise NotFound(f"There is no window {number}; `sealtrace maintenance list` shows them.")
    with folder.transaction() as connection:
        window = Window(*connection.execute(windows.select().where(windows.c.id == number)).one())
        if window.is_over(now):
            raise Conflict(f"Window {number} is over already; there is nothing to end.")
        repository.update(connection, windows, number, ended_at=now, ended_by=current_actor())
        ledger.record(connection, "maintenance.end", window=number)
    return _reloaded(folder, number, now)


def _reloaded(folder: DataFolder, number: int, now: float) -> MaintenanceWindow:
    calendar = folder.shared(Calendar)
    calendar.forget()
    return calendar.windows()[number].shown(now)


def _checked_hosts(hosts: list[str]) -> list[str]:
    if not 1 <= len(hosts) <= MAX_PATTERNS:
        raise BadInput(f"A window takes 1 to {MAX_PATTERNS:,} host names or globs; `*` is all.")
    for host in hosts:
        if not (host.isprintable() and re.fullmatch(r"[^\s,]{1,255}", host)):
            raise BadInput(f"{host[:80]!r} is no host name or glob; write each like web-1 or db-*.")
    return list(dict.fromkeys(hosts))


def _checked_times(request: WindowRequest, now: float) -> tuple[float, float]:
    start, end = request.get("starts_at"), request.get("ends_at")
    duration = request.get("duration_seconds")
    # A window never reaches back: that would excuse a silence after the fact.
    starts_at = max(now, moment(start)) if start else now
    if end and duration is None:
        length = moment(end) - starts_at
    elif duration is not None and not end:
        length = duration
    else:
        raise BadInput("A window needs an end or a duration; give one of the two.")
    if length <= 0:
        raise BadInput("The window would be over before it starts; give a later end.")
    if length > MAX_DAYS * 86400:
        raise BadInput(f"A window lasts at most {MAX_DAYS} days; revoke a host that is gone.")
    if starts_at > now + MAX_DAYS_AHEAD * 86400:
        raise BadInput("The window starts more than a year from now; check its date.")
    return starts_at, starts_at + length
