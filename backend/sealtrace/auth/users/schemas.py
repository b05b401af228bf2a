from typing import Literal, NotRequired

from typing_extensions import TypedDict

from sealtrace.auth.schemas import OneTimeLink
from sealtrace.roles import Role

# `invited`: a link waits to be used. `no-access`: the link expired, or the provider gives no role.
Status = Literal["active", "invited", "no-access", "disabled"]


class User(TypedDict):
    """An account. With an `issuer`, its person signs in there, and their groups decide the role."""

    name: str
    role: Role | None
    status: Status
    issuer: str | None
    created_at: str
    signed_in_at: str | None
    link_expires_at: str | None


class UserList(TypedDict):
    users: list[User]


class NewUser(TypedDict):
    """Without a `password`, the answer has a link with which the person chooses one."""

    name: str
    role: Role
    password: NotRequired[str]


class PasswordReset(TypedDict):
    password: NotRequired[str]


class UserChange(TypedDict):
    """`force` allows a change that leaves no admin."""

    role: NotRequired[Role]
    disabled: NotRequired[bool]
    force: NotRequired[bool]


class Invitation(TypedDict):
    user: User
    link: OneTimeLink | None
