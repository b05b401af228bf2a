"""Takes blocks from an enrolled agent. Nothing here waits for the index."""

import logging
import time
from collections.abc import Iterator

from sealtrace import _engine
from sealtrace.errors import BadInput, Conflict, TooLarge, Unauthorized
from sealtrace.evidence.models import Accepted
from sealtrace.evidence.service import accept_blocks
from sealtrace.fleet import repository, wording
from sealtrace.fleet.repository import Agent
from sealtrace.fleet.schemas import Acknowledgement, HostProblem
from sealtrace.folder import DataFolder

MAX_DECOMPRESSED_BYTES = 64 << 20
# Noting every contact would cost one more sync for each block.
CONTACT_PRECISION_SECONDS = 10

logger = logging.getLogger(__name__)


def identify_agent(folder: DataFolder, credential: str) -> Agent:
    with folder.reading() as connection:
        agent = repository.find_agent(connection, repository.digest(credential))
    if agent is None:
        raise Unauthorized(
            "This server knows no agent with that credential; "
            "check the server's address, or enrol with a new state folder."
        )
    return agent


def upload(
    folder: DataFolder, agent: Agent, body: bytes, lacks_from: int | None = None
) -> Acknowledgement:
    """Store blocks in the agent's log, in order, up to the first that does not continue it."""
    for number, block in _split(body):
        receipt = accept_blocks(folder, agent.log, block)
        if receipt.outcome == "refused":
            raise BadInput(
                f"Block {number} is refused ({receipt.reason}); "
                "check the host's disk, and whatever lies between it and the server."
            )
        if receipt.outcome == "conflict":
            raise _report_conflict(folder, agent, receipt, number)
        if receipt.outcome == "ahead":
            if lacks_from == receipt.log.blocks:
                raise _report_missing(folder, agent, receipt)
            break
    still_missing = agent.missing_from if agent.missing_from == receipt.log.blocks else None
    _note_contact(folder, agent, still_missing)
    return {"log": agent.log, "blocks": receipt.log.blocks}


def _split(body: bytes) -> Iterator[tuple[int, bytes]]:
    measures = _engine.measure_blocks(body)
    if not measures:
        raise BadInput("The upload is empty; send at least one block.")
    if sum(decompressed for _, _, decompressed in measures) > MAX_DECOMPRESSED_BYTES:
        raise TooLarge(
            f"An upload holds at most {MAX_DECOMPRESSED_BYTES >> 20} MiB once decompressed; "
            "send fewer blocks."
        )
    start = 0
    for number, length, _ in measures:
        yield number, body[start : start + length]
        start += length


def _report_conflict(folder: DataFolder, agent: Agent, receipt: Accepted, number: int) -> Conflict:
    with folder.transaction() as connection:
        repository.note_conflict(connection, agent.log, number)
    return _told(receipt, wording.conflict(number), is_news=agent.conflict_at is None)


def _report_missing(folder: DataFolder, agent: Agent, receipt: Accepted) -> Conflict:
    needed = receipt.log.blocks
    _note_contact(folder, agent, needed)
    return _told(receipt, wording.missing_blocks(needed), is_news=agent.missing_from != needed)


def _told(receipt: Accepted, problem: HostProblem, *, is_news: bool) -> Conflict:
    if is_news:
        logger.warning("%s: %s", receipt.log.host, problem["message"])
    return Conflict(problem["message"], code=problem["code"], block=problem["block"])


def _note_contact(folder: DataFolder, agent: Agent, missing_from: int | None) -> None:
    now = int(time.time())
    is_recent = abs(now - (agent.last_contact or 0)) < CONTACT_PRECISION_SECONDS
    if not is_recent or missing_from != agent.missing_from:
        with folder.transaction() as connection:
            repository.note_contact(connection, agent.log, now, missing_from)
