"""The strips: each host's runs, with what its alerts affect laid over them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import get_args

from sqlalchemy import Connection

from sealtrace.clock import iso_millisecond
from sealtrace.errors import BadInput
from sealtrace.evidence.pruned_spans import pruned_spans
from sealtrace.evidence.schemas import BlockSpan, Finding
from sealtrace.fleet import history, placing
from sealtrace.fleet.coverage import LATE_SECONDS, Run
from sealtrace.fleet.hosts import in_order
from sealtrace.fleet.live import Fleet, LiveHost
from sealtrace.fleet.schemas import Span, SpanState, Timeline, Timelines
from sealtrace.folder import DataFolder

DEFAULT_SECONDS = 24 * 3600
#: Spans of one state are joined if they are closer than this share of the strip.
GRAIN = 1 / 1000
MAX_ALERTS = 10

_LATEST_SECONDS = 2**37
_FROM_BELOW: tuple[SpanState, ...] = get_args(SpanState)


@dataclass
class _Piece:
    state: SpanState
    start: float
    end: float
    blocks: BlockSpan | None = None
    alerts: list[int] = field(default_factory=list)


def list_timelines(
    folder: DataFolder, start: float | None, end: float | None, log_id: str | None = None
) -> Timelines:
    fleet = folder.shared(Fleet)
    hosts, now = [fleet.host(log_id)] if log_id else in_order(fleet), fleet.clock.now()
    end = now if end is None else end
    start = end - DEFAULT_SECONDS if start is None else start
    if not 0 <= start < end < _LATEST_SECONDS:
        raise BadInput("That is no span of time; give a `from` since 1970, and a later `to`.")
    # Taken before the saved runs are read: one that is saved meanwhile is seen twice, not missed.
    with fleet.lock:
        pieces = {host.log.id: list(_unsaved(host, now)) for host in hosts}
    with folder.reading() as connection:
        runs = history.runs_between(connection, start, end, [host.log.number for host in hosts])
        for host in hosts:
            pieces[host.log.id] += map(_of_run, runs[host.log.number])
        for log, piece in _alerted(folder, connection, hosts, start, now):
            pieces[log].append(piece)
        for log, since, until in pruned_spans(connection, start, end, log_id):
            if log in pieces:
                pieces[log].append(_Piece("pruned", since, until))
    timelines = [
        Timeline(log=host.log.id, name=host.name, spans=_spans(pieces[host.log.id], start, end))
        for host in hosts
    ]
    return {"start": iso_millisecond(start), "end": iso_millisecond(end), "timelines": timelines}


def _unsaved(host: LiveHost, now: float) -> Iterator[_Piece]:
    yield from map(_of_run, host.unsaved.trail.runs)
    coverage = host.seen.coverage
    if coverage:
        yield _of_run(coverage.open_run)
    if host.revocation:
        return
    if coverage is None:
        yield _Piece("stopped", host.log.created_at, now)
    elif coverage.stopped and not coverage.is_behind:
        yield _Piece("stopped", coverage.until, now)
    elif now - coverage.until > LATE_SECONDS:
        yield _Piece("missing", coverage.until, now)


def _of_run(run: Run) -> _Piece:
    blocks = BlockSpan(first=run.first, last=run.last) if run.state == "verified" else None
    return _Piece(run.state, run.start, run.end, blocks)


def _alerted(
    folder: DataFolder, connection: Connection, hosts: list[LiveHost], start: float, now: float
) -> Iterator[tuple[str, _Piece]]:
    by_log = {host.log.id: host for host in hosts}
    placer = folder.shared(placing.Placer)
    for alert, finding in placing.occurrences_since(connection, start, list(by_log)):
        if host := by_log.get(finding["log"] or ""):
            span = placer.span_of(connection, host, finding, now)
            yield host.log.id, _Piece(_state(finding), *span, finding["blocks"], [alert])


def _state(finding: Finding) -> SpanState:
    verdict = finding["verdict"]
    return verdict if verdict in ("suspicious", "tampered") else "missing"


def _spans(pieces: list[_Piece], start: float, end: float) -> list[Span]:
    by_state: defaultdict[SpanState, list[_Piece]] = defaultdict(list)
    for piece in sorted(pieces, key=lambda piece: piece.start):
        if piece.end < start or piece.start > end:
            continue
        alike = by_state[piece.state]
        if alike and piece.start - alike[-1].end <= (end - start) * GRAIN:
            _absorb(alike[-1], piece)
        else:
            alike.append(piece)
    return [
        Span(
            state=state,
            start=iso_millisecond(max(piece.start, start)),
            end=iso_millisecond(min(piece.end, end)),
            blocks=piece.blocks,
            alerts=piece.alerts,
        )
        for state in _FROM_BELOW
        for piece in by_state[state]
    ]


def _absorb(piece: _Piece, later: _Piece) -> None:
    piece.end = max(piece.end, later.end)
    piece.alerts = list(dict.fromkeys(piece.alerts + later.alerts))[:MAX_ALERTS]
    if both := [blocks for blocks in (piece.blocks, later.blocks) if blocks]:
        first, last = min(span["first"] for span in both), max(span["last"] for span in both)
        piece.blocks = {"first": first, "last": last}
