"""Works out what some pruned records take from the index, and takes it in one transaction."""

import json
from collections import defaultdict
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from sealtrace import _engine
from sealtrace.elastic.filters import all_of, either, negated
from sealtrace.elastic.mapping import Json, column
from sealtrace.elastic.picks import first_hit, where
from sealtrace.elastic.reading import Reading
from sealtrace.elastic.writing import RemoteRows
from sealtrace.evidence.pruned_records import Records, holds
from sealtrace.index.database import Cursor
from sealtrace.index.needs import Between, Table
from sealtrace.index.pruned_counts import Counts, corrected

#: An event with lines on both sides of a cut is among so many next to the pruned ones.
_NEIGHBOURS = 500
_SERIALS = 1 << 32
_CITATION = ("log", "record", "more_records", "table")
_MEASURES = {
    "events": {"sum": {"field": column("weight")}},
    "round": {"max": {"field": column("round")}},
    "middle": {"avg": {"field": column("tick")}},
    "first": first_hit("tick"),
    "last": first_hit("-tick"),
}


class NeedsFolding(Exception):
    """What is kept gives other events without what was pruned, so the index must be rebuilt."""


@dataclass(frozen=True)
class _Loss:
    """Of one log, in one boot."""

    log: int
    events: int
    are_reconstructed: bool
    round: int
    #: The first, the middle and the last.
    ticks: tuple[int, int, int]


def citing(records: Records) -> Json:
    return either(
        [
            where(log=log, record=Between(span.start, span.stop - 1))
            for log, spans in records.items()
            for span in spans
        ]
    )


def beginning_at(records: set[tuple[int, int]]) -> Json:
    by_log = defaultdict(list)
    for log, record in sorted(records):
        by_log[log].append(record)
    return either([where(log=log, record=own) for log, own in by_log.items()])


class Cut:
    """Made and carried out under one hold of `index.writing`. A second time, it finds nothing."""

    def __init__(self, reading: Reading, cursor: Cursor, records: Records) -> None:
        self._reading, self._cursor, self._records = reading, cursor, records
        self._gone = citing(records)
        #: The kept records of events that have lost others.
        self._orphans = self._find_orphans()
        self._gone = either([self._gone, beginning_at(self._orphans)])
        self._boots = [self._recount(boot, its) for boot, its in self._losses().items()]
        self._emptied = self._emptied_indices()

    def carry_out(self, rows: RemoteRows) -> None:
        rows.take_away(self._gone, self._emptied)
        execute = rows.cursor.execute
        for orphan in self._orphans:
            execute("INSERT INTO orphans VALUES (?, ?)", orphan)
        for table in ("unparsed", "unexpanded", "orphans"):
            execute(f"DELETE FROM {table} WHERE {self._in_sql()}")
        for boot in self._boots:
            execute("DELETE FROM pruned_boots WHERE boot = ?", [boot[0]])
            execute("INSERT INTO pruned_boots VALUES (?, ?, ?, ?, ?)", boot)
        execute("UPDATE pruning SET has_cut = true")

    def _in_sql(self) -> str:
        return " OR ".join(
            f"log = {log:d} AND record >= {span.start:d} AND record < {span.stop:d}"
            for log, spans in self._records.items()
            for span in spans
        )

    def _losses(self) -> dict[int, list[_Loss]]:
        found = defaultdict(list)
        groups = self._reading.groups("all_events", self._gone, ("boot", "log", "table"), _MEASURES)
        for (boot, log, table), it in groups:
            first, last = (it[end]["hits"]["hits"][0]["sort"][0] for end in ("first", "last"))
            events, number, middle = (int(it[n]["value"]) for n in ("events", "round", "middle"))
            ticks = first, min(max(middle, first), last), last
            found[boot].append(_Loss(log, events, table == "reconstructed", number, ticks))
        return found

    def _find_orphans(self) -> set[tuple[int, int]]:
        values, orphans = self._reading.values, set()
        for boot, losses in self._losses().items():
            first, last = min(it.ticks[0] for it in losses), max(it.ticks[2] for it in losses)
            looks: list[tuple[Table, Between, list[str], int | None]] = [
                ("all_events", Between(high=first - 1), ["-tick"], _NEIGHBOURS),
                ("all_events", Between(first, last), [], None),
                ("all_events", Between(low=last + 1), ["tick"], _NEIGHBOURS),
                # A match cites its definition too, which a reduced file repeats each minute.
                ("matches", Between(low=last + 1), ["tick"], _NEIGHBOURS),
            ]
            for among, ticks, order, limit in looks:
                near = where(boot=boot, tick=ticks)
                for log, record, more, table in values(among, near, _CITATION, order, limit):
                    cited = _engine.cited_records(log, record, bytes.fromhex(more or ""))
                    kept = [it for it in cited if not holds(self._records, *it)]
                    if 0 < len(kept) < len(cited):
                        if table == "reconstructed":
                            raise NeedsFolding
                        orphans.update(kept)
        return orphans

    def _emptied_indices(self) -> list[str]:
        view = self._reading.view(of_events=True)

        def has(name: str, query: Json) -> bool:
            within = self._reading.visible(
                "all_events", all_of([query, {"term": {"_index": name}}])
            )
            found = view.search({"query": within, "track_total_hits": 1})
            return bool(found["hits"]["total"]["value"])

        names = self._reading.books.names(of_events=True)
        return [it for it in names if has(it, self._gone) and not has(it, negated(self._gone))]

    def _recount(self, boot: int, losses: list[_Loss]) -> tuple[int, str, str, list[int], int]:
        """A row of `pruned_boots`."""
        ((now, before, after, ticks, number, unexpanded),) = self._cursor.execute(
            f"""
            SELECT counts, before, after, ticks, round,
                (SELECT count(*) FROM unexpanded WHERE boot = $1 AND ({self._in_sql()}))
            FROM boots LEFT JOIN pruned_boots USING (boot) WHERE boot = $1
            """,
            [boot],
        ).fetchall()
        left = json.loads(now)
        if before:
            left = deepcopy(corrected(left, json.loads(before), json.loads(after)))
        left["unexpanded"] -= unexpanded
        kept = all_of([where(boot=boot), negated(self._gone)])
        for loss in losses:
            share = left["shares"][str(loss.log)]
            left["events"] -= loss.events
            share["events"] -= loss.events
            share["reconstructed"] -= loss.events * loss.are_reconstructed
        self._move_times(left, kept, {loss.log for loss in losses})
        if left["first_serial"] is not None:
            self._move_serials(left, kept, losses)
        ticks = [*(ticks or ()), *(tick for loss in losses for tick in loss.ticks)]
        ticks += self._middles(boot, {loss.log for loss in losses})
        number = max(number or 0, *(loss.round for loss in losses))
        return boot, now, json.dumps(left), ticks, number

    def _middles(self, boot: int, logs: set[int]) -> list[int]:
        """Holds can part a log's pruned records into any number of stretches."""
        halves = (
            where(boot=boot, log=log, record=Between((it.start + it.stop) // 2, it.stop - 1))
            for log in logs
            for it in self._records.get(log, ())
        )
        ticks = (self._top("all_events", half, "tick", "tick") for half in halves)
        return [tick for tick in ticks if tick is not None]

    def _move_times(self, left: Counts, kept: Json, logs: set[int]) -> None:
        for log, share in left["shares"].items():
            if int(log) in self._records:
                # Only a log that is pruned whole gets here with any.
                share["duplicates"] = 0
            if int(log) in logs and share["events"]:
                own = all_of([kept, where(log=int(log))])
                share["first"] = self._top("all_events", own, "time", "time")
                share["last"] = self._top("all_events", own, "end_time", "-end_time")
            elif int(log) in logs:
                share["first"] = share["last"]
        shares = [share for share in left["shares"].values() if share["events"]]
        left["last"] = max((share["last"] for share in shares), default=left["last"])
        left["first"] = min((share["first"] for share in shares), default=left["last"])

    def _move_serials(self, left: Counts, kept: Json, losses: list[_Loss]) -> None:
        """Pruned events between kept ones are missing from now on, as in a new index."""

        def has_kept(ticks: Between) -> bool:
            beyond = all_of([kept, where(tick=ticks)])
            return self._top("all_events", beyond, "tick", "tick") is not None

        has_earlier = has_kept(Between(high=min(loss.ticks[1] for loss in losses)))
        has_later = has_kept(Between(low=max(loss.ticks[2] for loss in losses)))
        if (first := self._top("events", kept, "serial", "tick")) is None:
            first = (left["last_serial"] + (not left["events"])) % _SERIALS
        elif not has_later:
            left["last_serial"] = self._top("events", kept, "serial", "-tick")
        left["first_serial"] = first
        span = (left["last_serial"] + 1 - first) % _SERIALS
        gaps = [gap for gap in left["gaps"] if (gap[0] - first) % _SERIALS < span]
        missing = left["missing_serials"] - _size(left["gaps"]) + _size(gaps)
        lost = sum(loss.events for loss in losses)
        if not any(share["reconstructed"] for share in left["shares"].values()):
            missing = min(missing + lost, max(span - left["events"], _size(gaps)))
        elif has_earlier and has_later:
            # Matches hide their serials, so the span cannot tell.
            missing += lost
        left["gaps"], left["missing_serials"] = gaps, missing

    def _top(self, table: Table, query: Json, name: str, order: str) -> Any:
        return next(self._reading.values(table, query, [name], [order], 1), (None,))[0]


def _size(gaps: list[list[int]]) -> int:
    return sum((last - first) % _SERIALS + 1 for first, last in gaps)
