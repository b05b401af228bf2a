"""An OpenID provider that insists on PKCE and the client's secret, and signs what it is told."""

import json
import threading
import time
from base64 import b64encode, urlsafe_b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from joserfc import jwt
from joserfc.jwk import ECKey

CLIENT_ID, CLIENT_SECRET = "sealtrace", "the-client-secret"
Claims = dict[str, Any]


def encoded(data: bytes) -> str:
    return urlsafe_b64encode(data).decode().rstrip("=")


class Provider:
    def __init__(self, issuer: str) -> None:
        self.issuer = issuer
        self.key = ECKey.generate_key("P-256", auto_kid=True)
        self.user_info: Claims = {}
        self._grants: dict[str, tuple[str, str]] = {}

    def sign(self, claims: Claims) -> str:
        return jwt.encode({"alg": "ES256", "kid": self.key.kid}, claims, self.key)

    def authorize(
        self, url: str, sign: Callable[[Claims], str] | None = None, **changes: Any
    ) -> dict[str, str]:
        """What the browser brings back. A change to `None` leaves that claim out."""
        asked, now = dict(parse_qsl(urlsplit(url).query)), int(time.time())
        claims = {"iss": self.issuer, "aud": CLIENT_ID, "sub": "1", "iat": now, "exp": now + 300}
        claims |= {"nonce": asked["nonce"], "groups": ["soc"], **changes}
        token = (sign or self.sign)({k: v for k, v in claims.items() if v is not None})
        self._grants[asked["nonce"]] = (asked["code_challenge"], token)
        return {"code": asked["nonce"], "state": asked["state"]}

    def answer(self, path: str, form: dict[str, str], authorization: str) -> tuple[int, Claims]:
        if path == "/.well-known/openid-configuration":
            names = ("authorization_endpoint", "token_endpoint", "userinfo_endpoint", "jwks_uri")
            return 200, {"issuer": self.issuer} | {name: f"{self.issuer}/{name}" for name in names}
        if path == "/jwks_uri":
            return 200, {"keys": [{"kty": "RSA"}, "junk", self.key.as_dict(private=False)]}
        if path == "/userinfo_endpoint":
            return 200, self.user_info
        challenge, token = self._grants.pop(form.get("code", ""), (None, None))
        if authorization != f"Basic {b64encode(f'{CLIENT_ID}:{CLIENT_SECRET}'.encode()).decode()}":
            return 401, {"error": "invalid_client"}
        if challenge != encoded(sha256(form["code_verifier"].encode()).digest()):
            return 400, {"error": "invalid_grant"}
        return 200, {"id_token": token, "access_token": "access"}


@contextmanager
def running_provider() -> Iterator[Provider]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
            authorization = self.headers.get("authorization", "")
            status, answer = provider.answer(self.path, dict(parse_qsl(body)), authorization)
            self.send_response_only(status)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        def do_POST(self) -> None:
            self.do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        provider = Provider(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield provider
        finally:
            server.shutdown()
