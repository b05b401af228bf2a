"""Alerts that last as long as their cause. They are stored only as the alerts' occurrences."""

import threading

from sealtrace.alerts import incidents
from sealtrace.alerts import service as alerts
from sealtrace.alerts.backlog import Backlog
from sealtrace.clock import iso_millisecond
from sealtrace.evidence.schemas import Finding
from sealtrace.fleet.live import Fleet, LiveHost
from sealtrace.folder import DataFolder


class Conditions:
    def __init__(self, folder: DataFolder) -> None:
        self._folder, self._fleet, self._lock = folder, folder.shared(Fleet), threading.Lock()
        with folder.reading() as connection:
            found = incidents.of_audits(connection)
        found += [
            it for it in folder.shared(Backlog).findings() if it["kind"] in incidents.OF_AUDITS
        ]
        self._standing = {(finding["log"], finding["kind"]): finding for finding in found}

    def get(self, host: LiveHost, kind: str) -> Finding | None:
        return self._standing.get((host.log.id, kind))

    def sound(self, finding: Finding) -> None:
        with self._lock:
            if (key := (finding["log"], finding["kind"])) not in self._standing:
                now = self._fleet.clock.now()
                alerts.raise_findings(self._folder, [finding], now=now)
                self._standing[key] = finding

    def settle(self, host: LiveHost, kind: str, explanation: str, *, is_harmless: bool) -> None:
        with self._lock:
            if self._standing.pop((host.log.id, kind), None) is None:
                return
            now = self._fleet.clock.now()
            if is_harmless:
                alerts.clear(self._folder, host.log.id, kind, explanation, now=now)
            else:
                alerts.end(
                    self._folder, host.log.id, kind, explanation, iso_millisecond(now), now=now
                )
