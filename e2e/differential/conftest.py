import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def reference(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Auditbeat's parser, built from the versions that go.sum pins."""
    if shutil.which("go") is None:
        pytest.fail("go is missing: install Go 1.21 or newer from https://go.dev/dl.")
    program = tmp_path_factory.mktemp("reference") / "reference"
    command = ["go", "build", "-mod=readonly", "-buildvcs=false", "-o", str(program), "."]
    subprocess.run(command, cwd=Path(__file__).with_name("reference"), check=True)
    return program
