"""The ledger's tables. Rows are only ever added.

An entry's row has its hashed bytes, and the hashes of the subtrees that end with it. Its other
columns repeat parts of those bytes for look-up, and the audit checks that they do.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import sqlalchemy as sa

from sealtrace.database.tables import metadata
from sealtrace.ledger import merkle, notes
from sealtrace.ledger.entries import Entry, decode

Row = sa.Row[*tuple[Any, ...]]

entries = sa.Table(
    "ledger_entries",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("time", sa.Integer, nullable=False),  # microseconds since 1970
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("actor", sa.String, nullable=False),
    sa.Column("log", sa.String),
    sa.Column("entry", sa.LargeBinary, nullable=False),
    sa.Column("hashes", sa.LargeBinary, nullable=False),
)

checkpoints = sa.Table(
    "ledger_checkpoints",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("epoch", sa.Integer, nullable=False),
    sa.Column("size", sa.Integer, nullable=False),
    sa.Column("time", sa.Integer, nullable=False),  # microseconds since 1970
    sa.Column("note", sa.LargeBinary, nullable=False),
    sa.UniqueConstraint("size", "epoch"),
)


def _bytes(column: sa.Column[bytes]) -> sa.Label[bytes]:
    """SQLite lets whoever edits a row store any type in it."""
    return sa.cast(column, sa.LargeBinary).label(column.name)


_ROWS = sa.select(*list(entries.c)[:5], _bytes(entries.c.entry), _bytes(entries.c.hashes))
_HASHES = sa.select(_bytes(entries.c.hashes)).where(entries.c.number == sa.bindparam("last"))
_SIZE = sa.select(sa.func.coalesce(sa.func.max(entries.c.number) + 1, 0))
_INSERT = entries.insert()


def size(connection: sa.Connection) -> int:
    return int(connection.execute(_SIZE).scalar_one())


def subtrees(connection: sa.Connection) -> merkle.Subtrees:
    return partial(_subtree, connection)


def _subtree(connection: sa.Connection, level: int, last: int) -> bytes:
    # A missing hash reads as zeros: the root is then wrong, but the alert can still be recorded.
    stored = connection.scalar(_HASHES, {"last": last}) or b""
    start = level * merkle.HASH_BYTES
    return stored[start : start + merkle.HASH_BYTES].ljust(merkle.HASH_BYTES, b"\0")


def append(connection: sa.Connection, entry: Entry) -> int:
    number, encoded = size(connection), entry.encode()
    hashes = b"".join(merkle.completed_by(subtrees(connection), number, encoded))
    columns = {"time": entry.time, "kind": entry.kind, "actor": entry.actor, "log": entry.log}
    connection.execute(_INSERT, {"number": number, "entry": encoded, "hashes": hashes, **columns})
    return number


def rows(
    connection: sa.Connection, *where: sa.ColumnElement[bool], limit: int, newest: bool = False
) -> Sequence[Row]:
    order = entries.c.number.desc() if newest else entries.c.number
    return connection.execute(_ROWS.where(*where).order_by(order).limit(limit)).all()


def of_kind(
    connection: sa.Connection, kind: str, log: str | None = None, newest: bool = False
) -> Iterator[tuple[int, Entry]]:
    """Numbers and entries. What the hashed bytes say counts, not the look-up columns."""
    where = [entries.c.kind == kind] + ([] if log is None else [entries.c.log == log])
    # In pages, so that no cursor stays open on the caller's connection.
    page = rows(connection, *where, limit=1, newest=newest)
    while page:
        for row in page:
            entry = decode(row.entry)
            if entry and entry.kind == kind and log in (None, entry.log):
                yield row.number, entry
        last = page[-1].number
        onward = entries.c.number < last if newest else entries.c.number > last
        page = rows(connection, *where, onward, limit=500, newest=newest)


def distinct(connection: sa.Connection, column: sa.Column[str]) -> Iterator[str]:
    """An indexed column's values, at one look-up each."""
    following = sa.select(sa.func.min(column)).where(column > sa.bindparam("after"))
    value: str | None = ""
    while isinstance(value := connection.scalar(following, {"after": value}), str):
        yield value


def add_checkpoint(connection: sa.Connection, checkpoint: notes.Checkpoint, time: int) -> None:
    connection.execute(
        checkpoints.insert().values(
            epoch=checkpoint.epoch, size=checkpoint.size, time=time, note=checkpoint.note.encode()
        )
    )


def checkpoint_rows(
    connection: sa.Connection, *where: sa.ColumnElement[bool], limit: int, newest: bool = False
) -> Sequence[Row]:
    order = checkpoints.c.number.desc() if newest else checkpoints.c.number
    query = sa.select(*list(checkpoints.c)[:4], _bytes(checkpoints.c.note))
    return connection.execute(query.where(*where).order_by(order).limit(limit)).all()


def newest_checkpoints(connection: sa.Connection, limit: int) -> list[notes.Checkpoint | None]:
    """Newest first, with `None` for one that cannot be read."""
    return [notes.parse(row.note) for row in checkpoint_rows(connection, limit=limit, newest=True)]


def holds(connection: sa.Connection, checkpoint: notes.Checkpoint) -> bool:
    """Whether the stored tree starts with the tree that a checkpoint describes."""
    return (
        checkpoint.size <= size(connection)
        and merkle.root(subtrees(connection), checkpoint.size) == checkpoint.root
    )
