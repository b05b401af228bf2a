from collections.abc import AsyncIterator

from fastapi import APIRouter, Depends, Request, Response

from sealtrace.auth import cookies
from sealtrace.auth.oidc import flow, service
from sealtrace.auth.oidc.schemas import OidcAnswer, OidcRequest, OidcSetup, OidcStart
from sealtrace.auth.permissions import CanAdminister
from sealtrace.auth.schemas import Session
from sealtrace.auth.service import describe_session
from sealtrace.errors import Unavailable
from sealtrace.routing.dependencies import Folder, PublicUrl

MAX_WAITING = 8

router = APIRouter(tags=["people"])


class _Waiting:
    """Anyone can make us wait for the provider, and a slow one must not take all our threads."""

    def __init__(self) -> None:
        self.count = 0

    async def __call__(self) -> AsyncIterator[None]:
        if self.count >= MAX_WAITING:
            raise Unavailable("Many people are signing in; try again in a moment.", retry_after=2)
        self.count += 1
        try:
            yield
        finally:
            self.count -= 1


_bounded = [Depends(_Waiting())]


@router.get("/oidc")
def get_oidc(folder: Folder, _: CanAdminister, url: PublicUrl) -> OidcSetup:
    """The OIDC provider, without its secret."""
    return service.get_setup(folder, url)


@router.put("/oidc")
def set_oidc(folder: Folder, caller: CanAdminister, body: OidcRequest, url: PublicUrl) -> OidcSetup:
    """Set the OIDC provider, once its discovery document has been read."""
    return service.set_provider(folder, caller, body, url)


@router.delete("/oidc")
def remove_oidc(folder: Folder, caller: CanAdminister, url: PublicUrl) -> OidcSetup:
    """Remove the OIDC provider. Its people lose their sessions and tokens."""
    return service.remove_provider(folder, caller, url)


@router.post("/auth/oidc/start", dependencies=_bounded)
def start_oidc(folder: Folder, url: PublicUrl, request: Request, response: Response) -> OidcStart:
    """Begin a sign-in in this browser, which then goes to the `url`."""
    address, ticket = flow.start(folder, url)
    cookies.write(request, response, "oidc", ticket, flow.TICKET_SECONDS)
    return {"url": address}


@router.post("/auth/oidc/finish", dependencies=_bounded)
def finish_oidc(
    folder: Folder, body: OidcAnswer, url: PublicUrl, request: Request, response: Response
) -> Session:
    """Exchange the provider's answer for a session cookie, in the browser that began."""
    ticket = cookies.read(request, "oidc")
    started = flow.finish(folder, body, ticket, url, cookies.visitor(request))
    cookies.clear(request, response, "oidc")
    cookies.hand_over(request, response, started)
    return describe_session(folder, started.caller)
