"""Every failure of a request, as RFC 9457 problem details."""

import json
import logging
from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sealtrace.errors import SealtraceError, explain

MEDIA_TYPE = "application/problem+json"

logger = logging.getLogger(__name__)


def problem(error: SealtraceError) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if error.status == HTTPStatus.UNAUTHORIZED else {}
    if error.retry_after is not None:
        headers["Retry-After"] = str(error.retry_after)
    return _response(error.status, error.message, error.extensions, headers)


def _response(
    status: int,
    detail: str,
    extensions: Mapping[str, object] | None = None,
    headers: Mapping[str, str] | None = None,
) -> Response:
    body = {
        **(extensions or {}),
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "detail": detail,
    }
    return Response(json.dumps(body), status, headers, MEDIA_TYPE)


def replace_framework_errors(app: FastAPI) -> None:
    @app.exception_handler(RequestValidationError)
    async def invalid_request(_: Request, error: RequestValidationError) -> Response:
        errors = [
            {"location": ".".join(map(str, fault["loc"])), "detail": fault["msg"]}
            for fault in error.errors()
        ]
        detail = f"The request's {errors[0]['location']} is not valid: {errors[0]['detail']}."
        return _response(HTTPStatus.UNPROCESSABLE_ENTITY, detail, {"errors": errors})

    @app.exception_handler(HTTPException)
    async def refused_request(request: Request, error: HTTPException) -> Response:
        # FastAPI blames the caller for whatever fails while it reads a body, a full disk included.
        if error.__cause__ and (known := explain(error.__cause__)):
            return problem(known)
        detail = f"{request.method} {request.url.path}: {error.detail.rstrip('.')}."
        return _response(error.status_code, detail, headers=error.headers)


class Problems:
    """Middleware that answers for whatever a route or a guard raises."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answering = False

        async def watch(message: Message) -> None:
            nonlocal answering
            answering = True
            await send(message)

        try:
            await self.app(scope, receive, watch)
        except ClientDisconnect:
            return
        except Exception as error:
            if answering or scope["type"] != "http":
                raise  # Only a broken connection can now tell the caller that the answer is cut.
            known = explain(error)
            if known is None:
                logger.exception("%s %r failed", scope["method"], scope["path"])
                known = SealtraceError("The server met a bug; its log has the details.")
            await problem(known)(scope, receive, send)
