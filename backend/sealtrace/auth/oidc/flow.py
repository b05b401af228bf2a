"""One sign-in through the provider.

The server keeps nothing meanwhile, so strangers cannot fill it. The browser holds a ticket in a
cookie, and the state, nonce and PKCE verifier are each a MAC of that ticket.
"""

import hmac
import re
import secrets
from base64 import urlsafe_b64encode
from hashlib import sha256
from itertools import count

import httpx
from sqlalchemy import Connection

from sealtrace.actor import acting_as
from sealtrace.auth import attempts, failures, sessions
from sealtrace.auth import repository as credentials
from sealtrace.auth.attempts import Attempts
from sealtrace.auth.oidc import id_tokens, remote, repository
from sealtrace.auth.oidc.remote import Json
from sealtrace.auth.oidc.repository import Provider
from sealtrace.auth.oidc.schemas import OidcAnswer
from sealtrace.auth.oidc.service import redirect_uri
from sealtrace.auth.sessions import Started, Visitor
from sealtrace.auth.users import access
from sealtrace.auth.users import repository as users
from sealtrace.auth.users.repository import Account
from sealtrace.auth.users.service import RESERVED_NAMES
from sealtrace.errors import NotFound, Unauthorized
from sealtrace.folder import DataFolder
from sealtrace.ledger import service as ledger

TICKET_SECONDS = 600


def start(folder: DataFolder, server_url: str) -> tuple[str, str]:
    """The provider's address to send the browser to, and the ticket for its cookie."""
    provider = _provider(folder)
    ticket = f"{credentials.now() + TICKET_SECONDS}.{credentials.new_secret()}"
    challenge = urlsafe_b64encode(sha256(_derive(folder, ticket, "verifier").encode()).digest())
    parameters = {
        "response_type": "code",
        "client_id": provider.client_id,
        "redirect_uri": redirect_uri(server_url),
        "scope": provider.scopes,
        "state": _derive(folder, ticket, "state"),
        "nonce": _derive(folder, ticket, "nonce"),
        "code_challenge": challenge.decode().rstrip("="),
        "code_challenge_method": "S256",
    }
    address = httpx.URL(remote.discover(folder, provider.issuer).authorization)
    return str(address.copy_merge_params(parameters)), ticket


def finish(
    folder: DataFolder, answer: OidcAnswer, ticket: str, server_url: str, visitor: Visitor
) -> Started:
    provider = _provider(folder)
    with folder.shared(Attempts).attempt(attempts.of_address(visitor.address)):
        account = None
        try:
            _check_state(folder, ticket, answer["state"])
            claims = _claims(folder, provider, answer["code"], ticket, server_url)
            with folder.transaction() as connection, acting_as("server"):
                if repository.get(connection) != provider:
                    raise Unauthorized("The provider's settings have just changed; try again.")
                account = _account(connection, provider, claims)
                if account and account.can_sign_in:
                    return sessions.start(connection, account, "oidc", visitor)
            # Raised once the loss of a role is committed.
            raise Unauthorized(
                "Your account here is disabled; ask an admin."
                if account and account.disabled
                else f"None of your groups (the claim '{provider.groups_claim}') gives a role in "
                "Sealtrace; ask an admin."
            )
        except Unauthorized as error:
            reason = error.message.partition(";")[0]
            failures.note(
                folder, "oidc", visitor.address, account.name if account else None, reason
            )
            raise


def _provider(folder: DataFolder) -> Provider:
    with folder.reading() as connection:
        if provider := repository.get(connection):
            return provider
    raise NotFound("No OIDC provider is set up; sign in another way.")


def _ticket_key(_: DataFolder) -> bytes:
    return secrets.token_bytes(32)


def _derive(folder: DataFolder, ticket: str, purpose: str) -> str:
    return hmac.digest(folder.shared(_ticket_key), f"{purpose} {ticket}".encode(), "sha256").hex()


def _check_state(folder: DataFolder, ticket: str, state: str) -> None:
    is_ours = hmac.compare_digest(state.encode(), _derive(folder, ticket, "state").encode())
    if not is_ours or int(ticket.partition(".")[0]) <= credentials.now():
        raise Unauthorized("This sign-in took too long, or began in another browser; try again.")


def _claims(folder: DataFolder, provider: Provider, code: str, ticket: str, url: str) -> Json:
    endpoints = remote.discover(folder, provider.issuer)
    verifier, nonce = _derive(folder, ticket, "verifier"), _derive(folder, ticket, "nonce")
    given = remote.redeem(provider, endpoints, code, verifier, redirect_uri(url))
    claims = id_tokens.verified_claims(folder, provider, endpoints, given.get("id_token"), nonce)
    # Some providers keep the ID token small, and tell the groups only when asked.
    if _groups(claims, provider.groups_claim) is None and endpoints.user_info:
        more = remote.user_info(endpoints.user_info, str(given.get("access_token")))
        if more.get("sub") == claims["sub"]:
            return more | claims
    return claims


def _groups(claims: Json, name: str) -> list[object] | None:
    """`name` is a claim, or a path through nested ones such as `realm_access.roles`."""
    value: object = claims
    for step in [name] if name in claims else name.split("."):
        value = value.get(step) if isinstance(value, dict) else None
    return [value] if isinstance(value, str) else value if isinstance(value, list) else None


def _account(connection: Connection, provider: Provider, claims: Json) -> Account | None:
    """The person's account, brought up to date. A name or address never finds an account."""
    theirs = _groups(claims, provider.groups_claim) or []
    groups = [group for group in provider.named_groups if group in theirs]
    role, identity = provider.role_of(groups), {"issuer": provider.issuer, "subject": claims["sub"]}
    if account := users.by_subject(connection, **identity):
        users.update(connection, account.id, groups=groups)
        access.set_role(connection, account, role)
        return users.by_id(connection, account.id)
    if role is None:
        return None
    name = _free_name(connection, claims)
    ledger.record(connection, "user.add", user=name, role=role, **identity)
    return users.add(
        connection, name=name, role=role, groups=groups, created_at=credentials.now(), **identity
    )


def _free_name(connection: Connection, claims: Json) -> str:
    wanted = str(claims.get("preferred_username") or claims.get("email") or claims["sub"])
    base = re.sub(r"[^a-z0-9._@+-]+", "-", wanted.lower()).strip("._@+-")[:56] or "person"
    names = (base if number == 1 else f"{base}-{number}" for number in count(1))
    return next(
        name for name in names if name not in RESERVED_NAMES and not users.by_name(connection, name)
    )
