"""A search is saved only if it can run. Its times stay as typed, so `now-1h` moves on."""

import re

from sqlalchemy import Connection

from sealtrace.cases.repository import stamp
from sealtrace.cases.texts import checked_line
from sealtrace.errors import BadInput, Conflict
from sealtrace.folder import DataFolder
from sealtrace.ledger.entries import storable
from sealtrace.ledger.service import record
from sealtrace.masking.service import current, for_viewer
from sealtrace.saved_searches import repository
from sealtrace.saved_searches.schemas import (
    NewSavedSearch,
    SavedSearch,
    SavedSearchChange,
    SavedSearchList,
)
from sealtrace.search.criteria import now_millis
from sealtrace.search.parameters import criteria_of, masked_parameters

MAX_SEARCHES = 500
MAX_NAME = 100
MAX_PARAMETERS = 20
MAX_CHARACTERS = 16_000


def list_searches(folder: DataFolder) -> SavedSearchList:
    with folder.reading() as connection:
        rows = repository.list_all(connection)
    return {"searches": [_described(folder, row) for row in rows]}


def save_search(folder: DataFolder, new: NewSavedSearch) -> SavedSearch:
    name, parameters = checked_line("name", new["name"], MAX_NAME), _checked(new["parameters"])
    query, (at, by) = _for_ledger(folder, parameters), stamp()
    stamps = {"created_at": at, "created_by": by, "updated_at": at, "updated_by": by}
    with folder.transaction() as connection:
        if len(repository.list_all(connection)) >= MAX_SEARCHES:
            raise Conflict(f"There can be {MAX_SEARCHES} saved searches; delete some.")
        _refuse_taken(connection, name)
        row = repository.add(connection, name=name, parameters=parameters, revision=1, **stamps)
        record(connection, "saved-search.add", search=row.id, name=name, query=query)
    return _described(folder, row)


def change_search(folder: DataFolder, search: int, change: SavedSearchChange) -> SavedSearch:
    name = checked_line("name", change["name"], MAX_NAME) if "name" in change else None
    parameters = _checked(change["parameters"]) if "parameters" in change else None
    query, (at, by) = None if parameters is None else _for_ledger(folder, parameters), stamp()
    with folder.transaction() as connection:
        old = repository.get(connection, search)
        if old.revision != change["revision"]:
            raise Conflict(
                "Someone changed this saved search meanwhile, so yours is not saved; "
                "look at theirs, and save again."
            )
        _refuse_taken(connection, name or old.name, but=search)
        row = repository.update(
            connection,
            search,
            name=name or old.name,
            parameters=old.parameters if parameters is None else parameters,
            revision=old.revision + 1,
            updated_at=at,
            updated_by=by,
        )
        record(connection, "saved-search.change", search=search, name=row.name, query=query)
    return _described(folder, row)


def delete_search(folder: DataFolder, search: int) -> SavedSearch:
    with folder.transaction() as connection:
        row = repository.get(connection, search)
        repository.delete(connection, search)
        record(connection, "saved-search.delete", search=search, name=row.name)
    return _described(folder, row)


def _checked(given: dict[str, str]) -> dict[str, str]:
    if len(given) > MAX_PARAMETERS or sum(map(len, given.values())) > MAX_CHARACTERS:
        raise BadInput(
            f"A saved search takes {MAX_PARAMETERS} parameters and {MAX_CHARACTERS:,} characters; "
            "shorten it."
        )
    if not all(re.fullmatch("[a-z_]{1,32}", name) for name in given):
        raise BadInput("A parameter's name is not one of the search page's; leave it out.")
    parameters = {name: storable(value) for name, value in given.items() if value}
    criteria_of(parameters).parse(now_millis())
    return parameters


def _refuse_taken(connection: Connection, name: str, but: int | None = None) -> None:
    for row in repository.list_all(connection):
        if row.id != but and row.name.casefold() == name.casefold():
            raise Conflict(f"A saved search is named {row.name} already; choose another name.")


def _for_ledger(folder: DataFolder, parameters: dict[str, str]) -> str:
    return current(folder).text(criteria_of(parameters).query)


def _described(folder: DataFolder, row: repository.Row) -> SavedSearch:
    mask = for_viewer(folder)
    return SavedSearch(
        id=row.id,
        name=row.name,
        parameters=masked_parameters(mask, row.parameters) if mask else row.parameters,
        revision=row.revision,
        created_at=row.created_at,
        created_by=row.created_by,
        updated_at=row.updated_at,
        updated_by=row.updated_by,
    )
