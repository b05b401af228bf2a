"""Sweeps. "Not seen" is said only of what the logs could have shown."""

import hashlib
from collections import Counter, defaultdict

from sealtrace.evidence.wording import counted
from sealtrace.folder import DataFolder
from sealtrace.index.asking import note_question
from sealtrace.index.boots import BootCounts, iso_millis, logged_calls, read_boots
from sealtrace.index.database import Cursor
from sealtrace.index.needs import remote
from sealtrace.search.criteria import Criteria, now_millis
from sealtrace.search.running import Running, Search
from sealtrace.search.service import hints
from sealtrace.sweeps.indicators import Indicator
from sealtrace.sweeps.reading import Listed, read
from sealtrace.sweeps.repository import Sighting, prepare, query_for, sightings
from sealtrace.sweeps.schemas import Kind, Outcome, Sweep, SweptIndicator
from sealtrace.text import display

_NAMED_HOSTS = 5
#: The kind of call that shows each kind of indicator, and the words for it.
_NEEDS: dict[Kind, tuple[str, str]] = {
    "ip": ("network", "connections"),
    "network": ("network", "connections"),
    "socket": ("network", "connections"),
    "path": ("opens", "file opens"),
    "domain": ("execs", "program starts"),
    "url": ("execs", "program starts"),
    "email": ("execs", "program starts"),
    "name": ("execs", "program starts"),
}
_LIMITS: dict[Kind, str] = {
    "network": "Looked for in connections and logins, not in command lines.",
    "domain": "Logs hold no DNS lookups: only a command line or a login would show it.",
    "url": "Logs hold no requests: only a command line would show it.",
    "email": "Logs hold no mail: only a command line would show it.",
}
#: For those that were seen.
_CAVEATS: dict[Kind, str] = {
    "network": _LIMITS["network"],
    "hash": "Seen as text, such as a file's name.",
}


def sweep(folder: DataFolder, criteria: Criteria, text: str) -> Sweep:
    search = Search(criteria, now_millis())
    listed, skipped, warnings = read(text)
    digest = hashlib.sha256(text.encode()).hexdigest()
    warnings += note_question(
        folder, "sweep", indicators=len(listed), sha256=digest, **criteria.details()
    )
    seen: dict[int, list[Sighting]] = defaultdict(list)
    with search.on(folder) as running:
        for sighting in _sightings(running, dict(enumerate(listed))):
            seen[sighting.number].append(sighting)
        logged = _logged_by_host(running.cursor, running.matched.boots())
        warnings = running.lacks + hints(folder, running) + warnings
    doubts = {kind: _doubt(kind, logged) for kind in {each.kind for each in listed}}
    findings = [
        _finding(indicator, place, seen[number], doubts[indicator.kind])
        for number, (indicator, place) in enumerate(listed.items())
    ]
    return {"findings": findings, "skipped": skipped, "warnings": warnings}


def _sightings(running: Running, indicators: dict[int, Indicator]) -> list[Sighting]:
    if remote(running.cursor):
        from sealtrace.sweeps.narrowing import narrowed_sightings

        return narrowed_sightings(running, indicators)
    prepare(running.cursor, indicators)
    return sightings(running.cursor, running.matched.load())


def _logged_by_host(cursor: Cursor, searched: set[int]) -> dict[str, set[str]]:
    """The kinds of call that each host with events to look at has logged."""
    boots: dict[str, list[BootCounts]] = defaultdict(list)
    for boot in read_boots(cursor):
        if boot.number in searched:
            boots[boot.host].append(boot)
    logged = {host: logged_calls(own) for host, own in boots.items()}
    # That a log of changes lacks something shows nothing.
    return {host: set() if "changes_only" in kinds else kinds for host, kinds in logged.items()}


def _doubt(kind: Kind, logged: dict[str, set[str]]) -> tuple[Outcome, str | None]:
    """What it means that no event shows an indicator of this kind."""
    if kind == "hash":
        return "cannot-tell", "Logs hold no file hashes; look for the file on the hosts."
    if not logged:
        return "cannot-tell", "There are no events to look at; widen the period, or import logs."
    call, words = _NEEDS[kind]
    blind = [host for host, calls in logged.items() if call not in calls]
    if len(blind) == len(logged):
        return "cannot-tell", f"No {words} were logged, so it may have gone unseen."
    notes = [_LIMITS[kind]] if kind in _LIMITS else []
    if blind:
        names = ", ".join(map(display, blind[:_NAMED_HOSTS]))
        others = len(blind) - _NAMED_HOSTS
        names += f" and {counted(others, 'other host')}" * (others > 0)
        notes.append(f"No {words} were logged on {names}.")
    return "not-seen", " ".join(notes) or None


def _finding(
    indicator: Indicator, place: Listed, seen: list[Sighting], doubt: tuple[Outcome, str | None]
) -> SweptIndicator:
    outcome, note = doubt
    if seen:
        outcome = "seen"
        note = _CAVEATS.get(indicator.kind)
    hosts = Counter[str]()
    for each in sorted(seen):
        hosts[each.host] += each.events
    return SweptIndicator(
        value=indicator.value,
        written=place.written,
        line=place.line,
        kind=indicator.kind,
        outcome=outcome,
        count=hosts.total(),
        reconstructed=sum(each.events for each in seen if each.is_reconstructed),
        first=iso_millis(min(each.first for each in seen)) if seen else None,
        last=iso_millis(max(each.last for each in seen)) if seen else None,
        hosts=[{"host": host, "count": count} for host, count in hosts.most_common()],
        query=query_for(indicator),
        note=note,
    )
