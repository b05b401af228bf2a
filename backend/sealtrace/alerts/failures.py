"""A job's failure, as a health warning."""

from sealtrace.alerts.service import warn
from sealtrace.errors import explain
from sealtrace.folder import DataFolder


def warn_of_failure(folder: DataFolder, kind: str, message: str, error: Exception) -> None:
    """Work that a shutdown cuts short has not failed."""
    if not folder.progress.cancelled:
        known = explain(error)
        warn(folder, kind, message, known.message if known else "See the server's log.")
