from typing import Literal, NotRequired

from typing_extensions import TypedDict

from sealtrace.roles import Role

DEFAULT_DAYS = 90
MAX_DAYS = 730


class ApiTokenRequest(TypedDict):
    """By default the token is the caller's own, with their role. Only admins name a `user`."""

    name: str
    role: NotRequired[Role]
    user: NotRequired[str]
    expires_in_seconds: NotRequired[int]


class ApiToken(TypedDict):
    id: str
    name: str
    user: str
    role: Role
    status: Literal["active", "expired", "revoked"]
    created_at: str
    expires_at: str
    used_at: str | None


class NewApiToken(ApiToken):
    """The only answer that holds the `token` itself."""

    token: str


class ApiTokenList(TypedDict):
    tokens: list[ApiToken]
