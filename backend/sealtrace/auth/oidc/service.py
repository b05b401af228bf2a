"""Setting up the provider."""

from sqlalchemy import Connection

from sealtrace.auth.oidc import remote, repository
from sealtrace.auth.oidc.repository import Provider
from sealtrace.auth.oidc.schemas import (
    DEFAULT_GROUPS_CLAIM,
    DEFAULT_LABEL,
    DEFAULT_SCOPES,
    OidcRequest,
    OidcSetup,
)
from sealtrace.auth.users import access
from sealtrace.auth.users import repository as users
from sealtrace.errors import BadInput, Unavailable
from sealtrace.folder import DataFolder
from sealtrace.ledger import service as ledger
from sealtrace.roles import ROLES, Caller

MAX_TEXT = 512
MAX_GROUPS = 100


def redirect_uri(server_url: str) -> str:
    """A page of the web app, whose own request then finishes the sign-in from this origin."""
    return f"{server_url.rstrip('/')}/sign-in/oidc"


def get_setup(folder: DataFolder, server_url: str) -> OidcSetup:
    with folder.reading() as connection:
        provider = repository.get(connection)
    return {
        "redirect_uri": redirect_uri(server_url),
        "provider": None
        if provider is None
        else {
            "issuer": provider.issuer,
            "client_id": provider.client_id,
            "has_client_secret": bool(provider.client_secret),
            "label": provider.label,
            "scopes": provider.scopes,
            "groups_claim": provider.groups_claim,
            "groups": provider.groups,
        },
    }


def set_provider(folder: DataFolder, caller: Caller, request: OidcRequest, url: str) -> OidcSetup:
    """The provider must answer, so that a typing error shows now and not at the next sign-in."""
    with folder.reading() as connection:
        provider = _checked(request, repository.get(connection))
    try:
        remote.discover(folder, provider.issuer, fresh=True)
    except Unavailable as error:
        raise BadInput(error.message) from None
    with folder.transaction() as connection:
        ledger.record(
            connection,
            "oidc.set",
            issuer=provider.issuer,
            client_id=provider.client_id,
            groups_claim=provider.groups_claim,
            groups={role: [*provider.groups[role]] for role in ROLES},
        )
        _replace(connection, caller, provider)
    return get_setup(folder, url)


def remove_provider(folder: DataFolder, caller: Caller, url: str) -> OidcSetup:
    with folder.transaction() as connection:
        if provider := repository.get(connection):
            ledger.record(connection, "oidc.remove", issuer=provider.issuer)
            _replace(connection, caller, None)
    return get_setup(folder, url)


def _replace(connection: Connection, caller: Caller, provider: Provider | None) -> None:
    """The provider's people at once get the role that their known groups now give, or none."""
    with access.keeping_an_admin(connection, unless=caller.is_owner):
        repository.put(connection, provider)
        for account in users.every(connection):
            if provider and account.issuer == provider.issuer:
                access.set_role(connection, account, provider.role_of(account.groups or []))
            elif account.issuer:
                users.update(connection, account.id, groups=[])
                access.set_role(connection, account, None)


def _checked(request: OidcRequest, old: Provider | None) -> Provider:
    issuer, client_id = request["issuer"].strip(), request["client_id"].strip()
    # A stored secret never goes to another provider.
    kept = old.client_secret if old and (old.issuer, old.client_id) == (issuer, client_id) else None
    provider = Provider(
        issuer,
        client_id,
        request.get("client_secret", kept) or None,
        request.get("label", "").strip() or DEFAULT_LABEL,
        " ".join(dict.fromkeys(["openid", *(request.get("scopes") or DEFAULT_SCOPES).split()])),
        request.get("groups_claim", "").strip() or DEFAULT_GROUPS_CLAIM,
        request["groups"],
    )
    texts = [
        ("issuer", provider.issuer),
        ("client id", provider.client_id),
        ("client secret", provider.client_secret or "none"),
        ("label", provider.label),
        ("list of scopes", provider.scopes),
        ("groups claim", provider.groups_claim),
        *(("name of a group", group) for group in provider.named_groups),
    ]
    for what, text in texts:
        if not (0 < len(text) <= MAX_TEXT and text.isprintable()):
            raise BadInput(f"The {what} needs 1 to {MAX_TEXT} printable characters; check it.")
    if not 0 < len(provider.named_groups) <= MAX_GROUPS:
        raise BadInput(f"Only the members of a group get in; name 1 to {MAX_GROUPS} groups.")
    return provider
