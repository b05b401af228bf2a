"""The audits' findings: what happened, whose word that is, and what to do."""

from collections.abc import Sequence

from sealtrace.alerts.incidents import NOT_AUDITING, PEER_SILENT, UNSHIPPED
from sealtrace.audits.repository import Result
from sealtrace.clock import iso_millisecond, iso_second
from sealtrace.evidence.schemas import BlockSpan, Finding, Verdict
from sealtrace.evidence.wording import counted, name_blocks
from sealtrace.fleet.live import LiveHost

TAMPERED, ROLLBACK = "audit-tampered", "audit-rollback"
FALSE_ACCUSATION, WITHHELD = "false-accusation", "replica-withheld"

SILENCES = {
    "unreachable": "Its address could not be reached.",
    "timeout": "It did not answer in time.",
    "refused": "It refused the challenge.",
    "invalid": "It sent something other than its signed answer.",
    "spool-full": "It said that its spool is full.",
    "unsound": "The blocks that it sent were not sound, by the auditor's word.",
}
DEPARTURE = "Its log does not continue a head that it signed earlier."
OTHER_HEAD = "The head that it signed is not the server's block of that number."
REFUTED = "The audited host did not sign what the auditor claims."

_DAMAGES = {
    "changed": "changed",
    "missing": "missing",
    "misplaced": "out of place",
    "cut-off": "cut short",
    "unlinked": "not linked to the blocks before",
}
_NAMED_HOSTS = 5
_FORK_REMEDY = (
    "Find out whether the host was restored from a snapshot or cloned; if not, treat it as broken "
    "into. `sealtrace recover {}` keeps what its peers hold of the other history, and names the "
    "block at which the two part."
)


def faults(found: Sequence[tuple[str, int, int]]) -> str:
    damage, first, end = found[0]
    blocks = name_blocks({"first": first, "last": max(end - 1, first)})
    return f"{blocks.capitalize()}: {_DAMAGES[damage]}{', and more' if found[1:] else ''}."


def admitted(
    host: LiveHost, auditor: LiveHost, damage: str, blocks: BlockSpan, result: Result
) -> Finding:
    message = (
        f"In an audit by {auditor.name}, the host's own trusted core found {name_blocks(blocks)} "
        f"of its spool {_DAMAGES[damage]}, and signed that. {_proof(auditor, result)}"
    )
    remedy = (
        "Unless its disk is failing, treat the host as broken into, and read these blocks first. "
        f"If the server lacks them, run `sealtrace recover {_id(host)}`."
    )
    return _finding(host, TAMPERED, message, remedy, blocks, "tampered", before=result.time)


def departed(
    host: LiveHost, auditor: LiveHost, is_shorter: bool, blocks: int, result: Result
) -> Finding:
    last = max(blocks - 1, 0)
    first = min(0 if result.head is None else result.head + 1, last)
    message = (
        f"The host signed for a log up to block {last}, and later told {auditor.name} of one that "
        f"{'ends before it' if is_shorter else 'has another block there'}: it was rolled back or "
        f"cloned. {_proof(auditor, result)}"
    )
    remedy, span = _FORK_REMEDY.format(_id(host)), BlockSpan(first=first, last=last)
    return _finding(host, ROLLBACK, message, remedy, span, before=result.time)


def other_head(host: LiveHost, auditor: LiveHost, result: Result) -> Finding:
    message = (
        f"The host signed one block {result.head} for {auditor.name}, and this server holds "
        f"another: it was rolled back or cloned, or keeps two histories. {_proof(auditor, result)}"
    )
    remedy = _FORK_REMEDY.format(_id(host))
    return _finding(host, ROLLBACK, message, remedy, _one(result.head or 0), before=result.time)


def false_accusation(
    auditor: LiveHost, audited: LiveHost | None, block: int, record: int
) -> Finding:
    claim = f"an answer that {audited.name} never signed" if audited else "no audit's result at all"
    message = (
        f"In record {record} the host sealed as an audit's result {claim}. No honest core does "
        "that, and the claim is held against nobody else."
    )
    remedy = "Treat this host as broken into: revoke its key, which also takes it off the roster."
    return _finding(auditor, FALSE_ACCUSATION, message, remedy, _one(block))


def contradicted(accused: list[str], fellows: list[str], count: int, since: float) -> str:
    message = (
        f"Since {iso_second(since)} the host has reported {counted(count, 'audit')} of "
        f"{_listed(accused)} as unanswered, while other auditors got signed answers."
    )
    return f"{message} So did {_listed(fellows)}." if fellows else message


def peer_silent(host: LiveHost, auditors: list[str], since: float) -> Finding:
    message = (
        f"The host has not answered the audits of {_listed(auditors)}, nor this server's own "
        f"challenge, and its last block came at {iso_second(since)}: its agent was killed or "
        "frozen, or the host is down or cut off."
    )
    remedy = (
        "Check that the host is up, then run `sealtrace-agent status` on it. If nobody stopped the "
        f"agent, treat the host as broken into, and run `sealtrace recover {_id(host)}`."
    )
    return _finding(host, PEER_SILENT, message, remedy, _one(host.blocks), after=since)


def unshipped(host: LiveHost, witnessed: int, since: float | None) -> Finding:
    blocks = BlockSpan(first=host.blocks, last=witnessed - 1)
    message = (
        f"The host signed for {name_blocks(blocks)} in its peers' audits, but has not sent them "
        "here: it is cut off from this server, holds them back, or has lost them."
    )
    remedy = f"Run `sealtrace recover {_id(host)}` while its peers still hold the replicas."
    return _finding(host, UNSHIPPED, message, remedy, blocks, after=since)


def not_auditing(host: LiveHost, how: str, block: int, since: float | None) -> Finding:
    message = f"The host sends blocks, but {how}, so other hosts are audited less than is planned."
    remedy = (
        "Run `sealtrace-agent status` on it. If nobody changed its `peer_listen` or `signer`, "
        "treat the host as broken into."
    )
    return _finding(host, NOT_AUDITING, message, remedy, _one(block), after=since)


def withheld(peer: LiveHost, owner: LiveHost, blocks: list[BlockSpan], result: Result) -> Finding:
    message = (
        f"The host confirmed that it keeps {name_blocks(*blocks)} of {owner.name}, but could not "
        f"produce them when asked. {_proof(peer, result)}"
    )
    remedy = (
        "Unless its disk failed, or its state was restored or cleared by hand, treat it as broken "
        f"into, and as working with whoever attacked {owner.name}."
    )
    return _finding(peer, WITHHELD, message, remedy, _one(result.block), after=result.time)


def _proof(auditor: LiveHost, result: Result) -> str:
    return f"The proof is record {result.record} of log {_id(auditor)}."


def _listed(names: list[str]) -> str:
    more = len(names) - _NAMED_HOSTS
    return ", ".join(sorted(names)[:_NAMED_HOSTS]) + (f" and {more:,} more" if more > 0 else "")


def _id(host: LiveHost) -> str:
    return host.log.id[:16]


def _one(block: int) -> BlockSpan:
    return {"first": block, "last": block}


def _finding(
    host: LiveHost,
    kind: str,
    message: str,
    remedy: str,
    blocks: BlockSpan,
    verdict: Verdict = "suspicious",
    *,
    after: float | None = None,
    before: float | None = None,
) -> Finding:
    provable = "No block of this log is on the server yet."
    if host.blocks:
        stored = name_blocks({"first": 0, "last": host.blocks - 1})
        provable = (
            f"What this server holds of {stored} was verified, and the host cannot change it."
        )
    return Finding(
        verdict=verdict,
        kind=kind,
        message=message,
        host=host.name,
        log=host.log.id,
        blocks=blocks,
        segment=None,
        offset=None,
        after=iso_millisecond(after) if after else None,
        before=iso_millisecond(before) if before else None,
        still_provable=provable,
        remedy=remedy,
    )
