from typing_extensions import TypedDict


class SignInLink(TypedDict):
    """A link that signs one browser in, once."""

    url: str
    code: str
    expires_at: str


class SignInRequest(TypedDict):
    code: str


class Session(TypedDict):
    signed_in: bool
