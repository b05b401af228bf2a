"""Whole events: those that a query finds, that a page shows, or that a case keeps."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

import sqlalchemy as sa

from sealtrace import _engine
from sealtrace.cases import service as cases
from sealtrace.cases import tables
from sealtrace.cases.addresses import Address
from sealtrace.cases.rows import find_rows
from sealtrace.cases.schemas import Pin
from sealtrace.cases.views import Shown, shown_at
from sealtrace.errors import BadInput, NotFound
from sealtrace.evidence.service import list_logs
from sealtrace.evidence.wording import counted
from sealtrace.exhibits.choices import Choice, name_period
from sealtrace.exhibits.report.subject import Citation, Inference
from sealtrace.folder import DataFolder
from sealtrace.index.asking import asking
from sealtrace.index.documents import cited_records
from sealtrace.masking.mask import Mask
from sealtrace.masking.service import current
from sealtrace.search.criteria import Criteria, now_millis
from sealtrace.search.parameters import criteria_of
from sealtrace.search.running import Search
from sealtrace.search.service import hints
from sealtrace.text import display, printable

BATCH_EVENTS = 20_000
#: Each is traced again, for its story.
MOST_TOLD_GRAPHS = 5
MOST_NAMED_PINS = 20

#: By its id, the records of each event that the exhibit has.
Events = Mapping[str, list[Citation]]

_CERTAINTY = {
    "observed": "",
    "inferred": " No logged call shows this for certain.",
    "reconstructed": " Its calls are reconstructed from a template.",
}


def of_query(folder: DataFolder, criteria: Criteria) -> Choice:
    search = Search(criteria, now_millis())
    # Whoever searches for a password must not hand it over in the report.
    query = printable(current(folder).text(criteria.query.strip()))
    which = f"that the query “{query}” found" if query else "that the server had"
    told = f"Every event {which}{name_period(search.low, search.high)}, with all of its records."
    choice = Choice(f"Search for {query}" if query else "Every event", [told])
    with search.on(folder) as running:
        choice.events = running.matched.count()
        choice.note_lacks(running.lacks)
        if not choice.events:
            advice = " ".join(hints(folder, running)) or "Try it with `sealtrace search`."
            raise NotFound(f"No event matches, so there is nothing to exhibit. {advice}")
        for part in running.matched.scan():
            # A match is one record, however many of its events are found.
            rows = running.cursor.execute(
                f"SELECT {'DISTINCT' if part.is_reconstructed else ''} events.log, events.record,"
                f" events.more_records FROM {part.source} WHERE {part.condition}",
                part.parameters,
            )
            while batch := rows.fetchmany(BATCH_EVENTS):
                choice.add(place for row in batch for place in _engine.cited_records(*row))
    return choice


def of_page(folder: DataFolder, text: str, named: list[str]) -> Choice:
    address = Address.parse(text)
    if address.kind == "search":
        return of_query(folder, criteria_of(address.parameters))
    shown, mask = shown_at(folder, address, named), current(folder)
    title = display(mask.text(shown.title))
    told = (
        "the events that its story and its detections cite, and the first event of each edge. "
        "Further events of an edge are left out"
        if address.kind == "graph"
        else "its login, its commands, and its failures. Its other events are left out"
    )
    choice = Choice(title, [f"{title}: {told}."])
    with asking(folder, graph=False) as (cursor, lacks):
        found = find_rows(cursor, shown.events)
    choice.caveats += (mask.text(it) for it in shown.caveats if it not in lacks)
    choice.note_lacks(lacks)
    if lacking := len(shown.events) - len(found):
        choice.caveats.append(f"It lacks {counted(lacking, 'event')} that could not be found.")
    ids = {log.number: log.id for log in list_logs(folder)}
    places = {event: cited_records(it.row) for event, it in found.items()}
    events = {event: [Citation(ids[log], at) for log, at in own] for event, own in places.items()}
    choice.add(place for own in places.values() for place in own)
    choice.events, choice.inferred = len(events), list(_story(shown, events, mask))
    return choice


def of_case(folder: DataFolder, number: int) -> Choice:
    """Its summary and notes are the analysts' work, and stay out."""
    case, mask = cases.get_case(folder, number), current(folder)
    own = sa.select(tables.pins.c.id).where(tables.pins.c.case == number)
    columns = tables.events.c
    kept = sa.select(columns.event, columns.citation).where(columns.pin.in_(own))
    with folder.reading() as connection:
        events = {
            event: [Citation(it["log"], at) for it in citation["cites"] for at in it["records"]]
            for event, citation in connection.execute(kept)
        }
    if not events:
        raise NotFound(f"Case {number} keeps no event, so there is nothing to exhibit; pin some.")
    pins, pages = counted(len(case["pins"]), "pin"), [it for it in case["pins"] if it["address"]]
    told = f"The events that case {number} keeps by its {pins}, with all of their records."
    choice = Choice(f"Case {number}: {case['title']}", [told], len(events))
    choice.told += (_name_pin(pin, mask) for pin in pages[:MOST_NAMED_PINS])
    numbers = {log.id: log.number for log in list_logs(folder)}
    choice.add((numbers[it.log], it.record) for cited in events.values() for it in cited)
    for pin in [it for it in pages if it["kind"] == "graph"][:MOST_TOLD_GRAPHS]:
        # The index may have moved on since. The pin's events stand without their story.
        with suppress(NotFound, BadInput):
            shown = shown_at(folder, Address.parse(pin["address"] or ""), [])
            choice.inferred += _story(shown, events, mask)
    return choice


def _name_pin(pin: Pin, mask: Mask) -> str:
    share = f"{pin['kept']:,} of the {counted(pin['total'], 'event')} that it showed"
    return f"The {pin['kind']} “{display(mask.text(pin['title']))}” keeps {share}."


def _story(shown: Shown, events: Events, mask: Mask) -> Iterator[Inference]:
    """The steps for which the exhibit has each cited event."""
    for sentence in shown.story:
        if sentence["events"] and all(event in events for event in sentence["events"]):
            words = display("".join(mask.text(part["text"]) for part in sentence["parts"]))
            text = f"{sentence['time']} on {display(sentence['host'])}: {words}"
            cites = dict.fromkeys(it for event in sentence["events"] for it in events[event])
            source = display(mask.text(shown.title))
            yield Inference(text + _CERTAINTY[sentence["certainty"]], source, list(cites))
