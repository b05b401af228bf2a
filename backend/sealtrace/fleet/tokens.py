"""Enrolment tokens: `st1.SECRET.SERVER_KEY.TLS_PIN`, each part in hex.

The last two parts are public. They let an agent know the server before it tells the secret.
"""

import re
import secrets
import time
from dataclasses import replace

from sqlalchemy import Connection

from sealtrace import install
from sealtrace.actor import current_actor
from sealtrace.auth.repository import digest
from sealtrace.clock import iso_second
from sealtrace.errors import BadInput, NotFound, Unauthorized
from sealtrace.fleet import repository
from sealtrace.fleet.repository import Token
from sealtrace.fleet.schemas import (
    DEFAULT_TOKEN_SECONDS,
    DEFAULT_TOKEN_USES,
    EnrolmentToken,
    TokenList,
    TokenRequest,
    TokenStatus,
    TokenSummary,
)
from sealtrace.fleet.wording import checked_remark
from sealtrace.folder import DataFolder
from sealtrace.ledger.key import server_key
from sealtrace.ledger.service import record
from sealtrace.network.tls import own_tls_pin
from sealtrace.settings.definitions import checked
from sealtrace.settings.service import current

MAX_USES = 1_000_000
MAX_DAYS = 3650

_BEARER = re.compile(r"st1\.([0-9a-f]{64})(?:\.[0-9a-f]{64}){2}|([0-9a-f]{64})")
_NEW_TOKEN = "run `sealtrace hosts token` for a new one"


def create_token(
    folder: DataFolder, request: TokenRequest, own_url: str | None = None, own_tls: bool = False
) -> EnrolmentToken:
    """`own_url` is where the caller reached the server, and `own_tls` whether it is self-signed."""
    uses = request.get("uses", DEFAULT_TOKEN_USES)
    seconds = request.get("expires_in_seconds", DEFAULT_TOKEN_SECONDS)
    note = checked_remark(request.get("note", ""), "note")
    if not 1 <= uses <= MAX_USES:
        raise BadInput(f"A token cannot have {uses} uses; choose from 1 to {MAX_USES:,}.")
    if not 1 <= seconds <= MAX_DAYS * 86400:
        raise BadInput(f"A token cannot last that long; choose from 1 second to {MAX_DAYS} days.")
    url = _checked_url(request.get("server_url")) or current(folder)["public_url"] or own_url
    secret, pin, now = secrets.token_hex(32), own_tls_pin(folder), int(time.time())
    text = f"st1.{secret}.{server_key(folder).public.hex()}.{pin}"
    command = install.command(url, text, pin if own_tls else None) if url else None
    with folder.transaction() as connection:
        token = repository.add_token(
            connection,
            secret,
            note=note,
            uses=uses,
            created_at=now,
            created_by=current_actor(),
            expires_at=now + seconds,
        )
        expires_at = iso_second(token.expires_at)
        record(
            connection,
            "token.create",
            token=token.number,
            uses=uses,
            expires_at=expires_at,
            note=note,
        )
    return {**_summary(token), "token": text, "command": command}


def list_tokens(folder: DataFolder) -> TokenList:
    with folder.reading() as connection:
        return {"tokens": [_summary(token) for token in repository.list_tokens(connection)]}


def revoke_token(folder: DataFolder, number: int) -> TokenSummary:
    """The hosts that it has enrolled are not affected."""
    with folder.transaction() as connection:
        token = repository.find_token(connection, number=number) if 0 < number < 2**63 else None
        if token is None:
            raise NotFound(f"There is no token {number}; `sealtrace hosts tokens` lists them.")
        if not token.revoked:
            repository.revoke_token(connection, number)
            record(connection, "token.revoke", token=number, used=token.used)
    return _summary(replace(token, revoked=True))


def identify_token(folder: DataFolder, bearer: str) -> Token:
    """A spent or expired token passes here, as it may still repeat an enrolment."""
    if not (found := _BEARER.fullmatch(bearer)):
        raise _unknown()
    with folder.reading() as connection:
        return known_token(connection, digest(found[1] or found[2]))


def known_token(connection: Connection, digest: bytes) -> Token:
    token = repository.find_token(connection, digest=digest)
    if token is None:
        raise _unknown()
    if token.revoked:
        raise Unauthorized(f"The enrolment token is revoked; {_NEW_TOKEN}.")
    return token


def check_usable(token: Token) -> None:
    match _status(token):
        case "used-up":
            raise Unauthorized(f"The enrolment token is used up; {_NEW_TOKEN}.")
        case "expired":
            when = iso_second(token.expires_at)
            raise Unauthorized(f"The enrolment token expired at {when}; {_NEW_TOKEN}.")


def _unknown() -> Unauthorized:
    return Unauthorized(f"The enrolment token is missing, or is not this server's; {_NEW_TOKEN}.")


def _checked_url(url: str | None) -> str | None:
    try:
        return str(checked("public_url", url)) if url else None
    except BadInput:
        raise BadInput("That is not a server address; write it like https://host:8470.") from None


def _status(token: Token) -> TokenStatus:
    if token.revoked:
        return "revoked"
    if token.used >= token.uses:
        return "used-up"
    return "expired" if time.time() >= token.expires_at else "usable"


def _summary(token: Token) -> TokenSummary:
    return TokenSummary(
        id=token.number,
        status=_status(token),
        note=token.note,
        uses=token.uses,
        used=token.used,
        created_at=iso_second(token.created_at),
        created_by=token.created_by,
        expires_at=iso_second(token.expires_at),
    )
