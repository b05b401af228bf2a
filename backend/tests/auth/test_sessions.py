from collections.abc import Callable

from backend.tests.auth.site import ORIGIN, PASSWORD, Site, role_of, sign_in
from sealtrace.auth import service, sessions


def test_a_link_signs_the_owner_in_once_until_sign_out(site: Site) -> None:
    browser = site.browser()
    link = {"code": site.owner.post("sign-in-links").json()["url"].partition("/sign-in#")[2]}
    assert not service.has_an_admin(site.folder)
    assert site.browser().get("progress", headers=_cookie(link["code"])).status_code == 401
    cookie = browser.post("auth/sign-in", json=link).headers["set-cookie"]
    assert browser.get("auth/session").json()["user"]["name"] == "owner"
    assert service.has_an_admin(site.folder)
    assert site.browser().post("auth/sign-in", json=link).status_code == 401

    secret = cookie.partition(";")[0].partition("=")[2]
    assert site.browser().get("progress", headers=_cookie(secret)).status_code == 200
    assert secret.encode() not in site.stored_bytes()
    assert link["code"].encode() not in site.stored_bytes()
    browser.post("auth/sign-out")
    assert site.browser().get("progress", headers=_cookie(secret)).status_code == 401
    assert site.entries("sign-out") == [{"actor": "owner"}]


def _cookie(secret: str) -> dict[str, str]:
    return {"Cookie": f"__Host-sealtrace_session={secret}"}


def test_a_new_cli_token_signs_the_owner_out(site: Site) -> None:
    browser, ada = site.browser(), site.add("ada", "admin")
    browser.post("auth/sign-in", json=site.owner.post("sign-in-links").json()).raise_for_status()
    (site.folder.path / "cli-token").unlink()
    service.cli_token(site.folder)
    assert (role_of(browser), role_of(ada)) == (None, "admin")


def test_cookies_are_locked_down(site: Site) -> None:
    site.add("ada", "analyst")
    for origin, start, is_secure in [
        (ORIGIN, "__Host-sealtrace_session=", True),
        ("http://127.0.0.1:8470", "sealtrace_session_8470=", False),
    ]:
        cookie = sign_in(site.browser(origin=origin), "ada").headers.get_list("set-cookie")[0]
        attributes = set(cookie.split("; ")[1:])
        assert cookie.startswith(start)
        assert {"HttpOnly", "SameSite=strict", "Path=/"} <= attributes
        assert ("Secure" in attributes) == is_secure


def test_sessions_and_links_expire(site: Site, wait: Callable[[int], None]) -> None:
    busy, idle = site.add("ada", "analyst"), site.add("bob", "analyst")
    link = site.owner.post("sign-in-links").json()
    step = sessions.IDLE_SECONDS - 1
    for _ in range(sessions.LIFETIME_SECONDS["password"] // step):
        wait(step)
        assert role_of(busy) == "analyst"
    assert role_of(idle) is None
    wait(step)
    assert role_of(busy) is None
    assert idle.post("auth/sign-in", json=link).status_code == 401


def test_another_origin_cannot_use_the_cookie(site: Site) -> None:
    ada = site.add("ada", "admin")
    for foreign in [{"Origin": f"{ORIGIN}:1"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}]:
        assert ada.post("tokens", json={"name": "x"}, headers=foreign).status_code == 403
        assert sign_in(site.browser(), "ada", headers=foreign).status_code == 403
        assert ada.get("users", headers=foreign).status_code == 401
    assert ada.post("tokens", json={"name": "x"}, headers={"Origin": ORIGIN}).status_code == 200


def test_the_ledger_names_who_did_what(site: Site) -> None:
    ada = site.add("ada", "admin")
    script = site.token_of(ada)
    script.post("users", json={"name": "bob", "role": "auditor"})
    sign_in(site.browser("192.0.2.9"), "ada", "not her password")
    sign_in(site.browser(), PASSWORD, "typed into the wrong field")
    [token] = site.entries("api-token.create")
    assert token["actor"] == "user:ada"
    assert site.entries("user.add") == [
        {"actor": "owner", "user": "ada", "role": "admin"},
        {"actor": f"user:ada (token {token['id']})", "user": "bob", "role": "auditor"},
    ]
    assert site.entries("sign-in") == [
        {"actor": "user:ada", "method": "password", "role": "admin", "address": "192.0.2.1"}
    ]
    failed = [
        (each["actor"], each["user"], each["address"]) for each in site.entries("sign-in.fail")
    ]
    assert failed == [("stranger", "ada", "192.0.2.9"), ("stranger", None, "192.0.2.1")]
    assert PASSWORD.encode() not in site.stored_bytes()
