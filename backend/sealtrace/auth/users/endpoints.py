from fastapi import APIRouter

from sealtrace.auth.permissions import CanAdminister
from sealtrace.auth.users import service
from sealtrace.auth.users.schemas import (
    Invitation,
    NewUser,
    PasswordReset,
    User,
    UserChange,
    UserList,
)
from sealtrace.routing.dependencies import Folder, PublicUrl

router = APIRouter(tags=["people"])


@router.get("/users")
def list_users(folder: Folder, _: CanAdminister) -> UserList:
    """Every account, by name."""
    return service.list_users(folder)


@router.post("/users")
def add_user(folder: Folder, caller: CanAdminister, body: NewUser, url: PublicUrl) -> Invitation:
    """Add an account."""
    return service.add_user(folder, caller, body, url)


@router.patch("/users/{name}")
def change_user(folder: Folder, _: CanAdminister, name: str, body: UserChange) -> User:
    """Change a role, or disable or enable an account. It counts from the next request on."""
    return service.change_user(folder, name, body)


@router.post("/users/{name}/reset")
def reset_password(
    folder: Folder,
    caller: CanAdminister,
    name: str,
    url: PublicUrl,
    body: PasswordReset | None = None,
) -> Invitation:
    """End an account's password, sessions and tokens, and make a link for a new password."""
    return service.reset_password(folder, caller, name, body or {}, url)
