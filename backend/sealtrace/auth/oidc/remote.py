"""Requests to the provider: discovery, its keys, the code's exchange, and user info."""

import json
import ssl
import threading
import time
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import quote

import httpx

from sealtrace.auth.oidc.repository import Provider
from sealtrace.errors import BadInput, Unauthorized, Unavailable
from sealtrace.folder import DataFolder
from sealtrace.network.address import is_loopback

TIMEOUT_SECONDS = 10
MAX_ANSWER_BYTES = 1 << 20
CACHE_SECONDS = 600
# Anyone can start a sign-in, and must not be able to hammer a provider that is down.
RETRY_SECONDS = 5

Json = dict[str, Any]


@dataclass(frozen=True)
class Endpoints:
    authorization: str
    token: str
    keys: str
    user_info: str | None
    takes_basic_auth: bool


class Documents:
    """The provider's public documents, kept for a while."""

    def __init__(self, _: DataFolder) -> None:
        self._lock = threading.Lock()
        self._kept: dict[str, tuple[float, Json | str]] = {}

    def get(self, url: str, *, fresh: bool = False) -> Json:
        with self._lock:
            now = time.monotonic()
            self._kept = {key: kept for key, kept in self._kept.items() if kept[0] > now}
            if fresh or url not in self._kept:
                try:
                    self._kept[url] = (now + CACHE_SECONDS, _document(url))
                except Unavailable as error:
                    self._kept[url] = (time.monotonic() + RETRY_SECONDS, error.message)
            document = self._kept[url][1]
        if isinstance(document, str):
            raise Unavailable(document)
        return document


def checked_url(url: object, what: str) -> str:
    try:
        parsed = httpx.URL(url if isinstance(url, str) else "")
        is_safe = parsed.scheme == "https" or (parsed.scheme == "http" and is_loopback(parsed.host))
        if is_safe and parsed.host and not parsed.userinfo and (parsed.port or 0) < 1 << 16:
            return str(url)
    except (httpx.InvalidURL, UnicodeError):
        pass
    raise BadInput(f"The provider's {what} is not an https:// address; check the issuer.")


def discover(folder: DataFolder, issuer: str, *, fresh: bool = False) -> Endpoints:
    url = f"{checked_url(issuer, 'issuer').rstrip('/')}/.well-known/openid-configuration"
    found = folder.shared(Documents).get(url, fresh=fresh)
    if found.get("issuer") != issuer:
        raise BadInput(
            f"The provider calls itself '{str(found.get('issuer'))[:200]}', not '{issuer}'; "
            "give the issuer exactly so."
        )
    methods, user_info = found.get("token_endpoint_auth_methods_supported"), "userinfo_endpoint"
    return Endpoints(
        checked_url(found.get("authorization_endpoint"), "authorization_endpoint"),
        checked_url(found.get("token_endpoint"), "token_endpoint"),
        checked_url(found.get("jwks_uri"), "jwks_uri"),
        checked_url(found[user_info], user_info) if found.get(user_info) else None,
        not isinstance(methods, list) or "client_secret_basic" in methods,
    )


def redeem(
    provider: Provider, endpoints: Endpoints, code: str, verifier: str, redirect_uri: str
) -> Json:
    form = {
        "grant_type": "authorization_code",
        "code": code,
        "code_verifier": verifier,
        "redirect_uri": redirect_uri,
    }
    basic = None
    if provider.client_secret and endpoints.takes_basic_auth:
        basic = (quote(provider.client_id, safe=""), quote(provider.client_secret, safe=""))
    else:
        form["client_id"] = provider.client_id
        if provider.client_secret:
            form["client_secret"] = provider.client_secret
    status, answer = _call("POST", endpoints.token, data=form, auth=basic)
    if status != httpx.codes.OK:
        raise Unauthorized(
            f"The provider refused the sign-in ({str(answer.get('error', status))[:80]}); "
            "try again, or have an admin check the client's id and secret."
        )
    return answer


def user_info(url: str, access_token: str) -> Json:
    return _document(url, headers={"Authorization": f"Bearer {access_token}"})


def _document(url: str, **options: Any) -> Json:
    status, answer = _call("GET", url, **options)
    if status != httpx.codes.OK:
        raise Unavailable(f"The provider answers {url} with HTTP {status}; check the issuer.")
    return answer


def _call(method: str, url: str, **options: Any) -> tuple[int, Json]:
    body, deadline = b"", time.monotonic() + TIMEOUT_SECONDS
    try:
        with (
            httpx.Client(
                timeout=TIMEOUT_SECONDS,
                verify=_trusted_roots(),
                trust_env=not is_loopback(httpx.URL(url).host),
                headers={"Accept": "application/json", "Accept-Encoding": "identity"},
            ) as client,
            client.stream(method, url, **options) as response,
        ):
            for chunk in response.iter_raw():
                body += chunk
                if len(body) > MAX_ANSWER_BYTES or time.monotonic() > deadline:
                    raise Unavailable(f"The answer from {url} is too long or slow; check it.")
    except (httpx.HTTPError, UnicodeError) as error:
        raise Unavailable(
            f"Cannot reach the provider at {url} ({str(error) or 'no answer in time'}); "
            "try again, or check the issuer."
        ) from None
    try:
        if isinstance(answer := json.loads(body), dict):
            return response.status_code, answer
    except (ValueError, RecursionError):
        pass
    raise Unavailable(
        f"{url} did not answer as an OpenID provider does (HTTP {response.status_code}); "
        "check the issuer."
    )


@cache
def _trusted_roots() -> ssl.SSLContext:
    return ssl.create_default_context()
