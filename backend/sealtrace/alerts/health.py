"""Health warnings. They live in memory, so they work when the disk is what is wrong."""

import threading

from sealtrace.alerts.schemas import HealthWarning
from sealtrace.alerts.wording import bounded, title
from sealtrace.clock import iso_second
from sealtrace.folder import DataFolder

Key = tuple[str, str | None]


class Health:
    def __init__(self, _: DataFolder) -> None:
        self._lock = threading.Lock()
        self._current: dict[Key, HealthWarning] = {}
        self._announced: dict[Key, HealthWarning] = {}

    def warn(
        self, kind: str, message: str, remedy: str, log: str | None, host: str | None, now: float
    ) -> None:
        with self._lock:
            earlier = self._current.get((kind, log))
            self._current[kind, log] = HealthWarning(
                verdict="warning",
                kind=kind,
                title=title(kind),
                message=bounded(message),
                remedy=bounded(remedy),
                host=host and bounded(host),
                log=log,
                since=earlier["since"] if earlier else iso_second(now),
            )

    def unwarn(self, kind: str, log: str | None) -> None:
        with self._lock:
            self._current.pop((kind, log), None)

    def current(self) -> list[HealthWarning]:
        with self._lock:
            return list(self._current.values())

    def take_news(self) -> tuple[list[HealthWarning], list[HealthWarning]]:
        """Those that have come, and those that have gone, since the last call."""
        with self._lock:
            old, new = self._announced, dict(self._current)
            self._announced = new
        return [new[k] for k in new if k not in old], [old[k] for k in old if k not in new]
