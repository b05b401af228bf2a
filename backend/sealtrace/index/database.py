"""The DuckDB file that holds the index, or only its books if the rows are in Elasticsearch."""

from __future__ import annotations

import shutil
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from sealtrace import _engine
from sealtrace.evidence.models import RunRecords
from sealtrace.index.position import Position

if TYPE_CHECKING:
    from sealtrace.elastic.placement import Placement
    from sealtrace.elastic.remote import Remote
    from sealtrace.index.rows import Rows

Cursor = duckdb.DuckDBPyConnection

SCHEMA = Path(__file__).with_name("schema.sql")

_SCRATCH = "next"

# Beyond this, DuckDB spills to a folder beside its file.
_MEMORY_LIMIT = "512MB"
_FRUGAL_MEMORY_LIMIT = "96MB"

_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "memory_limit": _MEMORY_LIMIT,
    # Compress and write each row group while the indexer makes the next, not all at the commit.
    "write_buffer_row_group_count": 1,
    # Each row group leaves some blocks part-filled. Four times this would cost 5% of the file.
    "default_block_size": 64 << 10,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}


class Index:
    """Safe to share between threads. Nothing is opened until it is needed."""

    def __init__(self, path: Path, placement: Placement | None = None) -> None:
        self.path = path
        #: It changes only while no cursor is open, and under `writing` and `rebuilding`.
        self.remote = _remote(placement)
        #: If set, it takes the rows in place of the store.
        self.stand_in: Callable[[Cursor], Rows] | None = None
        #: Held by whoever adds to the index or replaces it.
        self.writing = threading.Lock()
        #: The indexer that made the stored rows. Only for the holder of `writing`.
        self.indexer: _engine.Indexer | None = None
        self.saved_at = time.monotonic()
        #: What the tables `logs` and `status` hold, if known. Set only under `positioning`.
        self.position: Position | None = None
        self.positioning = threading.Lock()
        #: Held while a second index is built. Taken before `writing`.
        self.rebuilding = threading.RLock()
        #: Replaced whenever rounds may be numbered anew, and None meanwhile. What was read from
        #: `terms` up to a round holds for as long as this stays the same object.
        self.lineage: object = object()
        #: The runs whose levels `terms` is known to show: see `labels.py`.
        self.labels: dict[str, tuple[RunRecords, ...]] | None = None
        self._connection: Cursor | None = None
        self._cursors = 0
        self._changed = threading.Condition()

    @property
    def is_remote(self) -> bool:
        return self.remote is not None

    @property
    def placement(self) -> Placement | None:
        return self.remote.placement if self.remote else None

    @property
    def is_scratch(self) -> bool:
        return self.path.name == _SCRATCH

    @property
    def _file(self) -> Path:
        name = self.remote.books_name if self.remote else "index"
        return self.path / f"v{_engine.INDEX_VERSION}" / f"{name}.duckdb"

    @contextmanager
    def cursor(self) -> Iterator[Cursor]:
        """One transaction, which commits if the block ends without an error. See `needs.py`."""
        with (
            self.local_cursor() as cursor,
            self.remote.reading(cursor) if self.remote else nullcontext(),
        ):
            yield cursor

    @contextmanager
    def local_cursor(self) -> Iterator[Cursor]:
        """Like `cursor`, for the file alone."""
        with self._changed:
            if self._connection is None:
                self._connection = self._connect()
            cursor = self._connection.cursor()
            self._cursors += 1
        failed_for_good = False
        try:
            cursor.begin()
            yield cursor
            cursor.commit()
        except duckdb.FatalException:
            failed_for_good = True
            raise
        finally:
            with self._changed:
                cursor.close()
                self._cursors -= 1
                self._changed.notify_all()
                # After a failed write DuckDB refuses all work until it is opened again.
                if failed_for_good and not self._cursors:
                    self._disconnect()

    @contextmanager
    def frugally(self) -> Iterator[None]:
        """For adding many rows while nobody asks. DuckDB would keep them all, up to its limit."""
        self._limit_memory(_FRUGAL_MEMORY_LIMIT)
        try:
            yield
        finally:
            self._limit_memory(_MEMORY_LIMIT)

    def _limit_memory(self, limit: str) -> None:
        # It refuses a limit below what is in use, and anything after a failed write.
        with suppress(duckdb.Error), self.local_cursor() as cursor:
            cursor.execute(f"SET memory_limit = '{limit}'")

    def _connect(self) -> Cursor:
        if not self._file.exists():
            self._create()
        return duckdb.connect(self._file, config=_SETTINGS)

    def _create(self) -> None:
        """Whatever else is here is of another version, or was left by a crash."""
        for entry in self.path.glob("*"):
            if entry.name != _SCRATCH:
                shutil.rmtree(entry, ignore_errors=True)
        draft = self.path / "draft"
        draft.mkdir(mode=0o700, parents=True)
        with duckdb.connect(draft / self._file.name, config=_SETTINGS) as connection:
            schema = self.remote.schema() if self.remote else SCHEMA.read_text()
            connection.execute(f"BEGIN; {schema} COMMIT")
        draft.rename(self._file.parent)

    @contextmanager
    def scratch(self, placement: Placement | None) -> Iterator[Index]:
        """An empty index, which is deleted when the block ends."""
        fresh = Index(self.path / _SCRATCH, placement)
        with self.rebuilding:
            shutil.rmtree(fresh.path, ignore_errors=True)
            try:
                yield fresh
            finally:
                fresh.close()
                shutil.rmtree(fresh.path, ignore_errors=True)

    def replace_by(self, fresh: Index) -> None:
        fresh.close()
        with self._closed():
            if self._file.parent.exists():
                self._file.parent.rename(fresh.path / "old")
            fresh._file.parent.rename(self._file.parent)
            self.remote = _remote(fresh.placement)

    def clear(self) -> None:
        with self._closed():
            self._file.unlink(missing_ok=True)

    @contextmanager
    def _closed(self) -> Iterator[None]:
        """For the holder of `writing`. Nobody can open the file until the block ends."""
        with self.positioning, self._changed:
            self.close()
            self.indexer = self.position = self.labels = None
            self.lineage = object()
            yield

    def close(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._cursors)
            self._disconnect()
            if self.remote:
                self.remote.close()

    def _disconnect(self) -> None:
        if self._connection is not None:
            # Closing only tidies up: what was committed is in the write-ahead log.
            with suppress(duckdb.Error):
                self._connection.close()
            self._connection = None


def _remote(placement: Placement | None) -> Remote | None:
    if placement is None:
        return None
    from sealtrace.elastic.remote import Remote

    return Remote(placement)


def numbers(parameter: str, sql_type: str = "UBIGINT") -> str:
    """SQL for the rows of a parameter that `packed` made."""
    return f"unnest({parameter}::VARCHAR::{sql_type}[])"


def packed(values: Iterable[int]) -> str:
    """DuckDB converts a Python list slowly, element by element. It parses text far faster."""
    return f"[{','.join(map(str, values))}]"
