"""Progress of long work. The CLI draws it as bars, and the API serves it as `GET progress`."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from typing_extensions import TypedDict

from sealtrace.errors import Unavailable


class TaskState(TypedDict):
    name: str
    done: int
    total: int | None
    unit: str


class Task:
    """One piece of work. Its methods only store numbers, so any thread may call them often.

    A Rust caller must pass on what they raise: that is how Ctrl-C or a shutdown stops it.
    """

    def __init__(self, progress: "Progress", state: TaskState) -> None:
        self._progress = progress
        self.state = state

    def update(self, done: int, total: int | None = None) -> None:
        if self._progress.cancelled:
            raise Unavailable("The server is stopping; try again once it is back.")
        self.state["done"] = done
        if total is not None:
            self.state["total"] = total

    def advance(self, amount: int = 1) -> None:
        self.update(self.state["done"] + amount)


class Progress:
    """The work under way in a data folder.

    with folder.progress.task("Sealing", total=size, unit="bytes") as task:
        engine.seal(path, on_progress=task.update)
    """

    def __init__(self) -> None:
        self.cancelled = False
        self._tasks: list[Task] = []
        self._lock = threading.Lock()

    @contextmanager
    def task(self, name: str, total: int | None = None, unit: str = "") -> Iterator[Task]:
        task = Task(self, TaskState(name=name, done=0, total=total, unit=unit))
        with self._lock:
            self._tasks.append(task)
        try:
            yield task
        finally:
            with self._lock:
                self._tasks.remove(task)

    def snapshot(self) -> list[TaskState]:
        with self._lock:
            return [task.state.copy() for task in self._tasks]

    def cancel(self) -> None:
        """Make every task fail at its next report."""
        self.cancelled = True
