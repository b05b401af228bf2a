"""Behind a proxy: the caller's address and scheme, as the proxy saw them."""

import ipaddress
import re

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

_WITH_PORT = re.compile(r"\[(.*)\](?::\d+)?|([\d.]+):\d+")


class Forwarded:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            if (scheme := _last(headers, "x-forwarded-proto")) in ("http", "https"):
                scope["scheme"] = scheme
            if address := _address(_last(headers, "x-forwarded-for")):
                scope["client"] = (address, 0)
        await self.app(scope, receive, send)


def _last(headers: Headers, name: str) -> str:
    """The proxy adds its value last. Whatever comes before it, the caller may have made up."""
    return ",".join(headers.getlist(name)).rpartition(",")[2].strip()


def _address(text: str) -> str | None:
    if found := _WITH_PORT.fullmatch(text):
        text = found[1] or found[2] or ""
    try:
        return str(ipaddress.ip_address(text.partition("%")[0]))
    except ValueError:
        return None
