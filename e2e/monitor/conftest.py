"""One guest lives through the suite. With SEALTRACE_SMOKE=1, only the tests marked `smoke` run."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from e2e.fleet.conftest import package, pytest_collection_modifyitems
from e2e.fleet.deployment import Deployment, deployment
from e2e.guest import Guest
from e2e.monitor.watching import Broker, User, prepare

__all__ = ["package", "pytest_collection_modifyitems"]


@pytest.fixture(scope="session")
def site(tmp_path_factory: pytest.TempPathFactory, package: Path) -> Iterator[Deployment]:
    """A server, and a guest on which the agent is installed, but neither enrolled nor running."""
    with deployment(tmp_path_factory.mktemp("site"), package, cpus=2) as running:
        prepare(running.guest, package)
        yield running


@pytest.fixture(scope="session")
def guest(site: Deployment) -> Guest:
    return site.guest


@pytest.fixture
def broker(guest: Guest) -> Broker:
    """Running alone, with the default policy, whatever the test before did to it."""
    running = Broker(guest)
    running.ensure()
    return running


@pytest.fixture
def alice(broker: Broker) -> Iterator[User]:
    with User(broker.guest, "alice") as user:
        yield user


@pytest.fixture
def bob(broker: Broker) -> Iterator[User]:
    with User(broker.guest, "bob") as user:
        yield user


@pytest.fixture
def root(broker: Broker) -> Iterator[User]:
    with User(broker.guest, "root") as user:
        yield user
