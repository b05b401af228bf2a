from fastapi import APIRouter, Request, Response

from sealtrace.api.dependencies import Folder
from sealtrace.auth import service
from sealtrace.auth.guard import session_cookie_name
from sealtrace.auth.permissions import CanAdminister
from sealtrace.auth.schemas import Session, SignInLink, SignInRequest

router = APIRouter(tags=["auth"])


@router.post("/sign-in-links")
def create_sign_in_link(folder: Folder, _: CanAdminister, request: Request) -> SignInLink:
    """Make a one-time link that signs a browser in."""
    return service.create_sign_in_link(folder, str(request.base_url))


@router.post("/auth/sign-in")
def sign_in(folder: Folder, body: SignInRequest, request: Request, response: Response) -> Session:
    """Exchange the code of a sign-in link for a session cookie."""
    response.set_cookie(
        session_cookie_name(request),
        service.sign_in(folder, body["code"]),
        max_age=service.SESSION_SECONDS,
        httponly=True,
        samesite="strict",
        secure=request.url.scheme == "https",
    )
    return {"signed_in": True}


@router.post("/auth/sign-out")
def sign_out(folder: Folder, request: Request, response: Response) -> Session:
    """End the caller's session."""
    if session := request.cookies.get(session_cookie_name(request)):
        service.sign_out(folder, session)
    response.delete_cookie(session_cookie_name(request))
    return {"signed_in": False}


@router.get("/auth/session")
def get_session(request: Request) -> Session:
    """Whether the caller's cookie or token is valid."""
    return {"signed_in": request.state.signed_in}
