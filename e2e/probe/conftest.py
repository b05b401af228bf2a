"""With SEALTRACE_SMOKE=1, only the tests marked `smoke` run.

Outside the guest, the probe watches only the processes that a test started. That needs root.
"""

from collections.abc import Iterator
from pathlib import Path

import pytest

from backend.tests.conftest import cli, folder, local_cli, sample, server
from e2e.fleet.conftest import package, pytest_collection_modifyitems
from e2e.fleet.deployment import Deployment, deployment
from e2e.guest import Guest
from e2e.probe.recording import Recorder

__all__ = [
    "cli",
    "folder",
    "local_cli",
    "package",
    "pytest_collection_modifyitems",
    "sample",
    "server",
]


@pytest.fixture(scope="module")
def site(tmp_path_factory: pytest.TempPathFactory, package: Path) -> Iterator[Deployment]:
    """A server, and a two-CPU guest that has no agent yet. A module's tests share them."""
    with deployment(tmp_path_factory.mktemp("site"), package, cpus=2) as running:
        yield running


@pytest.fixture(scope="module")
def guest(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Guest]:
    with Guest(tmp_path_factory.mktemp("guest"), cpus=2) as running:
        yield running


@pytest.fixture
def recorder(request: pytest.FixtureRequest, tmp_path: Path) -> Recorder:
    """Its parameter says where it records: "here", or in the "guest"."""
    in_guest = request.param == "guest"
    return Recorder(tmp_path, request.getfixturevalue("guest") if in_guest else None)
