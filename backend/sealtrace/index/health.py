"""Warns of an index that is behind or down. Evidence is taken all the same."""

from sealtrace.alerts.failures import warn_of_failure
from sealtrace.alerts.service import unwarn, warn
from sealtrace.folder import DataFolder
from sealtrace.index import service

BEHIND_SECONDS = 60

_SAFE = "Blocks are still verified and stored."


def follow(folder: DataFolder) -> None:
    try:
        service.follow(folder)
    except Exception as error:
        warn_of_failure(folder, "index-down", f"Indexing fails. {_SAFE}", error)
        raise
    unwarn(folder, "index-down")


def watch_lag(folder: DataFolder) -> None:
    """A job of its own, as `follow` is busy just when this matters."""
    if service.lag(folder)["seconds"] < BEHIND_SECONDS:
        return unwarn(folder, "index-behind")
    return warn(
        folder,
        "index-behind",
        f"The index is over {BEHIND_SECONDS} s behind the evidence, so searches wait. {_SAFE}",
        "If it does not catch up, log less on the busiest hosts, or give the server more cores.",
    )
