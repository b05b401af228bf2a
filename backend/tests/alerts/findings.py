"""What the tests of alerts, delivery and metrics share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import event

from sealtrace.folder import DataFolder
from sealtrace.ledger.service import entries_of

NOW = 1_900_000_000.0
LOG = "ab" * 32


def finding(block: int | None = 7, **changes: Any) -> Any:
    return {
        "verdict": "gaps",
        "kind": "gap",
        "message": f"Records were lost before block {block}.",
        "host": "web-1",
        "log": LOG,
        "blocks": None if block is None else {"first": block, "last": block},
        "segment": None,
        "offset": None,
        "after": "2030-03-17T17:00:00.000Z",
        "before": "2030-03-17T17:10:00.000Z",
        "still_provable": "Every stored block.",
        "remedy": "Look at the host.",
        **changes,
    }


def silence(**changes: Any) -> Any:
    return finding(None, **{"verdict": "suspicious", "kind": "silent", "before": None, **changes})


def ledger(folder: DataFolder, kind: str) -> list[Any]:
    with folder.reading() as connection:
        return list(entries_of(connection, kind))


@contextmanager
def refusing_writes(folder: DataFolder) -> Iterator[None]:
    """SQLite itself refuses each write, as on a disk that is full or has gone read-only."""

    def read_only(driver: Any, *_: object) -> None:
        driver.execute("PRAGMA query_only = ON")

    with folder.reading() as connection:
        engine = connection.engine
    event.listen(engine, "checkout", read_only)
    try:
        yield
    finally:
        event.remove(engine, "checkout", read_only)
        engine.dispose()
