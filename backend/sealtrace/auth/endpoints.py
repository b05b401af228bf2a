from fastapi import APIRouter, Request, Response

from sealtrace.auth import cookies, service, sessions
from sealtrace.auth.permissions import CanManageOwnAccount, HoldsFolder
from sealtrace.auth.schemas import (
    FirstPassword,
    Invitee,
    LinkCode,
    OneTimeLink,
    PasswordChange,
    PasswordSignIn,
    Session,
)
from sealtrace.routing.dependencies import Folder

router = APIRouter(tags=["auth"])


@router.post("/sign-in-links")
def create_sign_in_link(folder: Folder, _: HoldsFolder, request: Request) -> OneTimeLink:
    """Make a one-time link that signs a browser in as the data folder's owner."""
    return service.create_sign_in_link(folder, str(request.base_url))


@router.post("/auth/sign-in")
def sign_in(
    folder: Folder, body: PasswordSignIn | LinkCode, request: Request, response: Response
) -> Session:
    """Exchange a name and password, or the code of a sign-in link, for a session cookie."""
    visitor = cookies.visitor(request)
    given = {key: str(value) for key, value in body.items()}
    if "code" in given:
        started = service.sign_in_by_link(folder, given["code"], visitor)
    else:
        started = service.sign_in_by_password(folder, given["name"], given["password"], visitor)
    cookies.hand_over(request, response, started)
    return service.describe_session(folder, started.caller)


@router.post("/auth/sign-out")
def sign_out(folder: Folder, request: Request, response: Response) -> Session:
    """End the caller's session."""
    if request.state.caller:
        sessions.end(folder, cookies.read(request, "session"))
    cookies.clear(request, response, "session")
    return service.describe_session(folder, None)


@router.get("/auth/session")
def get_session(folder: Folder, request: Request) -> Session:
    """Whose cookie or token this is, if it is valid."""
    return service.describe_session(folder, request.state.caller)


@router.post("/auth/invitee")
def get_invitee(folder: Folder, body: LinkCode) -> Invitee:
    """Whom an invitation or reset link is for. A POST, to keep the code out of logs."""
    return service.invitee(folder, body["code"])


@router.post("/auth/password")
def set_password(
    folder: Folder, body: FirstPassword, request: Request, response: Response
) -> Session:
    """Use up an invitation or reset link: set the password, and sign in."""
    visitor = cookies.visitor(request)
    started = service.set_password_by_link(folder, body["code"], body["password"], visitor)
    cookies.hand_over(request, response, started)
    return service.describe_session(folder, started.caller)


@router.post("/account/password")
def change_password(
    folder: Folder,
    caller: CanManageOwnAccount,
    body: PasswordChange,
    request: Request,
    response: Response,
) -> Session:
    """Change the caller's password. Their other sessions end, and their tokens unless kept."""
    started = service.change_password(folder, caller, body, cookies.visitor(request))
    cookies.hand_over(request, response, started)
    return service.describe_session(folder, started.caller)
