"""Groups hits so that one intrusion is one item."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import sqlalchemy as sa

from sealtrace.detections.filters import Condition
from sealtrace.detections.repository import JUDGED, hits, rules
from sealtrace.detections.schemas import Incident, RuleHits
from sealtrace.index.boots import iso_millis
from sealtrace.rule_levels import LEVELS
from sealtrace.sigma.attack import TACTICS

#: A login's or a service's hits are one incident until it has had none for so long.
LINEAGE_MILLIS = 60 * 60_000
#: Grave incidents on one host are one if they are so close, as intruders start jobs and log in.
HOST_MILLIS = 10 * 60_000
GRAVE = LEVELS.index("high")
MAX_GROUPED = 20_000


class Member(NamedTuple):
    id: int
    rule: str
    event: str
    host: str
    lineage: str
    time: int
    tick: int
    user: str | None
    level: int
    #: Its event is observed, and is in the graph.
    is_traceable: bool


Group = list[Member]


def members(connection: sa.Connection, scope: list[Condition]) -> list[Member]:
    """If there are too many, the worst and then the newest."""
    query = (
        sa.select(*hits.c["id", "rule", "event", "host", "lineage", "time", "tick", "user"])
        .add_columns(rules.c.level, hits.c.step.is_(None) & hits.c.process.is_not(None))
        .select_from(JUDGED)
        .where(*scope)
        .order_by(rules.c.level.desc(), hits.c.time.desc())
        .limit(MAX_GROUPED)
    )
    return [Member(*row) for row in connection.execute(query)]


def grouped(found: Iterable[Member]) -> list[Group]:
    """Worst first: by level, then by the weight of different rules, then the latest."""
    singles = ([it] for it in found)
    lineages = _joined(singles, lambda it: (it.host, it.lineage), LINEAGE_MILLIS)
    grave = [group for group in lineages if _level(group) >= GRAVE]
    mild = [group for group in lineages if _level(group) < GRAVE]
    return sorted(
        [*_joined(grave, lambda it: it.host, HOST_MILLIS), *mild], key=_rank, reverse=True
    )


def _joined(groups: Iterable[Group], key: Callable[[Member], Hashable], gap: int) -> list[Group]:
    joined: list[Group] = []
    latest: dict[Hashable, tuple[Group, int]] = {}
    for group in sorted(groups, key=lambda group: group[0].time):
        earlier, end = latest.get(key(group[0]), ([], group[0].time))
        if not earlier or group[0].time - end > gap:
            joined.append(earlier := [])
        earlier.extend(group)
        latest[key(group[0])] = earlier, max(end, group[-1].time)
    return [sorted(group, key=lambda it: (it.time, it.tick, it.rule)) for group in joined]


def _level(group: Group) -> int:
    return max(it.level for it in group)


def _rank(group: Group) -> tuple[int, int, int]:
    levels = {it.rule: it.level for it in group}
    return _level(group), sum(1 << level for level in levels.values()), group[-1].time


def shown(group: Group, catalog: Mapping[str, sa.Row[Any]]) -> Incident:
    by_rule = defaultdict(list)
    for member in group:
        by_rule[member.rule].append(member)
    # Of equals, `max` takes the first, which is nearest to how the intruder came in.
    worst = max(group, key=lambda it: it.level)
    tactics = {tactic for rule in by_rule for tactic in catalog[rule].tactics}
    return Incident(
        id=group[0].event,
        title=catalog[worst.rule].title,
        level=LEVELS[worst.level],
        host=worst.host,
        user=worst.user,
        first=iso_millis(group[0].time),
        last=iso_millis(group[-1].time),
        hits=len(group),
        rules=[
            rule_hits(catalog[rule], len(its), 1, its[0].time, its[-1].time)
            for rule, its in by_rule.items()
        ],
        tactics=[tactic for tactic in TACTICS if tactic in tactics],
        event=max(group, key=lambda it: (it.is_traceable, it.level)).event,
    )


def rule_hits(rule: sa.Row[Any], count: int, hosts: int, first: int, last: int) -> RuleHits:
    return RuleHits(
        rule=rule.id,
        title=rule.title,
        level=LEVELS[rule.level],
        tactics=rule.tactics,
        hits=count,
        hosts=hosts,
        first=iso_millis(first),
        last=iso_millis(last),
    )


def hits_beside(connection: sa.Connection, event: str, scope: list[Condition]) -> list[int]:
    """The ids of the hits of the incident that an event is in."""
    its_host = hits.c.host.in_(sa.select(hits.c.host).filter_by(event=event).correlate(None))
    # An incident keeps its address when the hit that names it is triaged.
    for chosen in (scope, [sa.and_(sa.true(), *scope) | (hits.c.event == event)]):
        for group in grouped(members(connection, [*chosen, its_host])):
            if any(it.event == event for it in group):
                return [it.id for it in group]
    return []
