"""With SEALTRACE_SMOKE=1, only the tests marked `smoke` run. They share one boot."""

from collections.abc import Iterator

import pytest

from backend.tests.conftest import cli, folder, local_cli, sample, server
from e2e.fleet.conftest import pytest_collection_modifyitems
from e2e.vm.machine import Machine, machine

__all__ = ["cli", "folder", "local_cli", "pytest_collection_modifyitems", "sample", "server"]


@pytest.fixture(scope="session")
def vm(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Machine]:
    """The whole suite's guest. A test leaves it running, quiet and untraced."""
    with machine(tmp_path_factory.mktemp("vm")) as running:
        yield running
