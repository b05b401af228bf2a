"""Changes to an account, each with what it means for the sessions, tokens and links."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection

from sealtrace.auth import repository as credentials
from sealtrace.auth.tokens import service as tokens
from sealtrace.auth.users import repository
from sealtrace.auth.users.repository import Account
from sealtrace.errors import Conflict
from sealtrace.ledger import service as ledger
from sealtrace.roles import ROLES, Role, covers


def set_role(connection: Connection, account: Account, role: Role | None) -> None:
    if role == account.role:
        return None
    repository.update(connection, account.id, role=role)
    ledger.record(connection, "user.role", user=account.name, role=role, before=account.role)
    if role is None:
        return _shut_out(connection, account, "the person has no role")
    too_high = [other for other in ROLES if not covers(role, other)]
    tokens.revoke_all(connection, account, "the role changed", too_high)
    # A former admin may have kept the links that they made for others.
    return credentials.remove_made_by(connection, account.id)


def set_disabled(connection: Connection, account: Account, disabled: bool) -> None:
    if disabled == account.disabled:
        return
    repository.update(connection, account.id, disabled=disabled)
    ledger.record(connection, "user.disable" if disabled else "user.enable", user=account.name)
    if disabled:
        _shut_out(connection, account, "the account was disabled")


def set_password(
    connection: Connection, account: Account, password_hash: str | None, keep_tokens: bool = False
) -> None:
    """Whatever the old password opened is closed. `None` leaves the account without one."""
    repository.update(connection, account.id, password_hash=password_hash)
    ledger.record(connection, "user.password" if password_hash else "user.reset", user=account.name)
    _shut_out(connection, account, None if keep_tokens else "the password changed")


def has_admin(connection: Connection) -> bool:
    return any(each.role == "admin" and each.can_sign_in for each in repository.every(connection))


@contextmanager
def keeping_an_admin(connection: Connection, unless: bool) -> Iterator[None]:
    """Fails the transaction if the block takes away the last admin who can sign in."""
    had_one = has_admin(connection)
    yield
    if had_one and not unless and not has_admin(connection):
        raise Conflict("This would leave no admin who can sign in; make someone else one first.")


def _shut_out(connection: Connection, account: Account, why_revoke_tokens: str | None) -> None:
    credentials.remove_all(connection, account.id, "session", "password-link", "browser")
    credentials.remove_made_by(connection, account.id)
    if why_revoke_tokens:
        tokens.revoke_all(connection, account, why_revoke_tokens, ROLES)
