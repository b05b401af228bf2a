"""What admins do to accounts."""

import re

from sqlalchemy import Connection

from sealtrace.auth import passwords
from sealtrace.auth import repository as credentials
from sealtrace.auth.users import access, repository
from sealtrace.auth.users.repository import Account
from sealtrace.auth.users.schemas import (
    Invitation,
    NewUser,
    PasswordReset,
    Status,
    User,
    UserChange,
    UserList,
)
from sealtrace.clock import iso_second
from sealtrace.errors import BadInput, Conflict, NotFound
from sealtrace.folder import DataFolder
from sealtrace.ledger import service as ledger
from sealtrace.roles import Caller

# ASCII only, so that no two names look alike in the ledger.
NAME = re.compile(r"[a-z0-9][a-z0-9._@+-]{0,63}")
RESERVED_NAMES = ("owner", "server", "agent", "stranger")
LINK_SECONDS = 3 * 24 * 3600


def list_users(folder: DataFolder) -> UserList:
    with folder.reading() as connection:
        links = _link_expiries(connection)
        return {"users": [_shown(account, links) for account in repository.every(connection)]}


def add_user(folder: DataFolder, caller: Caller, new: NewUser, server_url: str) -> Invitation:
    name = new["name"].strip().lower()
    if not NAME.fullmatch(name):
        raise BadInput("A name has up to 64 letters, digits and . _ @ + -; write it like ada.king.")
    if name in RESERVED_NAMES:
        raise BadInput(f"The ledger uses the name '{name}' for something else; choose another.")
    password_hash = passwords.hash_new(new["password"], name) if "password" in new else None
    with folder.transaction() as connection:
        if repository.by_name(connection, name):
            raise Conflict(f"There is an account '{name}' already; choose another name.")
        account = repository.add(
            connection,
            name=name,
            role=new["role"],
            password_hash=password_hash,
            created_at=credentials.now(),
        )
        ledger.record(connection, "user.add", user=name, role=new["role"])
        return _invite(connection, caller, account, server_url)


def reset_password(
    folder: DataFolder, caller: Caller, name: str, reset: PasswordReset, server_url: str
) -> Invitation:
    """The old password, sessions and tokens stop working now, not when the link is used."""
    password = reset.get("password")
    password_hash = None if password is None else passwords.hash_new(password, name.lower())
    with folder.transaction() as connection:
        account = _existing(connection, name)
        if account.issuer:
            raise Conflict(f"'{account.name}' signs in at {account.issuer}; reset it there.")
        if account.disabled:
            raise Conflict(f"'{account.name}' is disabled; enable the account first.")
        if account.id == caller.user_id:
            raise Conflict("A reset would sign you out; change your password on your account page.")
        access.set_password(connection, account, password_hash)
        return _invite(connection, caller, repository.by_id(connection, account.id), server_url)


def change_user(folder: DataFolder, name: str, change: UserChange) -> User:
    with folder.transaction() as connection:
        account = _existing(connection, name)
        if "role" in change and account.issuer:
            raise Conflict(
                f"The role of '{account.name}' follows their groups at {account.issuer}; "
                "change it there."
            )
        with access.keeping_an_admin(connection, unless=change.get("force", False)):
            access.set_role(connection, account, change.get("role", account.role))
            access.set_disabled(connection, account, change.get("disabled", account.disabled))
        return _shown(repository.by_id(connection, account.id), _link_expiries(connection))


def _existing(connection: Connection, name: str) -> Account:
    if NAME.fullmatch(name.lower()) and (account := repository.by_name(connection, name.lower())):
        return account
    raise NotFound(f"There is no account '{name[:64]}'; see `sealtrace users list`.")


def _invite(connection: Connection, caller: Caller, account: Account, url: str) -> Invitation:
    if account.password_hash:
        return {"user": _shown(account, {}), "link": None}
    expires_at = credentials.now() + LINK_SECONDS
    code = credentials.add(connection, "password-link", account.id, expires_at, caller.user_id)
    return {
        "user": _shown(account, {account.id: expires_at}),
        "link": {
            "url": f"{url.rstrip('/')}/set-password#{code}",
            "code": code,
            "expires_at": iso_second(expires_at),
        },
    }


def _link_expiries(connection: Connection) -> dict[int | None, int]:
    links = credentials.of_kind(connection, "password-link")
    return {link.user_id: link.expires_at for link in links}


def _shown(account: Account, link_expiries: dict[int | None, int]) -> User:
    link_expires_at = link_expiries.get(account.id)
    return {
        "name": account.name,
        "role": account.role,
        "status": _status(account, link_expires_at is not None),
        "issuer": account.issuer,
        "created_at": iso_second(account.created_at),
        "signed_in_at": iso_second(account.signed_in_at) if account.signed_in_at else None,
        "link_expires_at": iso_second(link_expires_at) if link_expires_at else None,
    }


def _status(account: Account, has_link: bool) -> Status:
    if account.disabled:
        return "disabled"
    if account.can_sign_in:
        return "active"
    return "invited" if has_link else "no-access"
