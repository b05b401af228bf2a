import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from argon2 import PasswordHasher

from backend.tests.auth.site import Site
from sealtrace.auth import passwords, repository
from sealtrace.auth.attempts import Attempts
from sealtrace.folder import DataFolder


@pytest.fixture(autouse=True)
def cheap_hashes(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(passwords, "hasher", PasswordHasher(1, 8, 1))


@pytest.fixture(scope="session")
def migrated(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Copying an empty folder is much quicker than making one."""
    with DataFolder(tmp_path_factory.mktemp("migrated")) as folder, folder.reading():
        return folder.path


@pytest.fixture
def site(migrated: Path, tmp_path: Path) -> Iterator[Site]:
    with DataFolder(shutil.copytree(migrated, tmp_path / "site")) as folder:
        yield Site(folder)


@pytest.fixture
def wait(site: Site, monkeypatch: pytest.MonkeyPatch) -> Callable[[int], None]:
    """Stops the clocks of credentials and attempts. `wait(seconds)` moves them on."""
    now = [repository.now()]
    monkeypatch.setattr(repository, "now", lambda: now[0])
    site.folder.shared(Attempts).clock = lambda: now[0]

    def move_on(seconds: int) -> None:
        now[0] += seconds

    return move_on
