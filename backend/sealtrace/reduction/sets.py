"""Stored sets of templates. A set's text never changes, so its hash names it for good."""

import time
from collections import defaultdict
from hashlib import sha256
from typing import Any

import sqlalchemy as sa

from sealtrace import _engine
from sealtrace.actor import current_actor
from sealtrace.clock import iso_second
from sealtrace.errors import BadInput, NotFound
from sealtrace.folder import DataFolder
from sealtrace.ledger import service as ledger
from sealtrace.reduction import repository
from sealtrace.reduction.repository import MAX_ID, members, offers, sets
from sealtrace.reduction.schemas import NewSet, SetDetail, SetList, SetSummary
from sealtrace.templates import service as templates
from sealtrace.templates.schemas import TemplateDescription
from sealtrace.text import printable

MAX_NAME_CHARACTERS = 100


def add_set(folder: DataFolder, request: NewSet) -> SetDetail:
    name, history = printable(" ".join(request["name"].split())), request.get("history")
    if not 0 < len(name) <= MAX_NAME_CHARACTERS:
        raise BadInput(f"Give the set a name of 1 to {MAX_NAME_CHARACTERS} characters.")
    if ("text" in request) == (history is not None):
        raise BadInput("Give either a template file's text, or a host's history to learn from.")
    learning = None
    if history is None:
        text = request["text"]
    else:
        learned = templates.learn(folder, history, request.get("options", {}))
        if not learned["templates"]:
            raise BadInput(" ".join(learned["warnings"]) or "Nothing repeats in that history.")
        text, tasks, warnings = learned["text"], learned["tasks"], learned["warnings"]
        learning = {"tasks": tasks, "predicted": learned["predicted"], "warnings": warnings}
    if not (described := templates.check(text)["templates"]):
        raise BadInput("The file has no template; to unload a host's, withdraw them instead.")
    with folder.transaction() as connection:
        number = _store(connection, name, text, described, history=history, learning=learning)
    return show_set(folder, number)


def review_set(folder: DataFolder, number: int, drop: list[str]) -> SetDetail:
    """Approve a set, or a new one that has the rest of its templates."""
    old = show_set(folder, number)
    kept = list(old["templates"])
    for start in dict.fromkeys(drop):
        named = [it for it in old["templates"] if start and it["id"].startswith(start)]
        if len(named) != 1:
            raise BadInput(
                f"{printable(start[:64])} is not the id of one template of set {number}; "
                f"`sealtrace reduction set {number}` shows them."
            )
        kept = [it for it in kept if it is not named[0]]
    if not kept:
        raise BadInput("That drops every template; keep one, or leave the set unreviewed.")
    if old["reviewed_at"] and not drop:
        return old
    with folder.transaction() as connection:
        if drop:
            text = repository.set_text(connection, number)
            text = _engine.keep_templates(text, {it["id"] for it in kept})
            origin = {"history": old["history"], "parent": number}
            number = _store(connection, old["name"], text, kept, **origin)
        review = {"reviewed_at": time.time(), "reviewed_by": current_actor()}
        connection.execute(sets.update().filter_by(id=number).values(review))
        dropped = len(old["templates"]) - len(kept)
        ledger.record(connection, "templates.review", set=number, kept=len(kept), dropped=dropped)
    return show_set(folder, number)


def list_sets(folder: DataFolder) -> SetList:
    with folder.reading() as connection:
        return {"sets": _summaries(connection)}


def show_set(folder: DataFolder, number: int) -> SetDetail:
    with folder.reading() as connection:
        summary = find_set(connection, number)
        query = sa.select(sets.c.text, sets.c.learning).filter_by(id=number)
        text, learning = connection.execute(query).one()
    file, learning = templates.check(text), learning or {}
    return {
        **summary,
        "text": text,
        "templates": file["templates"],
        "memory": file["memory"],
        "tasks": learning.get("tasks", []),
        "predicted": learning.get("predicted"),
        "warnings": learning.get("warnings", []),
    }


def file_of(folder: DataFolder, number: int) -> str:
    with folder.reading() as connection:
        return repository.set_text(connection, find_set(connection, number)["id"])


def find_set(connection: sa.Connection, number: int) -> SetSummary:
    if 0 < number <= MAX_ID and (found := _summaries(connection, sets.c.id == number)):
        return found[0]
    raise NotFound(f"There is no set {number}; `sealtrace reduction sets` shows them.")


def _store(
    connection: sa.Connection,
    name: str,
    text: str,
    described: list[TemplateDescription],
    **origin: Any,
) -> int:
    digest = sha256(text.encode()).hexdigest()
    made = {"created_at": time.time(), "created_by": current_actor()}
    insert = sets.insert().values(name=name, text=text, sha256=digest, **made, **origin)
    number: int = connection.execute(insert.returning(sets.c.id)).one().id
    for it in described:
        learned = {"probability": it["probability"], "bytes": it["bytes"]}
        row = {"set_id": number, "template": it["id"], "program": it["program"]}
        repository.replace(connection, members, **row, **learned)
    ledger.record(connection, "templates.store", set=number, name=name, sha256=digest)
    return number


def _summaries(connection: sa.Connection, *where: sa.ColumnElement[bool]) -> list[SetSummary]:
    programs = defaultdict(list)
    for number, program in connection.execute(
        sa.select(members.c.set_id, members.c.program).join(sets).where(*where)
    ):
        programs[number].append(program)
    hosts = sa.select(sa.func.count()).where(offers.c.set_id == sets.c.id).scalar_subquery()
    light = [column for column in sets.c if column.name not in ("text", "learning")]
    query = sa.select(*light, hosts.label("hosts")).where(*where).order_by(sets.c.id.desc())
    watched = repository.watched(connection, "set")
    return [
        SetSummary(
            id=row.id,
            name=row.name,
            sha256=row.sha256,
            template_count=len(programs[row.id]),
            programs=sorted(set(programs[row.id])),
            history=row.history,
            parent=row.parent,
            created_at=iso_second(row.created_at),
            created_by=row.created_by,
            reviewed_at=iso_second(row.reviewed_at) if row.reviewed_at else None,
            reviewed_by=row.reviewed_by,
            hosts=row.hosts,
            alert_on=watched.get(str(row.id), []),
        )
        for row in connection.execute(query)
    ]
