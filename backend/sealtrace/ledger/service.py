"""Writing to the ledger, and reading back what it records."""

import time
from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection

from sealtrace.actor import current_actor
from sealtrace.folder import DataFolder
from sealtrace.ledger import repository
from sealtrace.ledger.entries import JSON, Entry, storable


def record(connection: Connection, kind: str, /, **details: JSON) -> int:
    """Append an entry in the caller's transaction, and return its number.

    Nothing is ever removed from the ledger, so `details` must hold no secret.
    """
    entry = Entry(time.time_ns() // 1000, kind, storable(current_actor()), storable(details))
    return repository.append(connection, entry)


def note(folder: DataFolder, kind: str, /, **details: JSON) -> int:
    """`record`, in a transaction of its own."""
    with folder.transaction() as connection:
        return record(connection, kind, **details)


def entries_of(
    connection: Connection, kind: str, log: str | None = None
) -> Iterator[dict[str, Any]]:
    """The details of each entry of a kind, oldest first. `log` matches the detail of that name."""
    return (entry.details for _, entry in repository.of_kind(connection, kind, log))


def newest_of(connection: Connection, kind: str, log: str | None = None) -> Entry | None:
    return next((entry for _, entry in repository.of_kind(connection, kind, log, True)), None)
