"""The browser's cookies. Scripts can read none of them."""

from typing import Literal

from starlette.requests import Request
from starlette.responses import Response

from sealtrace.auth.sessions import KNOWN_BROWSER_SECONDS, Started, Visitor

Purpose = Literal["session", "browser", "oidc"]


def read(request: Request, purpose: Purpose) -> str:
    return request.cookies.get(_name(request, purpose), "")


def write(request: Request, response: Response, purpose: Purpose, value: str, seconds: int) -> None:
    response.set_cookie(
        _name(request, purpose),
        value,
        max_age=seconds,
        httponly=True,
        # The provider's redirect leaves the tab on a page that another site led to.
        samesite="lax" if purpose == "oidc" else "strict",
        secure=_is_secure(request),
    )


def clear(request: Request, response: Response, purpose: Purpose) -> None:
    write(request, response, purpose, "", 0)


def visitor(request: Request) -> Visitor:
    address = request.client.host if request.client else "unknown"
    return Visitor(address, read(request, "session"), read(request, "browser"))


def hand_over(request: Request, response: Response, started: Started) -> None:
    write(request, response, "session", started.session, started.seconds)
    if started.browser:
        write(request, response, "browser", started.browser, KNOWN_BROWSER_SECONDS)


def _name(request: Request, purpose: Purpose) -> str:
    # `__Host-` keeps other subdomains and plain HTTP from planting a cookie of this name.
    name = f"{'__Host-' if _is_secure(request) else ''}sealtrace_{purpose}"
    # Browsers share cookies between ports, and two servers must not sign each other out.
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"{name}_{port}" if port.isascii() and port.isdigit() else name


def _is_secure(request: Request) -> bool:
    return bool(request.scope["scheme"] == "https")
