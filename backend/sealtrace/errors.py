"""Errors that a user can act on. The message is one sentence: the cause, then what to do."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager


class SealtraceError(Exception):
    """Shown as a sentence by the CLI, and as RFC 9457 problem details by the API."""

    status = 500
    exit_code = 2

    def __init__(
        self, message: str, *, retry_after: int | None = None, **extensions: object
    ) -> None:
        """`retry_after` is in seconds. `extensions` become further members of the problem."""
        super().__init__(message)
        self.message = message
        self.retry_after = retry_after
        self.extensions = extensions


class BadInput(SealtraceError):
    status = 400


class Unauthorized(SealtraceError):
    status = 401


class Forbidden(SealtraceError):
    status = 403


class NotFound(SealtraceError):
    status = 404


class Conflict(SealtraceError):
    status = 409


class TooLarge(SealtraceError):
    status = 413


class TooManyRequests(SealtraceError):
    status = 429


class Unavailable(SealtraceError):
    status = 503


class StorageFailure(SealtraceError):
    status = 500


class DiskFull(StorageFailure):
    status = 507

    def __init__(self, message: str = "The disk is full; free some space and try again.") -> None:
        super().__init__(message)


def explain(error: BaseException) -> SealtraceError | None:
    """Put a failure of the machine into words. `None` means that `error` is a bug."""
    if isinstance(error, SealtraceError):
        return error
    if isinstance(error, OSError):
        return _explain_system_error(error)
    if isinstance(error, MemoryError):
        return Unavailable("Memory ran out; free some and try again.")
    # SQLAlchemy wraps the driver's error.
    if isinstance(cause := getattr(error, "orig", error), sqlite3.Error):
        return _explain_sqlite_error(cause)
    # Matched by name, as importing DuckDB would slow down the commands that do not use it.
    if "duckdb" in type(error).__module__:
        return _explain_duckdb_error(error)
    return None


@contextmanager
def despite_the_disk() -> Iterator[None]:
    """Go on after a failure of the machine, but not after a bug."""
    try:
        yield
    except Exception as error:
        if explain(error) is None:
            raise


def _explain_system_error(error: OSError) -> SealtraceError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return DiskFull()
    reason = error.strerror or str(error)
    if error.filename is None:
        return StorageFailure(f"Reading or writing failed ({reason}); mend that and try again.")
    return StorageFailure(
        f"Cannot use {error.filename} ({reason}); check the path and its permissions."
    )


def _explain_sqlite_error(error: sqlite3.Error) -> SealtraceError | None:
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:
        case sqlite3.SQLITE_FULL:
            return DiskFull()
        case sqlite3.SQLITE_BUSY:
            return Unavailable("The data folder's sealtrace.db is busy; try again.")
        case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
            return StorageFailure(
                f"The data folder's sealtrace.db is damaged ({error}); restore it from a backup."
            )
        case sqlite3.SQLITE_IOERR | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY:
            return StorageFailure(
                f"Cannot use the data folder's sealtrace.db ({error}); "
                "check that the disk is not full and that the folder is writable."
            )
    return None


def _explain_duckdb_error(error: BaseException) -> SealtraceError | None:
    reason = str(error).partition("\n")[0]
    if "No space left on device" in reason or "quota exceeded" in reason:
        return DiskFull()
    match type(error).__name__:
        case "OutOfMemoryException":
            return Unavailable("The index ran out of memory; ask a narrower question.")
        case "IOException" | "FatalException" | "SerializationException" | "TransactionException":
            return StorageFailure(
                f"Cannot use the index ({reason}); check the disk, then run `sealtrace reindex`."
            )
    return None
