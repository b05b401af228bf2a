import shutil

import pytest

from sealtrace.checkpoints import service as checkpoints
from sealtrace.folder import DataFolder
from sealtrace.ledger.service import note


@pytest.fixture(scope="session")
def written_once(tmp_path_factory):
    path = tmp_path_factory.mktemp("ledger") / "data"
    with DataFolder(path) as folder:
        for number in range(12):
            note(folder, "search", query=f"process.pid:{number}")
            if number % 4 == 3:
                checkpoints.publish(folder)
    return path


@pytest.fixture
def written(written_once, tmp_path):
    """A closed data folder with 13 entries, and checkpoints of sizes 5, 9 and 13."""
    return shutil.copytree(written_once, tmp_path / "written")
