"""The fleet's findings: what happened, what is still provable, and what to do."""

from sealtrace.clock import iso_millisecond, iso_second
from sealtrace.errors import BadInput
from sealtrace.evidence.models import Log
from sealtrace.evidence.schemas import BlockSpan, Finding, Verdict
from sealtrace.evidence.wording import counted, name_blocks
from sealtrace.fleet.messages import Receipt
from sealtrace.fleet.schemas import Challenge, Revocation
from sealtrace.text import printable

MAX_REMARK_CHARACTERS = 500

_INSPECT = (
    "Check that the host is up and can reach this server, then run `sealtrace-agent status` on it. "
    "If nobody stopped the agent, treat the host as broken into, and read its last events. "
    "If it is gone for good, retire it with `sealtrace hosts revoke --retire`."
)
_PRESERVE = (
    "Keep a copy of the data folder as it is now, and find out who put an older one in its place. "
    "To go back to a backup on purpose, use `sealtrace restore`, which declares it."
)


def checked_remark(text: str, what: str) -> str:
    text = text.strip()
    if len(text) > MAX_REMARK_CHARACTERS or text != printable(text):
        raise BadInput(
            f"A {what} is one line of at most {MAX_REMARK_CHARACTERS} visible characters; "
            "write it more plainly."
        )
    return text


def silent(log: Log, since: float, *, stopped: bool) -> Finding:
    if not log.blocks:
        message = f"The host enrolled at {iso_second(since)}, and has never sent a block."
    elif stopped:
        message = f"The agent was stopped at {iso_second(since)}, and has not started again."
    else:
        message = (
            f"The host has sent no block since {iso_second(since)}, and no clean stop has "
            "arrived: its agent was killed, or the host is down or cut off."
        )
    return _finding(
        log, "silent", message, _INSPECT, _one(log.blocks), after=iso_millisecond(since)
    )


def unanswered(log: Log, challenge: Challenge, seconds: float, *, stopped: bool) -> Finding:
    message = (
        f"The host did not answer the challenge of {challenge['issued_at']} within "
        f"{seconds:g} s, so it has not shown that its log is whole and still being sealed."
    )
    if stopped:
        message += " Its agent had stopped cleanly, as for a reboot."
    blocks, after = _one(log.blocks), challenge["issued_at"]
    return _finding(log, "unanswered-challenge", message, _INSPECT, blocks, after=after)


def missing_blocks(log: Log, now: float) -> Finding:
    message = (
        f"The host sealed block {log.blocks}, but neither its spool nor this server has it, "
        "and its later keys cannot be traced across the hole, so no more blocks can be stored."
    )
    remedy = (
        "If nobody deleted files in the agent's state folder, treat the host as broken into. "
        "Then revoke it, and run `sealtrace-agent enrol --replace` on it."
    )
    return _finding(
        log, "missing-blocks", message, remedy, _one(log.blocks), after=iso_millisecond(now)
    )


def re_enrolment(log: Log, earlier: Log, token: int) -> Finding:
    message = (
        f"A new agent enrolled under this name with token {token}, while the enrolment of "
        f"{iso_second(earlier.created_at)} (log {earlier.id[:16]}) was still in service."
    )
    return _second_enrolment(log, earlier, "re-enrolment", message)


def lower_assurance(log: Log, earlier: Log, token: int) -> Finding:
    message = (
        f"A new agent enrolled under this name with token {token} at the assurance "
        f"`{log.assurance}`, below the `{earlier.assurance}` of log {earlier.id[:16]}, "
        "which was still in service."
    )
    return _second_enrolment(log, earlier, "lower-assurance", message)


def _second_enrolment(log: Log, earlier: Log, kind: str, message: str) -> Finding:
    remedy = (
        "If the host was rebuilt, retire its earlier enrolment: `sealtrace hosts revoke "
        f"{earlier.id[:16]} --retire`. If not, revoke the new one and its token, and find out "
        "who had the token."
    )
    at = iso_millisecond(log.created_at)
    finding = _finding(log, kind, message, remedy, _one(0), after=at, before=at)
    finding["still_provable"] = (
        "Each log proves what its own keys sealed. Nothing shows that both are the same machine's."
    )
    return finding


def revoked_key(log: Log, revocation: Revocation) -> Finding:
    first = revocation["from_block"] or 0
    blocks = BlockSpan(first=first, last=log.blocks - 1)
    message = (
        f"The key that sealed {name_blocks(blocks)} was revoked by {revocation['by']} at "
        f"{revocation['at']} ({revocation['reason']})."
    )
    remedy = "Read the events in these blocks as the word of whoever held the key."
    return _finding(log, "revoked-key", message, remedy, blocks)


def store_rolled_back(log: Log, receipt: Receipt) -> Finding:
    promise = f"The host holds this server's signed receipt of {iso_second(receipt.time)} for"
    if receipt.blocks > log.blocks:
        blocks = BlockSpan(first=log.blocks, last=receipt.blocks - 1)
        fault = f"{counted(receipt.blocks, 'block')}, but the store had only {log.blocks:,}"
    else:
        blocks = _one(log.blocks - 1)
        fault = f"another block {log.blocks - 1} than the store has"
    message = f"{promise} {fault}: the store was rolled back, and no restore was declared."
    finding = _finding(log, "store-rolled-back", message, _PRESERVE, blocks, verdict="tampered")
    finding["still_provable"] += " Blocks that the host sends again carry its own signatures."
    return finding


def conflicting_checkpoint(witness: Log, now: float) -> Finding:
    """It is the server's fault, so all the hosts that show it join one alert."""
    message = (
        f"{witness.host} holds a checkpoint that this server signed, but that its ledger does not "
        "lead to: the ledger was rewritten or rolled back, and no restore was declared."
    )
    at = iso_millisecond(now)
    finding = _finding(
        witness, "conflicting-checkpoint", message, _PRESERVE, None, "tampered", before=at
    )
    provable = (
        "Hosts' blocks still verify by their own keys. The ledger's record of custody does not."
    )
    return {**finding, "log": None, "host": None, "still_provable": provable}


def _one(block: int) -> BlockSpan:
    return {"first": block, "last": block}


def _finding(
    log: Log,
    kind: str,
    message: str,
    remedy: str,
    blocks: BlockSpan | None,
    verdict: Verdict = "suspicious",
    *,
    after: str | None = None,
    before: str | None = None,
) -> Finding:
    if sound := blocks["first"] if blocks else 0:
        earlier = name_blocks({"first": 0, "last": sound - 1})
        provable = (
            f"What this server holds of {earlier} was verified, and the host cannot change it."
        )
    else:
        provable = "No earlier block of this log is on the server."
    return Finding(
        verdict=verdict,
        kind=kind,
        message=message,
        host=log.host,
        log=log.id,
        blocks=blocks,
        segment=None,
        offset=None,
        after=after,
        before=before,
        still_provable=provable,
        remedy=remedy,
    )
