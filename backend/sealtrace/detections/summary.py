"""Counts of hits, and their incidents."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, get_args

import sqlalchemy as sa

from sealtrace.detections import filters, incidents
from sealtrace.detections.currency import caught_up
from sealtrace.detections.repository import IS_RUNNING, JUDGED, STATUS, among, hits, rules
from sealtrace.detections.schemas import (
    DEFAULT_LIMIT,
    MAX_PAGE_SIZE,
    MOST_A_DAY,
    DetectionSummary,
    HitFilter,
    HitStatus,
    RuleHits,
    TacticHits,
)
from sealtrace.errors import BadInput
from sealtrace.folder import DataFolder
from sealtrace.rule_levels import LEVELS
from sealtrace.sigma.attack import TACTICS

_NAMED_RULES = 3

Catalog = Mapping[str, sa.Row[Any]]


class _Tally(NamedTuple):
    rule: sa.Row[Any]
    host: str
    status: str
    hits: int
    first: int
    last: int


def summarise(
    folder: DataFolder, wanted: HitFilter, limit: int = DEFAULT_LIMIT
) -> DetectionSummary:
    if not 0 <= limit <= MAX_PAGE_SIZE:
        raise BadInput(f"Give a limit from 0 to {MAX_PAGE_SIZE:,}.")
    period, scope = filters.in_period(wanted), filters.in_scope(wanted)
    currency = caught_up(folder)
    with folder.reading() as connection:
        if event := wanted.get("incident"):
            everyway = filters.in_scope({**wanted, "status": "all"})
            period.append(among(hits.c.id, incidents.hits_beside(connection, event, everyway)))
            scope.append(among(hits.c.id, incidents.hits_beside(connection, event, scope)))
        running = sa.select(*rules.c["id", "title", "level", "tactics", "noisy"]).where(IS_RUNNING)
        catalog = {row.id: row for row in connection.execute(running)}
        tallies = _tallies(connection, catalog, period)
        members = incidents.members(connection, scope)
        newest = connection.scalar(sa.select(sa.func.max(hits.c.id))) or 0

    def chosen(*but: str) -> list[_Tally]:
        return [tally for tally in tallies if _unmet(tally, wanted) <= set(but)]

    fitting = {tally.rule.id for tally in chosen()}
    groups = [it for it in incidents.grouped(members) if any(one.rule in fitting for one in it)]
    if len(members) == incidents.MAX_GROUPED:
        currency["warnings"].append(
            f"Incidents are made from the worst {incidents.MAX_GROUPED:,} hits only; "
            "choose a host or a time to see the rest."
        )
    currency["warnings"] += _noise([catalog[name] for name in sorted(fitting)])
    levels = _sums((LEVELS[it.rule.level], it.hits) for it in chosen("level"))
    statuses = _sums((it.status, it.hits) for it in chosen("status"))
    return DetectionSummary(
        **currency,
        hits=sum(tally.hits for tally in chosen()),
        levels={level: levels[level] for level in LEVELS},
        statuses={status: statuses[status] for status in get_args(HitStatus)},
        hosts=dict(_sums((it.host, it.hits) for it in chosen("host")).most_common()),
        tactics=[_tactic(name, catalog, chosen("tactic")) for name in TACTICS],
        rules=_by_rule(chosen()),
        incidents=[incidents.shown(group, catalog) for group in groups[:limit]],
        incident_count=len(groups),
        running=len(catalog),
        newest=newest,
    )


def _tallies(
    connection: sa.Connection, catalog: Catalog, period: list[filters.Condition]
) -> list[_Tally]:
    key = (hits.c.rule, hits.c.host, STATUS.label("standing"))
    sums = (sa.func.count(), sa.func.min(hits.c.time), sa.func.max(hits.c.time))
    query = sa.select(*key, *sums).select_from(JUDGED).where(*period).group_by(*key)
    return [_Tally._make((catalog[rule], *rest)) for rule, *rest in connection.execute(query)]


def _unmet(tally: _Tally, wanted: HitFilter) -> set[str]:
    met = {
        "rule": wanted.get("rule") in (None, tally.rule.id),
        "host": wanted.get("host") in (None, tally.host),
        "status": wanted.get("status", "open") in ("all", tally.status),
        "tactic": wanted.get("tactic") in (None, *tally.rule.tactics),
        "level": tally.rule.level >= LEVELS.index(wanted.get("level") or LEVELS[0]),
    }
    return {name for name, is_met in met.items() if not is_met}


def _sums(counts: Iterable[tuple[str, int]]) -> Counter[str]:
    sums: Counter[str] = Counter()
    for name, count in counts:
        sums[name] += count
    return sums


def _tactic(name: str, catalog: Catalog, tallies: list[_Tally]) -> TacticHits:
    its = [tally for tally in tallies if name in tally.rule.tactics]
    return TacticHits(
        id=name,
        name=TACTICS[name],
        rules=sum(name in rule.tactics for rule in catalog.values()),
        hits=sum(tally.hits for tally in its),
        level=LEVELS[max(tally.rule.level for tally in its)] if its else None,
    )


def _by_rule(tallies: list[_Tally]) -> list[RuleHits]:
    by_rule = defaultdict(list)
    for tally in sorted(tallies, key=lambda it: (it.rule.level, it.last), reverse=True):
        by_rule[tally.rule.id].append(tally)
    return [
        incidents.rule_hits(
            its[0].rule,
            sum(it.hits for it in its),
            len({it.host for it in its}),
            min(it.first for it in its),
            its[0].last,
        )
        for its in by_rule.values()
    ]


def _noise(shown: list[sa.Row[Any]]) -> list[str]:
    if not (titles := [f"“{rule.title}”" for rule in shown if rule.noisy]):
        return []
    named = ", ".join(titles[:_NAMED_RULES]) + (" and others" * (len(titles) > _NAMED_RULES))
    return [
        f"Some hits of {named} are left out, as only {MOST_A_DAY} a day are kept for each host; "
        "add an exception for the harmless ones."
    ]
