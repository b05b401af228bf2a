import json
import time
from collections.abc import Callable, Iterator
from typing import Any

import httpx
import pytest
from fastapi.testclient import TestClient
from joserfc import jwt
from joserfc.jwk import ECKey, OctKey
from oidc_provider_mock import User, run_server_in_thread

from backend.tests.auth.provider import (
    CLIENT_ID,
    CLIENT_SECRET,
    Provider,
    encoded,
    running_provider,
)
from backend.tests.auth.site import ORIGIN, Site, role_of
from sealtrace.auth.oidc.flow import TICKET_SECONDS

GROUPS = {"admin": ["ops"], "analyst": ["soc"], "auditor": ["legal"]}


def set_up(client: TestClient, issuer: str, **changes: object) -> httpx.Response:
    request = {"issuer": issuer, "client_id": CLIENT_ID, "groups": GROUPS}
    return client.put("oidc", json=request | changes)


@pytest.fixture
def provider(site: Site) -> Iterator[Provider]:
    with running_provider() as running:
        set_up(site.owner, running.issuer, client_secret=CLIENT_SECRET).raise_for_status()
        yield running


def start(browser: TestClient) -> str:
    return browser.post("auth/oidc/start").raise_for_status().json()["url"]


def enter(browser: TestClient, provider: Provider, **changes: Any) -> httpx.Response:
    return browser.post("auth/oidc/finish", json=provider.authorize(start(browser), **changes))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_with_an_independent_provider(site: Site, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    ada = User(sub="42", claims={"email": "Ada@example.org", "groups": ["staff", "legal"]})
    with run_server_in_thread(require_nonce=True, user_claims=[ada]) as server:
        issuer, browser = f"http://localhost:{server.server_port}", site.browser()
        set_up(site.owner, issuer, client_secret=CLIENT_SECRET, label="Mock").raise_for_status()
        assert browser.get("auth/session").json()["oidc"] == "Mock"
        redirect = httpx.post(start(browser), data={"sub": "42"}, trust_env=False)
        back = httpx.URL(redirect.headers["location"])
        assert str(back).startswith(f"{ORIGIN}/sign-in/oidc?")
        session = browser.post("auth/oidc/finish", json=dict(back.params)).json()
    assert session["user"]["name"] == "ada@example.org"
    assert role_of(browser) == "auditor"


def test_bad_tokens_are_refused(site: Site, provider: Provider) -> None:
    def unsigned(claims: dict[str, Any]) -> str:
        parts = ({"alg": "none"}, claims)
        return "".join(f"{encoded(json.dumps(part).encode())}." for part in parts)

    def by_hmac(claims: dict[str, Any]) -> str:
        public = OctKey.import_key(json.dumps(provider.key.as_dict(private=False)))
        return jwt.encode({"alg": "HS256", "kid": provider.key.kid}, claims, public)

    def by_another_key(claims: dict[str, Any]) -> str:
        return jwt.encode({"alg": "ES256", "kid": provider.key.kid}, claims, ECKey.generate_key())

    now = int(time.time())
    faults = [
        ({"sign": unsigned}, "not signed"),
        ({"sign": by_hmac}, "not signed"),
        ({"sign": by_another_key}, "not signed"),
        ({"sign": lambda _: "junk"}, "not signed"),
        ({"sign": lambda _: None}, "missing"),
        ({"iss": f"{provider.issuer}/other"}, "another issuer"),
        ({"aud": "other"}, "another client"),
        ({"aud": [CLIENT_ID, "other"]}, "another client"),
        ({"azp": "other"}, "another client"),
        ({"nonce": "other"}, "another sign-in"),
        ({"nonce": None}, "another sign-in"),
        ({"exp": now - 600}, "expired"),
        ({"exp": None}, "expired"),
        ({"nbf": now + 3600}, "not yet valid"),
        ({"sub": None}, "no subject"),
        ({"groups": ["staff", {"name": "soc"}]}, "None of your groups"),
        ({"groups": "not-soc"}, "None of your groups"),
    ]
    browser = site.browser()
    for changes, words in faults:
        refused = enter(browser, provider, **changes)
        assert (refused.status_code, words in refused.json()["detail"]) == (401, True), changes
    assert role_of(browser) is None
    assert site.owner.get("users").json() == {"users": []}
    assert len(site.entries("sign-in.fail")) == len(faults)
    assert enter(browser, provider, aud=[CLIENT_ID, "other"], azp=CLIENT_ID).status_code == 200

    provider.key = ECKey.generate_key(auto_kid=True)
    assert enter(browser, provider).status_code == 200


def test_an_answer_works_only_in_its_browser_and_in_time(
    site: Site, provider: Provider, wait: Callable[[int], None]
) -> None:
    first, second = site.browser(), site.browser()
    answer = provider.authorize(start(first))
    assert "another browser" in second.post("auth/oidc/finish", json=answer).text
    own = provider.authorize(start(second))
    assert "another browser" in second.post("auth/oidc/finish", json=answer).text
    stolen_code = own | {"code": answer["code"]}
    assert "invalid_grant" in second.post("auth/oidc/finish", json=stolen_code).text
    wait(TICKET_SECONDS)
    assert "too long" in second.post("auth/oidc/finish", json=own).text


def test_a_person_is_their_subject_and_their_groups_decide(site: Site, provider: Provider) -> None:
    site.add("ada", "admin")
    browser = site.browser()
    for name in ("Ada", "renamed"):
        user = enter(browser, provider, preferred_username=name).json()["user"]
        assert (user["name"], user["role"], user["method"]) == ("ada-2", "analyst", "oidc")
    assert site.owner.patch("users/ada-2", json={"role": "admin"}).status_code == 409
    assert site.owner.post("users/ada-2/reset").status_code == 409

    script = site.token_of(browser)
    enter(site.browser(), provider, groups=["soc", "ops"])
    assert (role_of(browser), role_of(script)) == ("admin", "analyst")
    assert enter(site.browser(), provider, groups=[]).status_code == 401
    assert (role_of(browser), role_of(script)) == (None, None)

    for subject, status in [("someone else", 401), ("1", 200)]:
        provider.user_info = {"sub": subject, "groups": ["legal"]}
        assert enter(browser, provider, groups=None).status_code == status
    site.owner.patch("users/ada-2", json={"disabled": True})
    assert "disabled" in enter(browser, provider).text


def test_changing_the_provider(site: Site, provider: Provider) -> None:
    for issuer, changes, words in [
        ("ftp://127.0.0.1", {}, "https://"),
        (f"{provider.issuer}/", {}, "calls itself"),
        (f"{provider.issuer}/other", {}, "HTTP 401"),
        (provider.issuer, {"groups": {role: [] for role in GROUPS}}, "groups"),
    ]:
        refused = set_up(site.owner, issuer, **changes)
        assert (refused.status_code, words in refused.text) == (400, True), issuer

    nested = {"groups_claim": "realm.roles"}
    assert CLIENT_SECRET not in set_up(site.owner, provider.issuer, **nested).text
    admin, analyst = site.browser(), site.browser()
    enter(admin, provider, realm={"roles": ["ops"]}).raise_for_status()
    enter(analyst, provider, sub="2", realm={"roles": ["soc"]}).raise_for_status()
    assert admin.delete("oidc").status_code == 409
    set_up(admin, provider.issuer, groups=GROUPS | {"analyst": [], "auditor": ["soc"]})
    assert role_of(analyst) == "auditor"
    other_client = set_up(site.owner, provider.issuer, client_id="other").json()
    assert not other_client["provider"]["has_client_secret"]
    site.owner.delete("oidc").raise_for_status()
    assert (role_of(admin), role_of(analyst)) == (None, None)
    assert analyst.post("auth/oidc/start").status_code == 404
