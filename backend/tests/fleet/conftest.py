from pathlib import Path

import pytest

from backend.tests.fleet.agents import Agent
from backend.tests.support import Server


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
