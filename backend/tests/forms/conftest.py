import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

from backend.tests.forms.imported import Imported
from backend.tests.forms.records import Event, read_events
from backend.tests.support import ROOT


@pytest.fixture(scope="session")
def log(sample: Callable[[str], Path]) -> bytes:
    return sample("odd-names").read_bytes()


@pytest.fixture(scope="session")
def events(log: bytes) -> list[Event]:
    return read_events(log)


@pytest.fixture(scope="session")
def clean(log: bytes, tmp_path_factory: pytest.TempPathFactory) -> Imported:
    return Imported(tmp_path_factory.mktemp("clean"), log)


@pytest.fixture(scope="session")
def ausearch() -> str:
    return subprocess.check_output([ROOT / "e2e/ausearch.sh"], text=True).strip()
