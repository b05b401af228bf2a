"""Keeps pruning apart from work that reads whole logs."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sealtrace.errors import Conflict
from sealtrace.folder import DataFolder

THAW_WAIT_SECONDS = 2.0


class Frozen(Conflict):
    def __init__(self) -> None:
        super().__init__(
            "Nothing is pruned while a backup or a verification runs; try again when it has ended."
        )


class _Freezer:
    """Counts rather than locks, as a streamed backup starts and ends on different threads."""

    def __init__(self, _: DataFolder) -> None:
        self.changed = threading.Condition()
        self.freezes = 0


@contextmanager
def frozen(folder: DataFolder) -> Iterator[None]:
    """Nothing is pruned within this. It first waits for a deletion that is under way."""
    freezer = folder.shared(_Freezer)
    with freezer.changed:
        freezer.freezes += 1
    try:
        yield
    finally:
        with freezer.changed:
            freezer.freezes -= 1
            freezer.changed.notify_all()


@contextmanager
def thawed(folder: DataFolder) -> Iterator[None]:
    """For one short step of pruning."""
    freezer = folder.shared(_Freezer)
    with freezer.changed:
        if not freezer.changed.wait_for(lambda: not freezer.freezes, THAW_WAIT_SECONDS):
            raise Frozen
        yield
