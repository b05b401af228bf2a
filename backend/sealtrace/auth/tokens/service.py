"""A token never outranks its person: `users.access` revokes it in the change that would."""

import secrets
from collections.abc import Collection

from sqlalchemy import Connection

from sealtrace.auth import repository as credentials
from sealtrace.auth.tokens import repository
from sealtrace.auth.tokens.repository import Token
from sealtrace.auth.tokens.schemas import (
    DEFAULT_DAYS,
    MAX_DAYS,
    ApiToken,
    ApiTokenList,
    ApiTokenRequest,
    NewApiToken,
)
from sealtrace.auth.users import repository as users
from sealtrace.auth.users.repository import Account
from sealtrace.clock import iso_second
from sealtrace.errors import BadInput, Conflict, Forbidden, NotFound, Unauthorized
from sealtrace.folder import DataFolder
from sealtrace.ledger import service as ledger
from sealtrace.roles import Caller, Role, covers

# Lets people and secret scanners tell what a stray token is.
PREFIX = "sealtrace_api_"
DAY = 24 * 3600
MAX_NAME = 64
MAX_ACTIVE = 100
NOTE_USE_SECONDS = 60


def identify(folder: DataFolder, secret: str) -> Caller | None:
    with folder.reading() as connection:
        found = repository.find(connection, digest=credentials.digest(secret))
    if not found or not _is_active(token := found[0]):
        return None
    if credentials.now() - (token.used_at or 0) >= NOTE_USE_SECONDS:
        credentials.note_use(folder, repository.api_tokens, secret)
    return Caller(token.user, token.role, token.user_id, "token", token.id)


def create_token(folder: DataFolder, caller: Caller, request: ApiTokenRequest) -> NewApiToken:
    name = request["name"].strip()
    if not (0 < len(name) <= MAX_NAME and name.isprintable()):
        raise BadInput(f"A token's name has 1 to {MAX_NAME} printable characters; say its use.")
    seconds = request.get("expires_in_seconds", DEFAULT_DAYS * DAY)
    if not 0 < seconds <= MAX_DAYS * DAY:
        raise BadInput(f"A token lasts from a second to {MAX_DAYS} days; choose such a time.")
    secret, token_id, now = (
        PREFIX + credentials.new_secret(),
        secrets.token_hex(6),
        credentials.now(),
    )
    with folder.transaction() as connection:
        user_id, highest = _holder(connection, caller, request.get("user", caller.name).lower())
        role = request.get("role", highest)
        if not covers(highest, role):
            raise Forbidden(
                f"An {highest} cannot have an {role}'s token; choose the role {highest}."
            )
        if sum(map(_is_active, repository.find(connection, user_id=user_id))) >= MAX_ACTIVE:
            raise Conflict(f"One person may have {MAX_ACTIVE} tokens; revoke one first.")
        repository.add(
            connection,
            id=token_id,
            digest=credentials.digest(secret),
            name=name,
            user_id=user_id,
            role=role,
            created_at=now,
            expires_at=now + seconds,
        )
        shown = _shown(repository.find(connection, id=token_id)[0])
        ledger.record(
            connection,
            "api-token.create",
            id=token_id,
            name=name,
            user=shown["user"],
            role=role,
            expires_at=shown["expires_at"],
        )
    return {**shown, "token": secret}


def list_tokens(folder: DataFolder, caller: Caller) -> ApiTokenList:
    with folder.reading() as connection:
        return {"tokens": [_shown(token) for token in _visible(connection, caller)]}


def revoke_token(folder: DataFolder, caller: Caller, token_id: str) -> ApiToken:
    with folder.transaction() as connection:
        token = next((each for each in _visible(connection, caller) if each.id == token_id), None)
        if token is None:
            raise NotFound("There is no token with this id; see `sealtrace tokens list`.")
        _revoke(connection, token, "on request")
        return _shown(repository.find(connection, id=token_id)[0])


def revoke_all(connection: Connection, account: Account, why: str, roles: Collection[Role]) -> None:
    for token in repository.find(connection, user_id=account.id):
        if token.role in roles:
            _revoke(connection, token, why)


def _holder(connection: Connection, caller: Caller, name: str) -> tuple[int | None, Role]:
    """Read in the transaction, so that no token slips past a change to the account."""
    if name == caller.name and caller.is_owner:
        return None, caller.role
    if name != caller.name and caller.role != "admin":
        raise Forbidden("Only an admin makes tokens for others; leave out the user.")
    account = users.by_name(connection, name) if name.isascii() else None
    if account is None:
        raise NotFound(f"There is no account '{name[:64]}'; see `sealtrace users list`.")
    if account.disabled or account.role is None:
        refusal = Unauthorized if name == caller.name else Conflict
        raise refusal(
            f"'{name}' is disabled or has no role, so can have no token; mend that first."
        )
    return account.id, account.role


def _visible(connection: Connection, caller: Caller) -> list[Token]:
    if caller.role == "admin":
        return repository.find(connection)
    return repository.find(connection, user_id=caller.user_id)


def _revoke(connection: Connection, token: Token, why: str) -> None:
    if token.revoked_at is None:
        repository.revoke(connection, token.id, credentials.now())
        ledger.record(
            connection, "api-token.revoke", id=token.id, name=token.name, user=token.user, why=why
        )


def _is_active(token: Token) -> bool:
    return token.revoked_at is None and credentials.now() < token.expires_at


def _shown(token: Token) -> ApiToken:
    return {
        "id": token.id,
        "name": token.name,
        "user": token.user,
        "role": token.role,
        "status": "active" if _is_active(token) else "revoked" if token.revoked_at else "expired",
        "created_at": iso_second(token.created_at),
        "expires_at": iso_second(token.expires_at),
        "used_at": iso_second(token.used_at) if token.used_at else None,
    }
