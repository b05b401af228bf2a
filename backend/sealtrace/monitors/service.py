"""Each host's monitors."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from sealtrace.alerts.advisories import check_limit
from sealtrace.clock import iso_time
from sealtrace.errors import BadInput, despite_the_disk
from sealtrace.evidence.repository import logs
from sealtrace.fleet.hosts import list_hosts
from sealtrace.folder import DataFolder
from sealtrace.monitors import following, mutes
from sealtrace.monitors.repository import HAS_ENDED, ROOT, monitors, unlisted
from sealtrace.monitors.schemas import (
    DEFAULT_MONITORS,
    Monitor,
    MonitorFilter,
    MonitorList,
    MonitorState,
    MonitorTotals,
    Mute,
    UnlistedMonitors,
)

Condition = sa.ColumnElement[bool]

_MOST_SKIPPED = 2**31
_IS_LOSING = ~HAS_ENDED & (monitors.c.dropped + monitors.c.unsealed > 0)
_STATES: dict[MonitorFilter, Condition] = {
    "current": ~HAS_ENDED,
    "losing": _IS_LOSING,
    "ended": HAS_ENDED,
    "all": sa.true(),
}


@dataclass(frozen=True)
class Wanted:
    state: MonitorFilter = "current"
    host: str | None = None
    log: str | None = None
    #: A uid or a user's name.
    owner: str | None = None
    #: A part of its host, its name or what it watches.
    text: str | None = None
    offset: int = 0
    limit: int = DEFAULT_MONITORS

    def of_hosts(self) -> list[Condition]:
        wanted = ((logs.c.host, self.host), (logs.c.id, self.log))
        return [column == value for column, value in wanted if value is not None]

    def conditions(self) -> list[Condition]:
        found = [_STATES[self.state], *self.of_hosts()]
        if self.owner:
            by_uid = sa.cast(monitors.c.owner, sa.String) == self.owner
            found.append(by_uid if self.owner.isdecimal() else monitors.c.owner_name == self.owner)
        if self.text:
            phrases = sa.func.json_each(monitors.c.watches).table_valued("value")
            watched = sa.exists().where(phrases.c.value.icontains(self.text, autoescape=True))
            texts = logs.c.host, monitors.c.name, monitors.c.processes
            found.append(
                sa.or_(watched, *(it.icontains(self.text, autoescape=True) for it in texts))
            )
        return found


def catch_up(folder: DataFolder) -> None:
    """So that an answer covers every block that was acknowledged before the question."""
    with despite_the_disk():
        following.follow(folder)


def list_monitors(folder: DataFolder, wanted: Wanted) -> MonitorList:
    check_limit(wanted.limit)
    if not 0 <= wanted.offset < _MOST_SKIPPED:
        raise BadInput(f"Give an offset from 0 to {_MOST_SKIPPED - 1:,}.")
    catch_up(folder)
    hosts = list_hosts(folder)["hosts"]
    heard = {host["log"] for host in hosts if host["status"] in ("live", "behind")}
    query = sa.select(monitors, logs.c.host).join(logs, logs.c.id == monitors.c.log)
    query = query.where(*wanted.conditions())
    order = HAS_ENDED, monitors.c.owner != ROOT, monitors.c.started.desc(), monitors.c.id
    page = query.order_by(logs.c.host, logs.c.number, *order).offset(wanted.offset)
    lacking = sa.select(logs.c.host, unlisted).join(logs, logs.c.id == unlisted.c.log)
    with folder.reading() as connection:
        silenced, rows = mutes.select(connection), connection.execute(page.limit(wanted.limit))
        return MonitorList(
            monitors=[_shown(row, row.log in heard, silenced) for row in rows],
            total=connection.scalar(sa.select(sa.func.count()).select_from(query.subquery())) or 0,
            totals=_totals(connection),
            unlisted=[
                UnlistedMonitors(host=row.host, log=row.log, monitors=row.monitors)
                for row in connection.execute(lacking.where(*wanted.of_hosts()))
            ],
        )


def _totals(connection: sa.Connection) -> MonitorTotals:
    count = sa.func.count
    hosts, of_users = count(monitors.c.log.distinct()), count().filter(monitors.c.owner != ROOT)
    query = sa.select(count(), hosts, of_users, count().filter(_IS_LOSING)).where(~HAS_ENDED)
    row = connection.execute(query).one()
    return MonitorTotals(monitors=row[0], hosts=row[1], of_users=row[2], losing=row[3])


def _shown(row: sa.Row[Any], is_heard: bool, silenced: list[Mute]) -> Monitor:
    state: MonitorState = "unknown" if not is_heard else "running" if row.enabled else "disabled"
    return Monitor(
        id=row.id,
        host=row.host,
        log=row.log,
        name=row.name,
        owner=row.owner,
        owner_name=row.owner_name,
        pid=row.pid,
        executable=row.executable or None,
        processes=row.processes,
        watches=row.watches,
        state=state if row.ended is None else "ended",
        seal=row.seal,
        alert=row.alert,
        muted=row.alert and mutes.covers(silenced, row.host, row.owner),
        started_at=iso_time(row.started),
        ended_at=iso_time(row.ended),
        reason=row.reason,
        # The host reports its count only now and then.
        hits=max(row.hits, row.sealed_hits + row.unsealed),
        sealed_hits=row.sealed_hits,
        dropped=row.dropped,
        unsealed=row.unsealed,
        last_hit_at=iso_time(row.last_hit),
        query=f'sealtrace.monitor.id:"{row.id}" and sealtrace.log:{row.log}',
    )
