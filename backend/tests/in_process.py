"""The API and the command line, without the cost of starting them for each test."""

import io
import os
import subprocess
import sys
from typing import Any
from unittest.mock import patch

from fastapi import APIRouter
from fastapi.testclient import TestClient

from backend.tests.support import Cli, environment
from sealtrace.api.app import create_app
from sealtrace.auth.service import cli_token
from sealtrace.cli.main import main
from sealtrace.folder import DataFolder

# FastAPI prepares the routes at a router's first request. They know no folder.
_routers: dict[str, APIRouter] = {}


def admin(folder: DataFolder, host: str = "127.0.0.1") -> TestClient:
    """The owner's client, which takes paths under `/api/v1/`."""
    app = create_app(folder)
    app.router = _routers.setdefault("first", app.router)
    headers = {"Authorization": f"Bearer {cli_token(folder)}"}
    return TestClient(app, f"http://{host}/api/v1/", headers=headers)


class LocalCli(Cli):
    """Calls `main` in this process. Signals, pipes and terminals need a `Cli`."""

    def run(
        self, *args: object, code: int = 0, stdin: bytes = b""
    ) -> subprocess.CompletedProcess[bytes]:
        command = self.command(*args)
        streams: dict[str, Any] = {
            name: io.TextIOWrapper(io.BytesIO(content), "utf-8", write_through=True)
            for name, content in (("stdin", stdin), ("stdout", b""), ("stderr", b""))
        }
        with (
            patch.multiple(sys, argv=command, **streams),
            patch.dict(os.environ, environment(), clear=True),
        ):
            try:
                returned = main()
            except SystemExit as stop:
                returned = stop.code
        out, err = (streams[name].buffer.getvalue() for name in ("stdout", "stderr"))
        assert returned == code, err.decode(errors="replace")
        return subprocess.CompletedProcess(command, code, out, err)
