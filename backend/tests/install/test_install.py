"""What the server hands out. `e2e/fleet` runs the script itself, in a guest."""

import base64
import subprocess
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from hypothesis import given, settings
from hypothesis import strategies as st

from sealtrace.api.app import create_app
from sealtrace.auth.service import cli_token
from sealtrace.folder import DataFolder
from sealtrace.install import command, service

PIN = bytes(range(32))

# Stands in for curl: shows what it was given, and sends a script that shows what it finds.
CURL = r"""#!/bin/sh
printf '%s\0' "$(cat)" "$@" >&2
printf %s 'printf "%s\0" "$token" "$0" "$@"'
exit "${CURL_CODE:-0}"
"""


@pytest.fixture(scope="module")
def path(tmp_path_factory: pytest.TempPathFactory) -> str:
    curl = tmp_path_factory.mktemp("bin") / "curl"
    curl.write_text(CURL)
    curl.chmod(0o755)
    return f"{curl.parent}:/usr/bin:/bin"


def paste(text: str, **variables: str) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(["/bin/sh", "-c", text], env=variables, capture_output=True)


@settings(max_examples=25)
@given(st.text("'\"\\$`!;&|<>(){}*?~# \né"))
def test_any_address_passes_the_shell_unchanged_and_the_token_is_no_argument(path, odd) -> None:
    url = f"https://server.test/{odd}"
    done = paste(command(url, "st1.secret", PIN.hex()), PATH=path)
    trust = ["-k", "--pinnedpubkey", f"sha256//{base64.b64encode(PIN).decode()}"]
    assert done.stdout.decode().split("\0")[:-1] == ["st1.secret", url.rstrip("/"), *trust]
    header, *arguments = done.stderr.decode().split("\0")[:-1]
    assert header == "Authorization: Bearer st1.secret"
    assert arguments[-5:] == [*trust, "--url", f"{url.rstrip('/')}/api/v1/agent/install.sh"]
    assert "secret" not in "".join(arguments)


def test_without_a_pin_curl_checks_the_certificate(path: str) -> None:
    assert b"-k" not in paste(command("https://server.test", "t", None), PATH=path).stderr


def test_a_script_that_was_cut_short_does_not_run(path: str) -> None:
    done = paste(command("https://server.test", "t", None), PATH=path, CURL_CODE="18")
    assert (done.returncode, done.stdout) == (18, b"")


def test_a_token_fetches_the_script_and_the_newest_package(
    folder: DataFolder, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(service, "_CHECKOUT", tmp_path)
    admin = {"Authorization": f"Bearer {cli_token(folder)}"}
    api = TestClient(create_app(folder), base_url="http://127.0.0.1/api/v1/")
    token = api.post("hosts/tokens", headers=admin).json()
    api.headers["Authorization"] = f"Bearer {token['token']}"

    def offer(place: Path, *versions: str) -> None:
        place.mkdir(parents=True)
        for version in versions:
            (place / f"sealtrace-agent_{version}_amd64.deb").write_text(version)

    assert api.get("agent/install.sh").text == service.script()
    offer(tmp_path / "dist", "9.0.0")
    assert "make agent-package" in api.get("agent/download/amd64.deb").json()["detail"]
    (tmp_path / "packaging/agent/build").mkdir(parents=True)
    assert api.get("agent/download/amd64.deb").text == "9.0.0"
    offer(folder.path / "packages", "0.9.0", "0.10.0")
    assert api.get("agent/download/amd64.deb").text == "0.10.0"
    for unknown in ("arm64.deb", "amd64.tgz", "*.deb", "..%2Fcli-token"):
        assert api.get(f"agent/download/{unknown}").status_code == 404

    for route in ("agent/install.sh", "agent/download/amd64.deb"):
        assert api.get(route, headers=admin).status_code == 401
    api.post(f"hosts/tokens/{token['id']}/revoke", headers=admin).raise_for_status()
    assert api.get("agent/download/amd64.deb").status_code == 401
