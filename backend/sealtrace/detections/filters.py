"""Turns a filter of hits into SQL."""

import sqlalchemy as sa

from sealtrace.detections.repository import STATUS, hits, rules
from sealtrace.detections.schemas import HitFilter
from sealtrace.rule_levels import LEVELS
from sealtrace.search.criteria import Criteria, now_millis

Condition = sa.ColumnElement[bool]


def in_period(wanted: HitFilter) -> list[Condition]:
    low, high = Criteria("", wanted.get("start"), wanted.get("end")).period(now_millis())
    return [
        *([] if low is None else [hits.c.end_time >= low]),
        *([] if high is None else [hits.c.time <= high]),
    ]


def in_scope(wanted: HitFilter) -> list[Condition]:
    """What incidents are made from. The other filters choose among them, and keep them whole."""
    conditions = in_period(wanted)
    if (status := wanted.get("status", "open")) != "all":
        conditions.append(STATUS.in_([status]))
    if host := wanted.get("host"):
        conditions.append(hits.c.host == host)
    return conditions


def of_kind(wanted: HitFilter) -> list[Condition]:
    conditions = [hits.c[name] == it for name in ("rule", "event") if (it := wanted.get(name))]
    if level := wanted.get("level"):
        conditions.append(rules.c.level >= LEVELS.index(level))
    if tactic := wanted.get("tactic"):
        tactics = sa.func.json_each(rules.c.tactics).table_valued("value")
        conditions.append(sa.exists().select_from(tactics).where(tactics.c.value == tactic))
    return conditions
