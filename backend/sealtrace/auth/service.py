"""Makes and checks credentials."""

import secrets
import time
from datetime import UTC, datetime

from sealtrace.auth import repository
from sealtrace.auth.schemas import SignInLink
from sealtrace.durable import write_private_file
from sealtrace.errors import Unauthorized
from sealtrace.folder import CLI_TOKEN_FILE, DataFolder

CODE_SECONDS = 24 * 3600
SESSION_SECONDS = 14 * 24 * 3600


def cli_token(folder: DataFolder) -> str:
    """The token of whoever can read the data folder, made on first use."""
    path = folder.path / CLI_TOKEN_FILE
    if path.exists() and (token := path.read_text(errors="replace").strip()):
        return token
    token = _new_secret()
    write_private_file(path, f"{token}\n")
    return token


def create_sign_in_link(folder: DataFolder, server_url: str) -> SignInLink:
    code, expires_at = _new_secret(), _now() + CODE_SECONDS
    with folder.transaction() as connection:
        repository.remove_expired(connection, _now())
        repository.add(connection, "code", code, expires_at)
    return {
        # Browsers do not send the fragment, so the code stays out of proxies' logs.
        "url": f"{server_url.rstrip('/')}/sign-in#{code}",
        "code": code,
        "expires_at": f"{datetime.fromtimestamp(expires_at, UTC):%Y-%m-%dT%H:%M:%SZ}",
    }


def sign_in(folder: DataFolder, code: str) -> str:
    """Use up a code, and return the secret of a new session."""
    with folder.transaction() as connection:
        if not repository.is_valid(connection, "code", code, _now()):
            raise Unauthorized(
                "This sign-in link is used, expired or mistyped; "
                "run `sealtrace sign-in` for a new one."
            )
        repository.remove(connection, code)
        session = _new_secret()
        repository.add(connection, "session", session, _now() + SESSION_SECONDS)
    return session


def sign_out(folder: DataFolder, session: str) -> None:
    with folder.transaction() as connection:
        repository.remove(connection, session)


def is_signed_in(folder: DataFolder, session: str) -> bool:
    with folder.reading() as connection:
        return repository.is_valid(connection, "session", session, _now())


def is_anyone_signed_in(folder: DataFolder) -> bool:
    with folder.reading() as connection:
        return repository.has_any(connection, "session", _now())


def _new_secret() -> str:
    # Hex, because a secret that starts with a dash would read as a flag.
    return secrets.token_hex(32)


def _now() -> int:
    return int(time.time())
