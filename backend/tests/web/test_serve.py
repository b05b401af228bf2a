import asyncio
import signal
import subprocess
from pathlib import Path

import httpx
import pytest

from backend.tests.support import Cli, Server, serving
from sealtrace.api.app import create_app
from sealtrace.folder import DataFolder
from sealtrace.web.files import WebApp


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["--listen", "8470"], "not HOST:PORT"),
        (["--listen", "127.0.0.1:65536"], "not HOST:PORT"),
        (["--tls-cert", "a.pem"], "give both"),
        (["--tls-cert", "missing.pem", "--tls-key", "missing.key"], "missing.pem"),
    ],
)
def test_refusal(cli: Cli, args: list[str], words: str) -> None:
    assert words in cli.refusal("serve", *args)


def test_a_folder_or_port_in_use(cli: Cli, server: Server, tmp_path: Path) -> None:
    assert server.url in cli.refusal("serve", "--listen", "127.0.0.1:0")
    taken = server.url.removeprefix("http://")
    assert "already in use" in Cli(tmp_path / "other").refusal("serve", "--listen", taken)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_commands_work_after_the_server_ends(cli: Cli, server: Server, stop: int) -> None:
    server.api.get("health").raise_for_status()
    server.process.send_signal(stop)
    assert server.process.wait() == (-stop if stop == signal.SIGKILL else 0)
    assert cli.json("search", "--count") == {"count": 0}


def test_the_cli_reaches_its_own_tls_server(cli: Cli, tmp_path: Path) -> None:
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=sealtrace.example"
    subprocess.run([*request.split(), "-out", certificate, "-keyout", key], check=True)
    with serving(cli, "--tls-cert", certificate, "--tls-key", key) as server:
        assert cli.text("sign-in").startswith("https://127.0.0.1:")
        refusal = cli.refusal("sign-in", "--server", server.url, "--token", server.token)
        assert "certificate" in refusal


def test_a_declared_proxy_is_believed_and_an_admin_needs_no_link(cli: Cli) -> None:
    with serving(cli, "--behind-proxy") as first:
        link = first.api.post("sign-in-links", headers={"X-Forwarded-Proto": "https"}).json()
        assert link["url"].startswith("https:")
        code = first.sign_in_link.partition("/sign-in#")[2]
        first.api.post("auth/sign-in", json={"code": code}).raise_for_status()
    with serving(cli) as second:
        assert second.sign_in_link is None
    with serving(cli, "--sign-in") as third:
        assert third.sign_in_link


def test_every_error_is_problem_details(server: Server) -> None:
    for method, path, status in [
        ("GET", "nothing", 404),
        ("DELETE", "health", 405),
        ("GET", "events?limit=x", 422),
        ("GET", "events?query=(", 400),
    ]:
        response = server.api.request(method, path)
        assert response.headers["content-type"] == "application/problem+json"
        assert response.status_code == response.json()["status"] == status
        assert "default-src 'none'" in response.headers["content-security-policy"]


def test_the_web_app_is_served_with_a_fallback(folder: DataFolder, tmp_path: Path) -> None:
    built = tmp_path / "built"
    (built / "assets").mkdir(parents=True)
    (built / "index.html").write_text("page")
    (built / "assets/app-1.js").write_text("script")
    (tmp_path / "secret").write_text("secret")
    app = create_app(folder)
    app.router.default = WebApp(built)
    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost")

    def get(path: str) -> httpx.Response:
        return asyncio.run(client.get(path))

    for page in ("/", "/sign-in", "/events/a.b", "/%2e%2e/secret"):
        assert get(page).text == "page"
    assert get("/").headers["cache-control"] == "no-store"
    assert "immutable" in get("/assets/app-1.js").headers["cache-control"]
    assert get("/assets/gone.js").status_code == 404
