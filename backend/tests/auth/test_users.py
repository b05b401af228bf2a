import threading
from collections.abc import Callable

import pytest

from backend.tests.auth.site import ORIGIN, PASSWORD, Site, role_of, sign_in
from backend.tests.support import Cli
from sealtrace.auth import passwords
from sealtrace.auth.users.service import LINK_SECONDS

NEW_PASSWORD = "crème brûlée for two"


def test_an_invitation_works_once_and_expires(site: Site, wait: Callable[[int], None]) -> None:
    ada, bob = (
        site.owner.post("users", json={"name": name, "role": "auditor"}).json()
        for name in (" Ada ", "bob")
    )
    assert ada["user"]["status"] == "invited"
    assert ada["link"]["url"] == f"{ORIGIN}/set-password#{ada['link']['code']}"
    browser, code = site.browser(), {"code": ada["link"]["code"]}
    assert sign_in(browser, "ada", "").status_code == 401
    assert browser.post("auth/sign-in", json=code).status_code == 401
    assert browser.post("auth/invitee", json=code).json() == {"name": "ada", "role": "auditor"}
    for weak in ("short", "a" * 30, "abcdef" * 50):
        assert browser.post("auth/password", json={**code, "password": weak}).status_code == 400
    browser.post("auth/password", json={**code, "password": NEW_PASSWORD})
    assert role_of(browser) == "auditor"
    assert browser.post("auth/password", json={**code, "password": PASSWORD}).status_code == 401
    decomposed = "cre\u0300me bru\u0302le\u0301e for two"
    assert sign_in(site.browser(), "ADA", decomposed).status_code == 200

    wait(LINK_SECONDS)
    assert browser.post("auth/invitee", json=bob["link"]).status_code == 401
    listed = site.owner.get("users").json()["users"]
    assert [user["status"] for user in listed] == ["active", "no-access"]
    for name, status in [("ada", 409), ("owner", 400), ("\u0430da", 400), ("a b", 400), ("", 400)]:
        assert site.owner.post("users", json={"name": name, "role": "admin"}).status_code == status


def test_a_new_role_counts_at_once(site: Site) -> None:
    site.add("root", "admin")
    ada = site.add("ada", "admin")
    high, low = site.token_of(ada), site.token_of(ada, role="auditor")
    kept_link = ada.post("users", json={"name": "friend", "role": "admin"}).json()["link"]
    site.owner.patch("users/ada", json={"role": "auditor"}).raise_for_status()
    assert [role_of(each) for each in (ada, high, low)] == ["auditor", None, "auditor"]
    assert ada.post("auth/invitee", json=kept_link).status_code == 401
    assert site.entries("user.role") == [
        {"actor": "owner", "user": "ada", "role": "auditor", "before": "admin"}
    ]


def test_disabling_and_resetting_close_everything(site: Site) -> None:
    ada = site.add("ada", "analyst")
    script = site.token_of(ada)
    site.owner.patch("users/ada", json={"disabled": True}).raise_for_status()
    assert sign_in(site.browser(), "ada").status_code == 401
    assert site.owner.post("tokens", json={"name": "x", "user": "ada"}).status_code == 409
    site.owner.patch("users/ada", json={"disabled": False}).raise_for_status()
    assert (role_of(ada), role_of(script)) == (None, None)

    sign_in(ada, "ada").raise_for_status()
    script = site.token_of(ada)
    first, second = (site.owner.post("users/ada/reset").json()["link"] for _ in range(2))
    assert (role_of(ada), role_of(script)) == (None, None)
    assert sign_in(ada, "ada").status_code == 401
    assert ada.post("auth/password", json={**first, "password": PASSWORD}).status_code == 401
    assert ada.post("auth/password", json={**second, "password": PASSWORD}).status_code == 200


@pytest.mark.parametrize("keep_tokens", [False, True])
def test_a_new_password_ends_the_other_sessions(site: Site, keep_tokens: bool) -> None:
    here, there = site.add("ada", "analyst"), site.browser()
    sign_in(there, "ada")
    script = site.token_of(here)
    change = {"password": NEW_PASSWORD, "keep_tokens": keep_tokens}
    for current, status in [("a wrong guess", 400), (PASSWORD, 200)]:
        changed = here.post("account/password", json={**change, "current_password": current})
        assert changed.status_code == status
    assert (role_of(here), role_of(there)) == ("analyst", None)
    assert (role_of(script) is not None) == keep_tokens
    assert sign_in(there, "ada").status_code == 401
    assert sign_in(there, "ada", NEW_PASSWORD).status_code == 200


def test_the_last_admin_stays(site: Site) -> None:
    ada = site.add("ada", "admin")
    ada.post("users", json={"name": "only-invited", "role": "admin"}).raise_for_status()
    for change in ({"role": "analyst"}, {"disabled": True}):
        assert "no admin" in ada.patch("users/ada", json=change).json()["detail"]
    assert ada.post("users/ada/reset").status_code == 409
    assert role_of(ada) == "admin"
    assert site.entries("user.disable") == []
    ada.patch("users/ada", json={"role": "analyst", "force": True})
    assert role_of(ada) == "analyst"


def test_tokens(site: Site, wait: Callable[[int], None]) -> None:
    ada, bob = site.add("ada", "analyst"), site.add("bob", "auditor")
    for request, status in [
        ({"role": "admin"}, 403),
        ({"role": "auditor"}, 403),
        ({"user": "bob"}, 403),
        ({"user": "owner"}, 403),
        ({"name": "a\nb"}, 400),
        ({"expires_in_seconds": 10**30}, 400),
    ]:
        assert ada.post("tokens", json={"name": "x", **request}).status_code == status, request
    made = ada.post("tokens", json={"name": "cron"}).json()
    script, brief = site.script(made["token"]), site.token_of(bob, expires_in_seconds=100)
    wait(99)
    assert (role_of(script), role_of(brief)) == ("analyst", "auditor")
    wait(1)
    assert role_of(brief) is None
    [listed] = ada.get("tokens").json()["tokens"]
    assert "token" not in listed
    assert listed["created_at"] < listed["used_at"]
    assert made["token"][-64:].encode() not in site.stored_bytes()

    assert bob.post(f"tokens/{made['id']}/revoke").status_code == 404
    ada.post(f"tokens/{made['id']}/revoke").raise_for_status()
    assert role_of(script) is None
    everyones = site.owner.get("tokens").json()["tokens"]
    assert [token["status"] for token in everyones] == ["revoked", "expired"]


def test_an_unknown_name_costs_a_hash_and_the_queue_is_bounded(
    site: Site, monkeypatch: pytest.MonkeyPatch
) -> None:
    ada, hashed = site.add("ada", "admin"), []
    monkeypatch.setattr(type(passwords.hasher), "hash", lambda _, text: hashed.append(text))
    unknown, wrong = (sign_in(site.browser(), name, "guess").json() for name in ("eve", "ada"))
    assert (hashed, unknown) == (["guess"], wrong)

    monkeypatch.setattr(passwords, "_strangers", threading.Semaphore(0))
    refused = sign_in(site.browser(), "ada")
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "2")
    assert sign_in(ada, "ada").status_code == 200


def test_the_command_line_takes_a_password_from_standard_input(site: Site) -> None:
    site.folder.close()
    cli = Cli(site.folder.path)
    added = cli.json("users", "add", "ada", "--ask-password", stdin=f"{PASSWORD}\n".encode())
    assert (added["user"]["status"], added["link"]) == ("active", None)
    assert b"$argon2id$v=19$m=65536,t=3,p=4$" in site.stored_bytes()
