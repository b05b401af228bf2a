"""Tells the delivery channels of new hits on live hosts. They bear on no verdict."""

import time
from hashlib import sha256
from urllib.parse import urlencode

import sqlalchemy as sa

from sealtrace.alerts.wording import bounded
from sealtrace.clock import iso_second
from sealtrace.delivery import outbox
from sealtrace.delivery.schemas import Notice
from sealtrace.detections.repository import JUDGED, STATUS, among, hits, rules
from sealtrace.evidence.service import list_logs
from sealtrace.folder import DataFolder
from sealtrace.index.boots import iso_millis
from sealtrace.masking import service as masking
from sealtrace.rule_levels import LEVELS
from sealtrace.settings import service as settings
from sealtrace.text import display

_FACTS = {
    "Meaning": "A detection rule matched. This is no verdict on the evidence.",
    "What to do": "Open its attack graph. If it is harmless, dismiss it or add an exception.",
}


class Messenger:
    """Reads what it needs beforehand, so that `tell` can be part of a transaction."""

    def __init__(self, folder: DataFolder) -> None:
        self._lowest = settings.current(folder)["detection_alert_level"]
        self._live = {log.number: log for log in list_logs(folder) if log.origin != "import"}
        self._mask = masking.current(folder)

    def tell(self, connection: sa.Connection, is_new: sa.ColumnElement[bool]) -> None:
        """A rule and a host are one subject, which the outbox repeats only now and then."""
        if self._lowest is None:
            return
        is_news = rules.c.since.is_(None) | (hits.c.time >= rules.c.since * 1000)
        query = (
            # SQLite takes the other columns from the row that has the maximum.
            sa.select(hits, rules.c.title, rules.c.level, sa.func.max(hits.c.tick))
            .add_columns(sa.func.count().label("new"))
            .select_from(JUDGED)
            .where(is_new, is_news, STATUS == "open", among(hits.c.log, self._live))
            .where(rules.c.level >= LEVELS.index(self._lowest))
            .group_by(hits.c.rule, hits.c.host)
        )
        now = time.time()
        for row in connection.execute(query).all():
            alike = (hits.c.rule == row.rule, hits.c.host == row.host, STATUS == "open")
            counting = sa.select(sa.func.count()).select_from(JUDGED).where(*alike)
            count = connection.execute(counting).scalar_one()
            who = f" as {display(row.user)}" if row.user else ""
            program = display(row.executable or "A process")
            when = (
                f"{'reconstructed, from' if row.step is not None else 'at'} {iso_millis(row.time)}"
            )
            view = {"incident": row.event, "event": row.event, "hit": row.rule}
            log = self._live[row.log]
            # A feed's log has many hosts, and lasts a day.
            sender = log.id if log.origin == "agent" else sha256(row.host.encode()).hexdigest()
            notice = Notice(
                subject=f"detection/{row.rule}/{sender[:16]}",
                event="raised" if count == row.new else "repeated",
                verdict="warning",
                kind="detection",
                title=bounded(row.title),
                host=row.host,
                log=log.id,
                message=bounded(self._mask.text(f"{program} matched the rule{who}, {when}.")),
                facts={"Level": LEVELS[row.level], "Event": row.event, **_FACTS},
                count=count,
                time=iso_second(now),
                page=f"/detections?{urlencode(view)}",
            )
            outbox.enqueue(connection, notice, now)
