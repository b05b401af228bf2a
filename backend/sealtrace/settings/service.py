"""Reading and changing settings. A change takes effect at once, and goes into the ledger."""

import json
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import cast

from sealtrace.errors import BadInput
from sealtrace.folder import DataFolder
from sealtrace.ledger.service import record
from sealtrace.settings import repository
from sealtrace.settings.definitions import DEFINITIONS, checked
from sealtrace.settings.schemas import Settings, SettingsPage


class _Cache:
    def __init__(self, folder: DataFolder) -> None:
        self.lock = threading.Lock()
        self.values = {name: definition["default"] for name, definition in DEFINITIONS.items()}
        with folder.reading() as connection:
            for name, text in repository.stored(connection).items():
                # A row that was edited by hand must not keep the server from starting.
                with suppress(BadInput, ValueError, TypeError):
                    self.values[name] = checked(name, json.loads(text))


def current(folder: DataFolder) -> Settings:
    return cast(Settings, folder.shared(_Cache).values.copy())


def describe(folder: DataFolder) -> SettingsPage:
    return SettingsPage(settings=current(folder), definitions=list(DEFINITIONS.values()))


def change(folder: DataFolder, changes: Mapping[str, object]) -> SettingsPage:
    """Make all of the changes, or none."""
    wanted = {name: checked(name, value) for name, value in changes.items()}
    cache = folder.shared(_Cache)
    with cache.lock:
        with folder.transaction() as connection:
            for name, value in wanted.items():
                if value != (old := cache.values[name]):
                    repository.store(connection, name, value)
                    record(connection, "settings.change", name=name, old=old, new=value)
        cache.values = cache.values | wanted
    return describe(folder)
