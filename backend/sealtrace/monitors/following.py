"""The job that reads the queued blocks into the table of monitors, and raises their alerts.

It needs no index, so an alert is neither late when the index is behind, nor repeated by a new one.
"""

import threading
from typing import Any

import sqlalchemy as sa

from sealtrace.evidence import repository as logs
from sealtrace.folder import DataFolder
from sealtrace.monitors import alerts, news
from sealtrace.monitors.news import News, OfMonitor
from sealtrace.monitors.repository import HAS_ENDED, ROOT, monitors, queue, unlisted

#: From each log in one round, so that a backlog on one host holds up no other.
BATCH = 32
#: Older ones stay in the evidence, where a search finds them.
ENDED_KEPT_FOR_OWNER = 50
KEPT_FOR_HOST = 500

_MOST = 2**53 - 1
_LATEST_MICROS = 7_258_118_400_000_000
_FROM_REPORT = ("started", "pid", "executable", "seal", "enabled", "hits", "dropped", "unsealed")
_UNREPORTED = {"seal": True, "enabled": True, "watches": [], "hits": 0, "dropped": 0, "unsealed": 0}


class _Turn:
    def __init__(self, _: DataFolder) -> None:
        self.lock = threading.Lock()


def follow(folder: DataFolder) -> None:
    """Reads all that was acknowledged before this call."""
    waiting = sa.select(queue.c.log, sa.func.max(queue.c.block)).group_by(queue.c.log)
    with folder.reading() as connection:
        lasts = {row[0]: row[1] for row in connection.execute(waiting)}
    while lasts and not folder.progress.cancelled:
        with folder.shared(_Turn).lock:
            lasts = _round(folder, lasts)


def _round(folder: DataFolder, lasts: dict[str, int]) -> dict[str, int]:
    """One transaction for all hosts. Returns those that may have more."""
    taken = []
    with folder.reading() as connection:
        for log_id, last in lasts.items():
            own = sa.select(queue.c.block).filter_by(log=log_id).where(queue.c.block <= last)
            blocks = list(connection.scalars(own.order_by(queue.c.block).limit(BATCH)))
            if blocks and (log := logs.find(connection, log_id)):
                taken.append((log, blocks))
    found = [news.read(folder, log, blocks) for log, blocks in taken]
    if taken:
        with folder.transaction() as connection:
            for (log, blocks), own_news in zip(taken, found, strict=True):
                for block in own_news:
                    _take(connection, log.id, block)
                    alerts.raise_for(connection, log, block["monitors"].values())
                is_read = queue.c.block <= blocks[-1]
                connection.execute(queue.delete().filter_by(log=log.id).where(is_read))
    return {log.id: lasts[log.id] for log, blocks in taken if len(blocks) == BATCH}


def _take(connection: sa.Connection, log_id: str, block: News) -> None:
    if block["is_recovery"]:
        end = {
            "ended": min(max(block["time"], 0), _LATEST_MICROS),
            "reason": "the agent did not stop cleanly",
            "last_block": block["block"],
        }
        connection.execute(monitors.update().filter_by(log=log_id).where(~HAS_ENDED).values(end))
    added = [_update(connection, log_id, block["block"], it) for it in block["monitors"].values()]
    if left_out := block["unlisted"] + (_trim(connection, log_id) if any(added) else 0):
        earlier = connection.scalar(sa.select(unlisted.c.monitors).filter_by(log=log_id)) or 0
        row = {"log": log_id, "monitors": min(earlier + left_out, _MOST)}
        connection.execute(unlisted.insert().prefix_with("OR REPLACE").values(row))


def _update(connection: sa.Connection, log_id: str, block: int, own: OfMonitor) -> bool:
    """Whether the monitor is new."""
    tag = own["tag"]
    change: dict[str, Any] = {"last_block": block}
    if report := own["report"]:
        change |= {name: value for name, value in report.items() if name in _FROM_REPORT}
        if report["state"] == "ended":
            change |= {"ended": report["time"], "reason": report.get("reason")}
    if own["watches"] is not None:
        change |= {"processes": own["processes"], "watches": own["watches"]}
    if hit := own["last_hit"]:
        change["last_hit"] = hit["time"]
    known = monitors.update().filter_by(log=log_id, id=tag["id"])
    more_hits = {"sealed_hits": monitors.c.sealed_hits + own["hits"]}
    if connection.execute(known.values(change | more_hits)).rowcount:
        return False
    new = {**_UNREPORTED, **tag, **change, "log": log_id, "sealed_hits": own["hits"]}
    connection.execute(monitors.insert().values(new))
    return True


def _trim(connection: sa.Connection, log_id: str) -> int:
    """An owner's churn pushes out only that owner's own, and no user's pushes out root's."""
    own, newest = monitors.c.log == log_id, monitors.c.last_block.desc()
    rank = sa.func.row_number().over(partition_by=monitors.c.owner, order_by=newest)
    ended = sa.select(monitors.c.id, rank.label("rank")).where(own, HAS_ENDED).subquery()
    of_owners = sa.select(ended.c.id).where(ended.c.rank > ENDED_KEPT_FOR_OWNER)
    of_host = sa.select(monitors.c.id).where(own).offset(KEPT_FOR_HOST)
    of_host = of_host.order_by(HAS_ENDED, monitors.c.owner != ROOT, newest)
    return sum(
        connection.execute(monitors.delete().where(own, monitors.c.id.in_(surplus))).rowcount
        for surplus in (of_owners, of_host)
    )
