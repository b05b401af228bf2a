"""Security headers on every response. Pages show hostile text, so nothing foreign may run."""

import re

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

CONTENT_SECURITY_POLICY = "; ".join(
    [
        "default-src 'none'",
        "script-src 'self'",
        "worker-src 'self'",
        "connect-src 'self'",
        "style-src 'self'",
        "style-src-attr 'unsafe-inline'",
        "img-src 'self' data:",
        "font-src 'self'",
        "base-uri 'none'",
        "form-action 'self'",
        "frame-ancestors 'none'",
    ]
)

HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": CONTENT_SECURITY_POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}

_ALWAYS = [(name.lower().encode(), value.encode()) for name, value in HEADERS.items()]
_WITH_HSTS = [*_ALWAYS, (b"strict-transport-security", b"max-age=31536000")]
_LOCAL_OR_NUMERIC = re.compile(r"(localhost|[\d.]+|\[.*\])(:\d+)?")


class SecurityHeaders:
    def __init__(self, app: ASGIApp, uses_own_tls: bool) -> None:
        self.app = app
        self.uses_own_tls = uses_own_tls

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def add_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                given = list(message.get("headers", ()))
                names = {name for name, _ in given}
                ours = _WITH_HSTS if self._wants_hsts(scope) else _ALWAYS
                message["headers"] = given + [each for each in ours if each[0] not in names]
            await send(message)

        await self.app(scope, receive, add_headers)

    def _wants_hsts(self, scope: Scope) -> bool:
        """It would forbid accepting a self-signed certificate, and bind each port of localhost."""
        if self.uses_own_tls or scope["scheme"] != "https":
            return False
        return not _LOCAL_OR_NUMERIC.fullmatch(Headers(scope=scope).get("host", "localhost"))
