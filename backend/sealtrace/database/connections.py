"""Durable transactions on the data folder's SQLite file."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, QueuePool, create_engine

from sealtrace.errors import BadInput

MIGRATIONS = Path(__file__).with_name("migrations")
BUSY_SECONDS = 30
#: Opening one reads the whole schema, so there are enough for the threads of a busy server.
KEPT_CONNECTIONS = 32


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._engine = create_engine(
            "sqlite://",
            creator=self._connect,
            poolclass=QueuePool,
            pool_size=KEPT_CONNECTIONS,
            max_overflow=-1,
        )
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    def _connect(self) -> sqlite3.Connection:
        # The driver's own transactions leave out reads and schema changes, so we begin ours.
        connection = sqlite3.connect(
            self._path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA foreign_keys = ON")
        return connection

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self._engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._engine.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    def close(self) -> None:
        self._engine.dispose()

    def _migrate(self) -> None:
        """Alembic is slow to load, so the file remembers which set of migrations it has had."""
        names = sorted(path.name for path in (MIGRATIONS / "versions").glob("*.py"))
        fingerprint = zlib.crc32(" ".join(names).encode()) >> 1
        with self.reading() as connection:
            if connection.exec_driver_sql("PRAGMA user_version").scalar() == fingerprint:
                return
        with self.transaction() as connection:
            self._upgrade(connection)
            connection.exec_driver_sql(f"PRAGMA user_version = {fingerprint}")

    def _upgrade(self, connection: Connection) -> None:
        from alembic import command
        from alembic.config import Config
        from alembic.script.revision import ResolutionError
        from alembic.util import CommandError

        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        try:
            command.upgrade(config, "heads")
        except CommandError as error:
            if isinstance(error.__cause__, ResolutionError):
                raise BadInput(
                    f"{self._path} was written by a newer Sealtrace; upgrade this one."
                ) from None
            raise
