"""Refuses requests without credentials before any of their body is read.

A new route is closed unless its path is listed here.
"""

from hmac import compare_digest

from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sealtrace.auth import service
from sealtrace.auth.roles import OWNER
from sealtrace.errors import Forbidden, TooLarge, Unauthorized
from sealtrace.folder import DataFolder

API_PREFIX = "/api/v1"
PUBLIC_PATHS = (f"{API_PREFIX}/health", f"{API_PREFIX}/openapi.json", f"{API_PREFIX}/checkpoint")
PUBLIC_PREFIX = f"{API_PREFIX}/auth/"
# These routes check an agent's own credentials, and limit their own bodies.
AGENT_PREFIX = f"{API_PREFIX}/agent/"

PUBLIC_BODY_BYTES = 16 * 1024


def is_public(path: str) -> bool:
    """The web app's files are public too: they hold no data."""
    return path in PUBLIC_PATHS or path.startswith(PUBLIC_PREFIX) or not path.startswith("/api/")


def session_cookie_name(request: Request) -> str:
    """Browsers share cookies between ports, and two servers must not sign each other out."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"sealtrace_session_{port}" if port.isascii() and port.isdigit() else "sealtrace_session"


class Guard:
    def __init__(self, app: ASGIApp, folder: DataFolder, token: str) -> None:
        self.app = app
        self.folder = folder
        self.token = token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"].startswith(AGENT_PREFIX):
            return await self.app(scope, receive, send)
        request = Request(scope)
        if request.method not in ("GET", "HEAD", "OPTIONS") and _is_cross_origin(request):
            raise Forbidden("Another site's page sent this request; use Sealtrace's own page.")
        request.state.signed_in = await self._has_credentials(request)
        request.state.caller = OWNER if request.state.signed_in else None
        if is_public(scope["path"]):
            receive = _limited(receive, PUBLIC_BODY_BYTES)
        elif not request.state.signed_in:
            raise Unauthorized(
                "The token or session is missing or not valid; send the token in the data "
                "folder's cli-token, or run `sealtrace sign-in` for a browser."
            )
        return await self.app(scope, receive, send)

    async def _has_credentials(self, request: Request) -> bool:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return compare_digest(token.strip().encode(), self.token)
        if session := request.cookies.get(session_cookie_name(request)):
            return await run_in_threadpool(service.is_signed_in, self.folder, session)
        return False


def _is_cross_origin(request: Request) -> bool:
    """SameSite cookies are not enough, as another port or subdomain counts as the same site."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    if origin := request.headers.get("origin"):
        return origin.partition("://")[2] != request.headers.get("host")
    return False  # not a browser


def _limited(receive: Receive, limit: int) -> Receive:
    received = 0

    async def receive_within_limit() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise TooLarge(f"This route takes at most {limit // 1024} KiB; send less.")
        return message

    return receive_within_limit
