"""Whether a SQLite file is whole."""

import sqlite3
from contextlib import closing
from pathlib import Path


def database_fault(path: Path) -> str | None:
    """The first fault that SQLite finds when it reads every page and index."""
    try:
        with closing(sqlite3.connect(path)) as connection:
            (answer,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        return str(error)
    return None if answer == "ok" else str(answer).splitlines()[-1]
