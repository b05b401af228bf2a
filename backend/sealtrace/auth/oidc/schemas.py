from typing import NotRequired

from typing_extensions import TypedDict

DEFAULT_LABEL = "single sign-on"
DEFAULT_SCOPES = "openid profile email"
DEFAULT_GROUPS_CLAIM = "groups"


class RoleGroups(TypedDict):
    """The provider's groups that give each role. For a person with several, the first wins."""

    admin: list[str]
    analyst: list[str]
    auditor: list[str]


class OidcRequest(TypedDict):
    """Without `client_secret`, the stored one stays if the issuer and client are the same."""

    issuer: str
    client_id: str
    groups: RoleGroups
    client_secret: NotRequired[str | None]
    label: NotRequired[str]
    scopes: NotRequired[str]
    groups_claim: NotRequired[str]


class OidcProvider(TypedDict):
    issuer: str
    client_id: str
    has_client_secret: bool
    label: str
    scopes: str
    groups_claim: str
    groups: RoleGroups


class OidcSetup(TypedDict):
    """`redirect_uri` is the address to register with the provider."""

    provider: OidcProvider | None
    redirect_uri: str


class OidcStart(TypedDict):
    url: str


class OidcAnswer(TypedDict):
    """What the provider put in the address when it sent the browser back."""

    code: str
    state: str
