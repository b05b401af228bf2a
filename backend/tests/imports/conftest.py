from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from backend.tests.imports.events import events
from backend.tests.imports.packing import load
from sealtrace.folder import DataFolder


@pytest.fixture(scope="session")
def log(sample: Callable[[str], Path]) -> bytes:
    """A clean log."""
    return sample("diffusion-cp").read_bytes()


@pytest.fixture(scope="session")
def clean_events(log: bytes, tmp_path_factory: pytest.TempPathFactory) -> list[Any]:
    with DataFolder(tmp_path_factory.mktemp("clean")) as folder:
        load(folder, {"audit.log": log})
        found = events(folder)
    assert len(found) == 493
    return found
