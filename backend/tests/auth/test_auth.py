import re
from collections.abc import Iterator

import httpx
import pytest

from backend.tests.support import Cli, Server, serving
from sealtrace.auth import service
from sealtrace.errors import Unauthorized
from sealtrace.folder import DataFolder

OPEN_ROUTES = re.compile(r"/api/v1/(health|openapi\.json|checkpoint|auth/.*)")


@pytest.fixture
def browser(server: Server) -> Iterator[httpx.Client]:
    with httpx.Client(base_url=f"{server.url}/api/v1/", trust_env=False) as client:
        yield client


def sign_in(browser: httpx.Client, link: str | None) -> httpx.Response:
    assert link
    return browser.post("auth/sign-in", json={"code": link.partition("/sign-in#")[2]})


def test_every_route_needs_credentials(server: Server, browser: httpx.Client) -> None:
    paths = browser.get("openapi.json").json()["paths"]
    closed = [path for path in paths if not OPEN_ROUTES.fullmatch(path)]
    assert "/api/v1/events" in closed
    assert browser.get("health").status_code == 200
    for path in closed:
        url = server.url + re.sub(r"\{.*?\}", "1", path)
        for method in paths[path]:
            for headers in ({}, {"Authorization": "Bearer wrong"}):
                response = browser.request(method, url, headers=headers, content=b"{")
                assert response.status_code == 401, (method, path)
                assert response.headers["content-type"] == "application/problem+json"


def test_a_link_signs_in_once_until_sign_out(server: Server, browser: httpx.Client) -> None:
    assert browser.get("auth/session").json() == {"signed_in": False}
    cookie = sign_in(browser, server.sign_in_link).headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=strict" in cookie
    assert browser.get("auth/session").json() == {"signed_in": True}
    assert browser.get("progress").json() == {"tasks": []}
    assert sign_in(browser, server.sign_in_link).status_code == 401

    browser.post("auth/sign-out")
    assert browser.get("progress", headers={"Cookie": cookie.partition(";")[0]}).status_code == 401


def test_a_new_link_comes_from_the_running_server(cli: Cli, browser: httpx.Client) -> None:
    assert sign_in(browser, cli.text("sign-in").strip()).status_code == 200


def test_a_start_prints_a_link_only_until_someone_is_signed_in(cli: Cli) -> None:
    with serving(cli) as first:
        sign_in(first.api, first.sign_in_link).raise_for_status()
    with serving(cli) as second:
        assert second.sign_in_link is None
    with serving(cli, "--sign-in") as third:
        assert third.sign_in_link


@pytest.mark.parametrize(
    "foreign",
    [{"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}],
)
def test_another_origin_cannot_write(
    server: Server, browser: httpx.Client, foreign: dict[str, str]
) -> None:
    sign_in(browser, server.sign_in_link)
    assert browser.post("sign-in-links", headers=foreign).status_code == 403
    assert browser.post("sign-in-links", headers={"Origin": server.url}).status_code == 200


def test_a_stranger_cannot_send_a_large_body(browser: httpx.Client) -> None:
    assert browser.post("auth/sign-in", json={"code": "a" * 20_000}).status_code == 413


def test_secrets_are_not_stored_and_a_code_is_no_session(folder: DataFolder) -> None:
    code = service.create_sign_in_link(folder, "http://localhost")["code"]
    assert not service.is_signed_in(folder, code)
    session = service.sign_in(folder, code)
    stored = b"".join(path.read_bytes() for path in folder.path.glob("sealtrace.db*"))
    assert code.encode() not in stored
    assert session.encode() not in stored


def test_codes_and_sessions_expire(folder: DataFolder, monkeypatch: pytest.MonkeyPatch) -> None:
    used, unused = (service.create_sign_in_link(folder, "http://localhost") for _ in range(2))
    session = service.sign_in(folder, used["code"])
    later = service._now() + service.SESSION_SECONDS
    monkeypatch.setattr(service, "_now", lambda: later)
    assert not service.is_signed_in(folder, session)
    with pytest.raises(Unauthorized):
        service.sign_in(folder, unused["code"])
