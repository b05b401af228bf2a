"""What a token lets an agent do: start a log of its own."""

import re
from hashlib import sha256

from sqlalchemy import Connection

from sealtrace.actor import acting_as
from sealtrace.alerts import incidents
from sealtrace.alerts.service import raise_findings
from sealtrace.errors import BadInput, Conflict
from sealtrace.evidence import repository as logs
from sealtrace.evidence.models import Log
from sealtrace.evidence.schemas import Finding
from sealtrace.evidence.service import add_agent_log
from sealtrace.fleet import messages, repository, tokens, wording
from sealtrace.fleet.findings import noted_findings
from sealtrace.fleet.live import Fleet
from sealtrace.fleet.repository import Agent, Token
from sealtrace.fleet.schemas import Enrolment, EnrolmentRequest
from sealtrace.folder import DataFolder
from sealtrace.ledger.service import record
from sealtrace.text import printable

MAX_NAME_CHARACTERS = 253
KEY_RECORD_BYTES = 60
#: From weakest to strongest.
ASSURANCES = ("server", "software", "sgx-simulated", "sgx")

# The tag, version 1, algorithm 1, the signer `software`, a depth, and a batch that starts at 0.
_FIRST_KEY_RECORD = re.compile(rb"sealtrace keys\0\0\x01\x01\x02[\0-\x10]\0{8}")


def enrol(folder: DataFolder, token: Token, request: EnrolmentRequest) -> Enrolment:
    """The same request again gets the same answer, and does not spend the token twice."""
    fleet, name = folder.shared(Fleet), _checked_name(request["name"])
    credential_digest = _from_hex(request["credential_sha256"], 32, "credential_sha256")
    agent = Agent(_log_id(request["key_record"]), credential_digest, token.number)
    with acting_as(f"agent:{name}"):
        with folder.transaction() as connection:
            if known := repository.find_agent(connection, credential_digest):
                log = _repeated(connection, known, agent, name)
            else:
                # Read again: another enrolment may have taken the last use meanwhile.
                tokens.check_usable(tokens.known_token(connection, token.digest))
                log = _register(connection, agent, name)
            earlier = repository.earlier_holders(connection, log)
            found = noted_findings(connection, log)
        fleet.add(known or agent, log)
        raise_findings(folder, found, now=fleet.clock.now())
    receipt = messages.receipt(folder, log, fleet.clock.now()).hex()
    return {"name": name, "log": log.id, "earlier_enrolments": len(earlier), "receipt": receipt}


def _register(connection: Connection, agent: Agent, name: str) -> Log:
    log = add_agent_log(connection, agent.log, name)
    repository.add_agent(connection, agent)
    earlier = repository.earlier_holders(connection, log)
    record(
        connection,
        "host.enrol",
        log=log.id,
        host=name,
        assurance=log.assurance,
        token=agent.token,
        earlier_enrolments=len(earlier),
    )
    if earlier:
        incidents.add(connection, log.id, _suspicion(log, earlier, agent.token))
    return log


def _suspicion(log: Log, earlier: list[Log], token: int) -> Finding:
    strongest = max(earlier, key=lambda other: ASSURANCES.index(other.assurance))
    if ASSURANCES.index(strongest.assurance) > ASSURANCES.index(log.assurance):
        return wording.lower_assurance(log, strongest, token)
    return wording.re_enrolment(log, earlier[-1], token)


def _repeated(connection: Connection, known: Agent, asked: Agent, name: str) -> Log:
    if known.log != asked.log:
        raise Conflict("That credential is another log's; enrol with a new state folder.")
    log = logs.find(connection, known.log)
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


def _log_id(key_record: str) -> str:
    encoded = _from_hex(key_record, KEY_RECORD_BYTES, "key_record")
    if not _FIRST_KEY_RECORD.match(encoded):
        raise BadInput(
            "The request's key_record is not the first of a software signer; "
            "if the agent is newer than this server, upgrade the server."
        )
    return sha256(encoded).hexdigest()


def _from_hex(text: str, length: int, field: str) -> bytes:
    if not re.fullmatch(f"[0-9a-f]{{{2 * length}}}", text):
        raise BadInput(f"The request's {field} is not {length} bytes in lower-case hex.")
    return bytes.fromhex(text)
