"""Finds out who is calling, and refuses strangers before any of their body is read.

A new route is closed unless its path is listed here.
"""

from hmac import compare_digest

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from sealtrace.actor import acting_as
from sealtrace.auth import cookies, sessions
from sealtrace.auth.tokens import service as tokens
from sealtrace.errors import Forbidden, Unauthorized
from sealtrace.folder import DataFolder
from sealtrace.masking.viewer import viewing_as
from sealtrace.roles import OWNER, Caller

API_PREFIX = "/api/v1"
PUBLIC_PATHS = (f"{API_PREFIX}/health", f"{API_PREFIX}/openapi.json", f"{API_PREFIX}/checkpoint")
PUBLIC_PREFIX = f"{API_PREFIX}/auth/"
# These routes check an agent's own credentials.
AGENT_PREFIX = f"{API_PREFIX}/agent/"
# And this one a feed's.
FEED_PATH = f"{API_PREFIX}/feeds/events"


def is_public(path: str) -> bool:
    """The web app's files are public too: they hold no data."""
    return path in PUBLIC_PATHS or path.startswith(PUBLIC_PREFIX) or not path.startswith("/api/")


def bearer(request: Request) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


class Guard:
    def __init__(self, app: ASGIApp, folder: DataFolder, token: str) -> None:
        self.app = app
        self.folder = folder
        self.token = token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        if scope["path"] == FEED_PATH:
            actor = "stranger"
        else:
            actor = "agent" if scope["path"].startswith(AGENT_PREFIX) else await self._admit(scope)
        caller: Caller | None = getattr(Request(scope).state, "caller", None)
        with acting_as(actor), viewing_as(caller.role if caller else "auditor"):
            return await self.app(scope, receive, send)

    async def _admit(self, scope: Scope) -> str:
        request, path = Request(scope), scope["path"]
        if request.method not in ("GET", "HEAD", "OPTIONS") and _is_cross_origin(request):
            raise Forbidden("Another site's page sent this request; use Sealtrace's own page.")
        is_anyones = is_public(path) and not path.startswith(PUBLIC_PREFIX)
        caller = request.state.caller = None if is_anyones else await self._identify(request)
        if caller is None and not is_public(path):
            raise Unauthorized(
                "The token or session is missing, expired or not valid; "
                "sign in, or send an API token or the data folder's cli-token."
            )
        return caller.actor if caller else "stranger"

    async def _identify(self, request: Request) -> Caller | None:
        if (token := bearer(request)) is not None:
            if compare_digest(token.encode(), self.token):
                return OWNER
            if token.startswith(tokens.PREFIX):
                return await run_in_threadpool(tokens.identify, self.folder, token)
        # Not for reading either: another page could put searches in the ledger under this name.
        elif (session := cookies.read(request, "session")) and not _is_cross_origin(request):
            return await run_in_threadpool(sessions.identify, self.folder, session)
        return None


def _is_cross_origin(request: Request) -> bool:
    """SameSite cookies are not enough, as another port or subdomain counts as the same site."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    if origin := request.headers.get("origin"):
        return origin.partition("://")[2] != request.headers.get("host")
    return False  # not a browser
