"""With SEALTRACE_SMOKE=1, only the tests marked `smoke` run.

SEALTRACE_PACKAGE names a .deb to test, such as the one in dist/, with its .tgz beside it.
"""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from backend.tests.conftest import cli, folder, sample, server
from backend.tests.support import ROOT, SEALTRACE
from e2e.fleet.deployment import Deployment, deployment

__all__ = ["cli", "folder", "sample", "server"]


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if os.environ.get("SEALTRACE_SMOKE") == "1":
        others = [item for item in items if not item.get_closest_marker("smoke")]
        config.hook.pytest_deselected(items=others)
        items[:] = [item for item in items if item not in others]


@pytest.fixture(scope="session")
def package(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A .deb of the agent that is built already, made as `make agent-package` makes it."""
    if named := os.environ.get("SEALTRACE_PACKAGE"):
        return Path(named).absolute()
    out = tmp_path_factory.mktemp("package")
    agent = SEALTRACE.with_name("sealtrace-agent")
    subprocess.run([ROOT / "packaging/agent/build", agent, out], check=True)
    return next(out.glob("*.deb"))


@pytest.fixture(scope="module")
def site(tmp_path_factory: pytest.TempPathFactory, package: Path) -> Iterator[Deployment]:
    """A server, and a guest that has no agent yet. A module's tests share them."""
    with deployment(tmp_path_factory.mktemp("site"), package) as running:
        yield running
