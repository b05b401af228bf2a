from collections.abc import Iterator
from pathlib import Path

import pytest

from backend.tests.audits.peers import AuditedSite, audited_site
from sealtrace.ingest import commits


@pytest.fixture
def site(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[AuditedSite]:
    monkeypatch.setattr(commits, "GATHER_SECONDS", 0)
    with audited_site(tmp_path / "data") as site:
        site.api.patch("audits/settings", json={"period": 2, "replicas": 1}).raise_for_status()
        # The timer's challenges would add blocks at times of their own.
        site.api.patch("settings", json={"challenge_seconds": 86_400}).raise_for_status()
        yield site
