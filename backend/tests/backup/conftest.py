import shutil
from contextlib import closing

import pytest

from backend.tests.evidence.logs import enrol
from sealtrace.backup import saving, service
from sealtrace.folder import DataFolder
from sealtrace.network.tls import own_tls_pin
from sealtrace.settings.service import change


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    """A closed data folder with a host's log, and `backup.tar` beside it."""
    path = tmp_path_factory.mktemp("backup") / "data"
    with DataFolder(path) as folder:
        enrol(folder, count=2)
        own_tls_pin(folder)
        change(folder, {"retention_days": 90})
        with closing(service.stream(folder)) as pieces:
            saving.save(pieces, path.with_name("backup.tar"))
    return path


@pytest.fixture
def backup(original):
    return original.with_name("backup.tar")


@pytest.fixture
def copy(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")
