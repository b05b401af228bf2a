from typing import Literal

from typing_extensions import TypedDict

from sealtrace.roles import Permission, Role

# `link` is how the data folder's owner signs in, who has no account.
Method = Literal["link", "password", "oidc"]


class OneTimeLink(TypedDict):
    """A link that works once."""

    url: str
    code: str
    expires_at: str


class LinkCode(TypedDict):
    code: str


class PasswordSignIn(TypedDict):
    name: str
    password: str


class Invitee(TypedDict):
    name: str
    role: Role | None


class FirstPassword(TypedDict):
    code: str
    password: str


class PasswordChange(TypedDict):
    current_password: str
    password: str
    keep_tokens: bool


class Identity(TypedDict):
    name: str
    role: Role
    permissions: list[Permission]
    sees_secrets: bool
    method: Method


class Session(TypedDict):
    """Who is signed in, and the ways in: whether anyone has a password, and the provider's name."""

    signed_in: bool
    user: Identity | None
    passwords: bool
    oidc: str | None
