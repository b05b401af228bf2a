import pytest

from backend.tests.folders import new_folder
from sealtrace.folder import DataFolder


@pytest.fixture
def folder(cli):
    with DataFolder(new_folder(cli.data, with_index=True)) as opened:
        yield opened
