"""Pinning. Once it has answered, nothing that the pin needs is pruned."""

import json
import time

import sqlalchemy as sa

from sealtrace.cases import holding, repository, snapshots
from sealtrace.cases.addresses import Address
from sealtrace.cases.citations import spans_of
from sealtrace.cases.rows import EVENT_ID, place_of
from sealtrace.cases.schemas import Case, NewPin, Pin, PinPlace, PinPlaces, TagChange
from sealtrace.cases.snapshots import Snapshot
from sealtrace.cases.tables import cases, events, notes, pin_blocks, pins
from sealtrace.cases.texts import digest, retagged
from sealtrace.errors import BadInput, Conflict
from sealtrace.evidence.freezer import frozen
from sealtrace.evidence.pruned_spans import is_pruned
from sealtrace.folder import DataFolder
from sealtrace.index.boots import iso_millis
from sealtrace.masking.mask import Mask
from sealtrace.masking.service import for_viewer
from sealtrace.search.parameters import masked_parameters

MAX_PINS = 1000
MOST_LOOKED_UP = 500
LONGEST_ADDRESS = 32_768
#: For so long, a search of the last hour counts as the one that was pinned.
MOVING_SECONDS = 300
#: More than a template has steps.
_STEPS = 1024


def of_case(folder: DataFolder, connection: sa.Connection, case: int) -> list[Pin]:
    mask = for_viewer(folder)
    rows = connection.execute(pins.select().where(pins.c.case == case).order_by(pins.c.id))
    return [_described(row, mask) for row in rows]


def add_pin(folder: DataFolder, case: int, new: NewPin) -> Pin:
    """What is pinned already stays as it is, and only gains the tags."""
    tags = retagged([], {"add_tags": new.get("tags", [])})
    address = _checked_address(new)
    subject = address.question if address else new["event"]
    with folder.reading() as connection:
        pin = _existing(connection, case, subject)
    if pin is None:
        # This reads blocks, so it is done before pruning is made to wait.
        if address:
            snapshot = snapshots.of_page(folder, address, new)
        else:
            snapshot = snapshots.of_event(folder, subject)
        with frozen(folder), folder.transaction() as connection:
            pin = _existing(connection, case, subject)
            if pin is None:
                row = _store(connection, case, new["kind"], subject, tags, snapshot)
                return _described(row, for_viewer(folder))
    return tag_pin(folder, case, pin, {"add_tags": tags})


def tag_pin(folder: DataFolder, case: int, pin: int, change: TagChange) -> Pin:
    with folder.transaction() as connection:
        row = repository.member(connection, pins, "pin", case, pin)
        if (tags := retagged(row.tags, change)) != row.tags:
            tagging = pins.update().where(pins.c.id == pin).values(tags=tags)
            row = connection.execute(tagging.returning(pins)).one()
            repository.act(connection, case, "tag-pin", pin=pin, what=_name(row), tags=tags or None)
    return _described(row, for_viewer(folder))


def remove_pin(folder: DataFolder, case: int, pin: int) -> Case:
    """Its notes, which may be other people's, stay in the case. So does its hold."""
    with folder.transaction() as connection:
        row = repository.member(connection, pins, "pin", case, pin)
        connection.execute(notes.update().where(notes.c.pin == pin).values(pin=None))
        connection.execute(events.delete().where(events.c.pin == pin))
        connection.execute(pin_blocks.delete().where(pin_blocks.c.pin == pin))
        connection.execute(pins.delete().where(pins.c.id == pin))
        repository.act(connection, case, "unpin", pin=pin, what=_name(row))
        return repository.get(connection, case)


def look_up(folder: DataFolder, items: list[str]) -> PinPlaces:
    if len(items) > MOST_LOOKED_UP:
        raise BadInput(f"One look-up takes {MOST_LOOKED_UP} items; send fewer.")
    subjects = {item: _subject(item) for item in items}
    pinned = (
        sa.select(pins.c.subject, pins.c.id, pins.c.case, cases.c.title)
        .join(cases, cases.c.id == pins.c.case)
        .where(pins.c.subject.in_(subjects.values()), _is_current())
    )
    active = sa.select(cases.c.id, cases.c.title).where(cases.c.status != "closed")
    places: dict[str, list[PinPlace]] = {}
    with folder.reading() as connection:
        for subject, pin, case, title in connection.execute(pinned.order_by(pins.c.id)):
            places.setdefault(subject, []).append(PinPlace(case=case, title=title, pin=pin))
        names = connection.execute(active.order_by(cases.c.revision.desc())).all()
    return {
        "pins": {item: places.get(subject, []) for item, subject in subjects.items()},
        "cases": [{"id": case, "title": title} for case, title in names],
    }


def _checked_address(new: NewPin) -> Address | None:
    kind = new["kind"]
    needed, other = ("event", "address") if kind == "event" else ("address", "event")
    if not new.get(needed) or new.get(other):
        raise BadInput(f"A pin of the kind {kind} takes an `{needed}` and no `{other}`; give that.")
    if kind == "event":
        if not EVENT_ID.fullmatch(new["event"]):
            raise BadInput("That is no event id; copy one from a search, like 4be0c1d2e3f40516-12.")
        return None
    if len(str(address := Address.parse(new["address"]))) > LONGEST_ADDRESS:
        raise BadInput(f"The address is longer than {LONGEST_ADDRESS:,} characters; shorten it.")
    if address.kind != kind:
        raise BadInput(f"{address.path} shows a {address.kind}, not a {kind}; pin it as that.")
    return address


def _subject(item: str) -> str:
    try:
        return Address.parse(item).question
    except BadInput:
        return item


def _is_current() -> sa.ColumnElement[bool]:
    return pins.c.same_until.is_(None) | (pins.c.same_until > time.time())


def _existing(connection: sa.Connection, case: int, subject: str) -> int | None:
    """Refuses, unless the case has the pin or can take it."""
    known = repository.get(connection, case)
    if known["status"] == "closed":
        raise Conflict(f"Case {case} is closed; reopen it, or pin to another.")
    same = sa.select(pins.c.id).where(pins.c.case == case, pins.c.subject == subject, _is_current())
    pin: int | None = connection.scalar(same)
    if pin is None and known["pin_count"] >= MAX_PINS:
        raise Conflict(f"A case takes {MAX_PINS:,} pins; pin a search in place of its events.")
    return pin


def _store(
    connection: sa.Connection, case: int, kind: str, subject: str, tags: list[str], taken: Snapshot
) -> repository.Row:
    _refuse_pruned(connection, taken)
    at, by = repository.stamp()
    adding = pins.insert().values(
        case=case,
        kind=kind,
        subject=subject,
        same_until=time.time() + MOVING_SECONDS if taken.is_moving else None,
        address=taken.address,
        title=taken.title,
        tags=tags,
        hosts=sorted(taken.periods),
        first=min((first for first, _ in taken.periods.values()), default=None),
        last=max((last for _, last in taken.periods.values()), default=None),
        kept=len(taken.citations),
        total=taken.total,
        caveats=taken.caveats,
        pinned_at=at,
        pinned_by=by,
    )
    row = connection.execute(adding.returning(pins)).one()
    if taken.citations:
        connection.execute(events.insert(), _event_rows(row.id, taken))
    if taken.blocks:
        needed = [{"pin": row.id, **span._asdict()} for span in taken.blocks]
        connection.execute(pin_blocks.insert(), needed)
    holding.extend(connection, case, taken.blocks)
    repository.act(
        connection,
        case,
        "pin",
        pin=row.id,
        what=_name(row),
        tags=tags or None,
        blocks=[str(span) for span in taken.blocks],
        events_sha256=digest(json.dumps(sorted(taken.citations))),
    )
    return row


def _refuse_pruned(connection: sa.Connection, taken: Snapshot) -> None:
    """Pruning records a span before it deletes, and does neither while this runs."""
    cited = {span for citation in taken.citations.values() for span in spans_of(citation)}
    ends = {(it.log, block) for it in (*cited, *taken.blocks) for block in (it.first, it.last)}
    if any(is_pruned(connection, log, block) for log, block in ends):
        raise Conflict(
            "Some of this evidence has just been pruned; ask again, and pin what is left."
        )


def _event_rows(pin: int, taken: Snapshot) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    for event, citation in taken.citations.items():
        iteration, step = place_of(event) or (0, 0)
        order = {"time": citation["time"], "tick": taken.ticks[event]}
        place = iteration * _STEPS + step
        rows.append({"pin": pin, "event": event, "citation": citation, "place": place, **order})
    return rows


def _name(row: repository.Row) -> str:
    """For the ledger, which no later mask reaches, so without the title."""
    return f"event {row.subject}" if row.kind == "event" else f"a {row.kind}"


def _described(row: repository.Row, mask: Mask | None) -> Pin:
    address, title = row.address, row.title
    if mask and address:
        page = Address.parse(address)
        address = str(page.amended(masked_parameters(mask, page.parameters)))
        title = mask.text(title)
    return Pin(
        id=row.id,
        kind=row.kind,
        event=row.subject if row.kind == "event" else None,
        address=address,
        title=title,
        tags=row.tags,
        hosts=row.hosts,
        first=None if row.first is None else iso_millis(row.first),
        last=None if row.last is None else iso_millis(row.last),
        kept=row.kept,
        total=row.total,
        caveats=row.caveats,
        pinned_at=row.pinned_at,
        pinned_by=row.pinned_by,
    )
