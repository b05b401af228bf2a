"""The ways in: the data folder's token, a one-time link, and a password."""

from contextlib import nullcontext

from sqlalchemy import Connection

from sealtrace.actor import acting_as
from sealtrace.auth import attempts, failures, passwords, repository, sessions
from sealtrace.auth.attempts import Attempts
from sealtrace.auth.oidc import repository as providers
from sealtrace.auth.schemas import Invitee, Method, OneTimeLink, PasswordChange, Session
from sealtrace.auth.sessions import Started, Visitor
from sealtrace.auth.users import access
from sealtrace.auth.users import repository as users
from sealtrace.auth.users.repository import Account
from sealtrace.clock import iso_second
from sealtrace.durable import write_private_file
from sealtrace.errors import BadInput, Unauthorized
from sealtrace.folder import CLI_TOKEN_FILE, DataFolder
from sealtrace.masking.service import for_role
from sealtrace.roles import PERMISSIONS, Caller

SIGN_IN_LINK_SECONDS = 24 * 3600


def cli_token(folder: DataFolder) -> str:
    """The token of whoever can read the data folder. A new one signs the owner's browsers out."""
    path = folder.path / CLI_TOKEN_FILE
    if path.exists() and (token := path.read_text(errors="replace").strip()):
        return token
    with folder.transaction() as connection:
        repository.remove_all(connection, None, "session")
    token = repository.new_secret()
    write_private_file(path, f"{token}\n")
    return token


def create_sign_in_link(folder: DataFolder, server_url: str) -> OneTimeLink:
    """A link that signs a browser in as the owner."""
    expires_at = repository.now() + SIGN_IN_LINK_SECONDS
    with folder.transaction() as connection:
        repository.remove_expired(connection)
        code = repository.add(connection, "sign-in-link", None, expires_at)
    # Browsers do not send the fragment, so the code stays out of proxies' logs.
    url = f"{server_url.rstrip('/')}/sign-in#{code}"
    return {"url": url, "code": code, "expires_at": iso_second(expires_at)}


def has_an_admin(folder: DataFolder) -> bool:
    """Whether someone can get in as an admin without a new link."""
    with folder.reading() as connection:
        return sessions.is_owner_signed_in(connection) or access.has_admin(connection)


def describe_session(folder: DataFolder, caller: Caller | None) -> Session:
    with folder.reading() as connection:
        provider = providers.get(connection)
        account = users.by_id(connection, caller.user_id) if caller and caller.user_id else None
        has_passwords = users.any_password(connection)
    method: Method = "link" if account is None else "oidc" if account.issuer else "password"
    return {
        "signed_in": caller is not None,
        "user": None
        if caller is None
        else {
            "name": caller.name,
            "role": caller.role,
            "permissions": list(PERMISSIONS[caller.role]),
            "sees_secrets": for_role(folder, caller.role) is None,
            "method": method,
        },
        "passwords": has_passwords,
        "oidc": provider.label if provider else None,
    }


def sign_in_by_link(folder: DataFolder, code: str, visitor: Visitor) -> Started:
    """A code cannot be guessed, so no limit applies: this way in is always open."""
    with folder.reading() as connection:
        worth_a_write = repository.find(connection, "sign-in-link", code)
    if worth_a_write:
        with folder.transaction() as connection:
            if repository.find(connection, "sign-in-link", code):
                repository.remove(connection, code)
                return sessions.start(connection, None, "link", visitor)
    failures.note(folder, "link", visitor.address, None, "unknown link")
    raise Unauthorized(
        "This sign-in link is used, expired or mistyped; run `sealtrace sign-in` for a new one."
    )


def sign_in_by_password(folder: DataFolder, name: str, password: str, visitor: Visitor) -> Started:
    name = name.strip().lower()
    with folder.reading() as connection:
        account = users.by_name(connection, name)
        browser = repository.find(connection, "browser", visitor.browser)
    is_known = bool(account and browser and browser.user_id == account.id)
    allowances = (
        [attempts.of_known_caller(repository.digest(visitor.browser).hex())]
        if is_known
        else [attempts.of_account(name), attempts.of_address(visitor.address)]
    )
    with folder.shared(Attempts).attempt(*allowances):
        with nullcontext() if is_known else passwords.place_in_queue():
            is_right = passwords.matches(password, account.password_hash if account else None)
        if account and is_right:
            with folder.transaction() as connection:
                if _is_unchanged(connection, account):
                    return sessions.start(connection, account, "password", visitor)
        reason = "unknown name" if account is None else "disabled" if is_right else "wrong password"
        failures.note(folder, "password", visitor.address, name if account else None, reason)
        raise Unauthorized("The name or password is wrong, or the account is disabled; try again.")


def invitee(folder: DataFolder, code: str) -> Invitee:
    with folder.reading() as connection:
        account = _invited(connection, code)
    return {"name": account.name, "role": account.role}


def set_password_by_link(folder: DataFolder, code: str, password: str, visitor: Visitor) -> Started:
    password_hash = passwords.hash_new(password, invitee(folder, code)["name"])
    with folder.transaction() as connection:
        account = _invited(connection, code)
        with acting_as(f"user:{account.name}"):
            access.set_password(connection, account, password_hash)
        return sessions.start(connection, account, "password", visitor)


def change_password(
    folder: DataFolder, caller: Caller, change: PasswordChange, visitor: Visitor
) -> Started:
    """Ends every session of the account, and starts a new one for the caller."""
    with folder.reading() as connection:
        account = users.by_id(connection, caller.user_id) if caller.user_id else None
    if account is None or account.password_hash is None:
        raise BadInput("You sign in without a password here, so there is none to change.")
    try:
        with folder.shared(Attempts).attempt(attempts.of_known_caller(account.name)):
            if not passwords.matches(change["current_password"], account.password_hash):
                failures.note(folder, "password", visitor.address, account.name, "wrong password")
                raise Unauthorized("The current password is wrong; try again.")
    except Unauthorized as error:
        raise BadInput(error.message) from None  # 401 would say that the session has ended
    password_hash = passwords.hash_new(change["password"], account.name)
    with folder.transaction() as connection:
        if not _is_unchanged(connection, account):
            raise Unauthorized("The account has changed meanwhile; sign in again.")
        access.set_password(connection, account, password_hash, keep_tokens=change["keep_tokens"])
        return sessions.start(connection, account, "password", visitor)


def _is_unchanged(connection: Connection, account: Account) -> bool:
    """Hashing takes long enough for an admin to disable or reset the account meanwhile."""
    current = users.by_id(connection, account.id)
    return not current.disabled and current.password_hash == account.password_hash


def _invited(connection: Connection, code: str) -> Account:
    link = repository.find(connection, "password-link", code)
    if link is None or link.user_id is None:
        raise Unauthorized("This link is used, expired or mistyped; ask an admin for a new one.")
    return users.by_id(connection, link.user_id)
