"""Takes an ordinary upload past the router, which costs more than verifying and storing it."""

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from sealtrace.agents.endpoints import take_upload
from sealtrace.agents.uploads import identify_agent
from sealtrace.auth.guard import AGENT_PREFIX, bearer
from sealtrace.folder import DataFolder

_ORDINARY = ("POST", f"{AGENT_PREFIX}blocks", b"")


class UploadShortcut:
    def __init__(self, app: ASGIApp, folder: DataFolder) -> None:
        self.app, self.folder = app, folder

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (scope.get("method"), scope.get("path"), scope.get("query_string")) != _ORDINARY:
            return await self.app(scope, receive, send)
        request = Request(scope, receive)
        host = identify_agent(self.folder, bearer(request) or "")
        answer = JSONResponse(await take_upload(self.folder, host, request))
        return await answer(scope, receive, send)
