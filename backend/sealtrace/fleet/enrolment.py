"""Tokens, and what they let an agent do: start a log of its own."""

import re
import secrets
import time
from hashlib import sha256

from sqlalchemy import Connection

from sealtrace.clock import iso_second
from sealtrace.errors import BadInput, Conflict, Unauthorized
from sealtrace.evidence import repository as logs
from sealtrace.evidence.models import Log
from sealtrace.evidence.service import add_agent_log
from sealtrace.fleet import repository
from sealtrace.fleet.repository import Token
from sealtrace.fleet.schemas import (
    DEFAULT_TOKEN_SECONDS,
    DEFAULT_TOKEN_USES,
    Enrolment,
    EnrolmentRequest,
    EnrolmentToken,
    TokenRequest,
)
from sealtrace.folder import DataFolder
from sealtrace.text import printable

MAX_USES = 1_000_000
MAX_DAYS = 3650
MAX_NAME_CHARACTERS = 253
KEY_RECORD_BYTES = 60

_NEW_TOKEN = "run `sealtrace hosts token` for a new one"


def create_token(folder: DataFolder, request: TokenRequest) -> EnrolmentToken:
    uses = request.get("uses", DEFAULT_TOKEN_USES)
    seconds = request.get("expires_in_seconds", DEFAULT_TOKEN_SECONDS)
    if not 1 <= uses <= MAX_USES:
        raise BadInput(f"A token cannot have {uses} uses; choose from 1 to {MAX_USES:,}.")
    if not 1 <= seconds <= MAX_DAYS * 86400:
        raise BadInput(f"A token cannot last that long; choose from 1 second to {MAX_DAYS} days.")
    # Hex, because a secret that starts with a dash would read as a flag.
    secret, now = secrets.token_hex(32), int(time.time())
    with folder.transaction() as connection:
        repository.add_token(connection, secret, uses, now, now + seconds)
    return {"token": secret, "uses": uses, "expires_at": iso_second(now + seconds)}


def identify_token(folder: DataFolder, secret: str) -> Token:
    """A spent or expired token passes here, as it may still repeat an enrolment."""
    with folder.reading() as connection:
        return _known_token(connection, repository.digest(secret))


def enrol(folder: DataFolder, token: Token, request: EnrolmentRequest) -> Enrolment:
    """The same request again gets the same answer, and does not spend the token twice."""
    name = _checked_name(request["name"])
    log_id = sha256(_from_hex(request["key_record"], KEY_RECORD_BYTES, "key_record")).hexdigest()
    credential_digest = _from_hex(request["credential_sha256"], 32, "credential_sha256")
    with folder.transaction() as connection:
        agent = repository.find_agent(connection, credential_digest)
        if agent and agent.log == log_id:
            log = _repeated(connection, log_id, name)
        else:
            # Read again: another enrolment may have taken the last use meanwhile.
            _check_usable(_known_token(connection, token.digest))
            if agent:
                raise Conflict("That credential is another log's; enrol with a new state folder.")
            log = add_agent_log(connection, log_id, name)
            repository.add_agent(connection, log_id, credential_digest, token)
        earlier = repository.count_earlier_enrolments(connection, name, log.number)
    return {"name": name, "log": log_id, "earlier_enrolments": earlier}


def _known_token(connection: Connection, digest: bytes) -> Token:
    if token := repository.find_token(connection, digest):
        return token
    raise Unauthorized(f"The enrolment token is missing, or is not this server's; {_NEW_TOKEN}.")


def _check_usable(token: Token) -> None:
    if token.used >= token.uses:
        raise Unauthorized(f"The enrolment token is used up; {_NEW_TOKEN}.")
    if time.time() >= token.expires_at:
        raise Unauthorized(
            f"The enrolment token expired at {iso_second(token.expires_at)}; {_NEW_TOKEN}."
        )


def _repeated(connection: Connection, log_id: str, name: str) -> Log:
    log = logs.find(connection, log_id)
    assert log, "a foreign key ties each agent to its log"
    if log.host != name:
        raise Conflict(
            f"These keys are enrolled as {log.host} already; "
            "repeat with that name, or enrol with a new state folder."
        )
    return log


def _checked_name(name: str) -> str:
    is_plain = name == printable(name) == name.strip() and "\\" not in name
    if not (is_plain and 0 < len(name) <= MAX_NAME_CHARACTERS):
        raise BadInput(
            f"A host's name is 1 to {MAX_NAME_CHARACTERS} visible characters without a backslash; "
            "choose another with --name."
        )
    return name


def _from_hex(text: str, length: int, field: str) -> bytes:
    if not re.fullmatch(f"[0-9a-f]{{{2 * length}}}", text):
        raise BadInput(f"The request's {field} is not {length} bytes in lower-case hex.")
    return bytes.fromhex(text)
