"""Browsers' sessions. Each request reads the account anew, so a change to it counts at once."""

from dataclasses import dataclass, replace

from sqlalchemy import Connection

from sealtrace.actor import acting_as
from sealtrace.auth import repository
from sealtrace.auth.repository import Credential
from sealtrace.auth.schemas import Method
from sealtrace.auth.users import repository as users
from sealtrace.auth.users.repository import Account
from sealtrace.folder import DataFolder
from sealtrace.ledger import service as ledger
from sealtrace.roles import OWNER, Caller

HOUR = 3600
IDLE_SECONDS = 12 * HOUR
# A provider tells us nothing when it removes someone, so we ask it again each day.
LIFETIME_SECONDS: dict[Method, int] = {
    "link": 168 * HOUR,
    "password": 168 * HOUR,
    "oidc": 12 * HOUR,
}
KNOWN_BROWSER_SECONDS = 365 * 24 * HOUR
NOTE_USE_SECONDS = 60


@dataclass(frozen=True)
class Visitor:
    """What a request to sign in brings: its address, and the secrets in its cookies."""

    address: str
    session: str = ""
    browser: str = ""


@dataclass(frozen=True)
class Started:
    caller: Caller
    session: str
    seconds: int
    #: Marks a browser that has given the right password.
    browser: str | None


def start(
    connection: Connection, account: Account | None, method: Method, visitor: Visitor
) -> Started:
    """Without an `account`, the session is the owner's."""
    caller, now, browser = _caller(account), repository.now(), None
    assert caller
    repository.remove_expired(connection)
    if repository.find(connection, "session", visitor.session):
        repository.remove(connection, visitor.session)
    if account:
        users.update(connection, account.id, signed_in_at=now)
    if method == "password":
        if repository.find(connection, "browser", visitor.browser):
            repository.remove(connection, visitor.browser)
        browser = repository.add(connection, "browser", caller.user_id, now + KNOWN_BROWSER_SECONDS)
    with acting_as(caller.actor):
        ledger.record(
            connection, "sign-in", method=method, role=caller.role, address=visitor.address
        )
    seconds = LIFETIME_SECONDS[method]
    session = repository.add(connection, "session", caller.user_id, now + seconds)
    return Started(caller, session, seconds, browser)


def identify(folder: DataFolder, secret: str) -> Caller | None:
    with folder.reading() as connection:
        session = repository.find(connection, "session", secret)
        if session is None or _is_idle(session):
            return None
        caller = _caller(users.by_id(connection, session.user_id) if session.user_id else None)
    if repository.now() - session.used_at >= NOTE_USE_SECONDS:
        repository.note_use(folder, repository.credentials, secret)
    return caller


def end(folder: DataFolder, secret: str) -> None:
    with folder.transaction() as connection:
        if repository.find(connection, "session", secret):
            repository.remove(connection, secret)
            ledger.record(connection, "sign-out")


def is_owner_signed_in(connection: Connection) -> bool:
    live = repository.of_kind(connection, "session")
    return any(session.user_id is None and not _is_idle(session) for session in live)


def _is_idle(session: Credential) -> bool:
    return repository.now() - session.used_at >= IDLE_SECONDS


def _caller(account: Account | None) -> Caller | None:
    if account is None:
        return replace(OWNER, via="session")
    if account.disabled or account.role is None:
        return None
    return Caller(account.name, account.role, account.id, "session")
