"""Stores changes to alerts, and keeps them in order while the database takes none.

What waits is also written over a file whose room was set aside earlier, so it outlasts a restart
on a full disk.
"""

import json
import logging
import os
import threading
from typing import Literal

from typing_extensions import TypedDict

from sealtrace.alerts import changes
from sealtrace.alerts.changes import Change
from sealtrace.alerts.raising import identity
from sealtrace.errors import despite_the_disk, explain
from sealtrace.evidence.schemas import VERDICTS, Finding
from sealtrace.folder import DataFolder

RESERVE_FILE = "alerts-reserve"
RESERVE_BYTES = 1 << 20
#: Of one log and kind. The first ones open the alert, and `verify` finds the rest again.
MAX_WAITING = 20

logger = logging.getLogger(__name__)


class SavedChange(TypedDict):
    version: Literal[1]
    change: Change


class Backlog:
    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder
        self._path = folder.path / RESERVE_FILE
        self._lock = threading.Lock()
        self._waiting = self._load()
        self._unannounced = self.findings()
        #: Why the last attempt to store failed.
        self.failure: str | None = None

    def submit(self, asked: list[Change]) -> None:
        """Never fails for a fault of the disk or the database."""
        busy = {changes.group(change) for change in self._waiting}
        # Callers repeat themselves every second, which must not take the writers' turn.
        with despite_the_disk(), self._folder.reading() as connection:
            asked = [
                change
                for change in asked
                if changes.group(change) in busy or changes.is_news(connection, change)
            ]
        if asked:
            self.store(asked)

    def store(self, asked: list[Change]) -> None:
        """Store what waits, and then `asked`."""
        with self._lock:
            if not (self._waiting or asked):
                return
            try:
                with self._folder.transaction() as connection:
                    for change in self._waiting + asked:
                        changes.apply(connection, change)
            except Exception as error:
                if (known := explain(error)) is None:
                    raise
                self.failure = known.message
                if [change for change in asked if self._keep(change)]:
                    self._save()
                return
            self.failure = None
            if self._waiting:
                self._waiting, self._unannounced = [], []
                self._save()

    def findings(self) -> list[Finding]:
        return [change["finding"] for change in self._waiting if change["action"] == "raise"]

    def take_unannounced(self) -> list[Finding]:
        with self._lock:
            taken, self._unannounced = self._unannounced, []
        return taken

    def set_room_aside(self) -> None:
        with self._lock:
            if not self._path.exists() or self._path.stat().st_size < RESERVE_BYTES:
                self._save()

    def _keep(self, change: Change) -> bool:
        own = [other for other in self._waiting if changes.group(other) == changes.group(change)]
        if change["action"] == "raise":
            finding, name = change["finding"], identity(change["finding"], change["key"])
            raised = [other for other in own if other["action"] == "raise"]
            if any(identity(other["finding"], other["key"]) == name for other in raised):
                return False
            worst = max((_rank(other) for other in raised), default=0)
            if len(raised) >= MAX_WAITING and _rank(change) <= worst:
                return False
            self._unannounced.append(finding)
        elif len(own) >= 2 * MAX_WAITING or (own and own[-1]["action"] != "raise"):
            return False
        self._waiting = [*self._waiting, change]
        return True

    def _save(self) -> None:
        """A line a change, so a torn write or a file that cannot grow costs only the last ones."""
        lines = [SavedChange(version=1, change=change) for change in self._waiting]
        content = "".join(f"{json.dumps(line)}\n" for line in lines).encode()
        try:
            with os.fdopen(os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                file.write(content.ljust(max(RESERVE_BYTES, os.fstat(file.fileno()).st_size)))
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            if self._waiting:
                logger.warning("Unstored alerts are kept in memory only: %s", error)

    def _load(self) -> list[Change]:
        try:
            lines = self._path.read_bytes().rstrip().splitlines()
        except OSError:
            return []
        return [change for line in lines if (change := _parse(line))]


def _parse(line: bytes) -> Change | None:
    from pydantic import TypeAdapter

    try:
        return TypeAdapter(SavedChange).validate_json(line)["change"]
    except ValueError:
        logger.warning("A line of %s is damaged; run `sealtrace verify`.", RESERVE_FILE)
        return None


def _rank(change: changes.Raise) -> int:
    return VERDICTS.index(change["finding"]["verdict"])
