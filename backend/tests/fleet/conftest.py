from collections.abc import Iterator
from pathlib import Path

import pytest

from backend.tests.fleet.agents import Agent
from backend.tests.fleet.simulated import Host, Site, running_site
from backend.tests.folders import new_folder
from backend.tests.support import Cli, Server, serving
from sealtrace.ingest import commits


@pytest.fixture(autouse=True)
def no_gathering(monkeypatch: pytest.MonkeyPatch) -> None:
    """Simulated hosts take turns, so each commit would wait for others in vain."""
    monkeypatch.setattr(commits, "GATHER_SECONDS", 0)


@pytest.fixture
def stranger(tmp_path: Path) -> Agent:
    """A host that has not enrolled."""
    return Agent(tmp_path / "stranger")


@pytest.fixture
def agent(tmp_path: Path, server: Server) -> Agent:
    """A host with an empty log, enrolled at `server` as web01."""
    agent = Agent(tmp_path / "host")
    agent.enrol(server)
    return agent


@pytest.fixture(scope="module")
def shared_cli(tmp_path_factory: pytest.TempPathFactory) -> Cli:
    return Cli(new_folder(tmp_path_factory.mktemp("shared") / "data"))


@pytest.fixture(scope="module")
def shared_server(shared_cli: Cli) -> Iterator[Server]:
    """For tests that look only at their own hosts."""
    with serving(shared_cli) as running:
        yield running


@pytest.fixture(scope="module")
def shared_site(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Site]:
    with running_site(tmp_path_factory.mktemp("site") / "data") as site:
        yield site


@pytest.fixture
def site(shared_site: Site) -> Iterator[Site]:
    """For tests that look only at their own hosts. Those of earlier tests stand still."""
    yield shared_site
    shared_site.hosts.clear()


@pytest.fixture
def own_site(tmp_path: Path) -> Iterator[Site]:
    """For tests that restart the server, or do it harm."""
    with running_site(tmp_path / "data") as site:
        yield site


@pytest.fixture
def host(site: Site) -> Host:
    return site.add_host()
