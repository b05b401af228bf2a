"""Custos's centralised audit: a signed challenge, a signed response, and a signed result.

The response is a new block that holds the challenge. Its signature and its link to the blocks
before it show that the host had sealed exactly these when it heard the nonce.

Those that change a `LiveHost` need `Fleet.lock`.
"""

import os

from sealtrace.actor import current_actor
from sealtrace.clock import iso_millisecond
from sealtrace.errors import Conflict
from sealtrace.evidence.lifecycle import Event, details
from sealtrace.evidence.models import BlockNote
from sealtrace.evidence.schemas import BlockSpan
from sealtrace.evidence.wording import name_blocks
from sealtrace.fleet import messages, repository
from sealtrace.fleet.live import Fleet, LiveHost, OpenChallenge
from sealtrace.fleet.messages import Demand
from sealtrace.fleet.schemas import Challenge, ChallengeList
from sealtrace.folder import DataFolder
from sealtrace.ledger.service import note

#: A backlog excuses a host for no longer, however it trickles.
LONGEST_DRAIN_SECONDS = 3600


def demand(folder: DataFolder, log_id: str | None) -> list[tuple[LiveHost, OpenChallenge]]:
    """Challenge one host now, or all that should be running. The watchdog keeps the time."""
    fleet = folder.shared(Fleet)
    if log_id is None:
        hosts = [host for host in fleet.hosts() if host.is_running and not host.revocation]
    else:
        hosts = [fleet.host(log_id)]
        if hosts[0].revocation:
            raise Conflict(f"{hosts[0].name} is out of service, so it takes no challenges.")
    note(folder, "host.challenge", log=log_id, hosts=len(hosts))
    with fleet.lock:
        return [(host, issue(fleet, host, on_demand=True)) for host in hosts]


def list_challenges(folder: DataFolder, log_id: str) -> ChallengeList:
    """Newest first."""
    fleet = folder.shared(Fleet)
    host = fleet.host(log_id)
    with fleet.judging, folder.reading() as connection:
        saved = repository.list_challenges(connection, log_id)
        with fleet.lock:
            pending = [host.challenge.shown] if host.challenge else []
            return {"challenges": [*pending, *reversed(host.unsaved.challenges), *saved]}


def issue(fleet: Fleet, host: LiveHost, *, on_demand: bool) -> OpenChallenge:
    """A host has one open challenge. A person's takes the place of the timer's."""
    if host.challenge and (host.challenge.shown["on_demand"] or not on_demand):
        return host.challenge
    shown = Challenge(
        id=os.urandom(32).hex(),
        log=host.log.id,
        host=host.name,
        status="pending",
        on_demand=on_demand,
        issued_at=iso_millisecond(fleet.clock.now()),
        issued_by=current_actor() if on_demand else "server",
        first=host.blocks,
        block=None,
        seconds=None,
        reason=None,
    )
    host.challenge = OpenChallenge(shown, fleet.clock.steady())
    host.wake()
    return host.challenge


def response_in(folder: DataFolder, host: LiveHost, block: BlockNote) -> Demand | None:
    """The open challenge, if this block holds it as we signed it. Call it without the lock."""
    if not (challenge := host.challenge) or block.number < challenge.shown["first"]:
        return None
    for sealed in details(block, Event.CHALLENGE):
        sent = messages.read_challenge(sealed, host.log.id)
        if sent and sent.nonce == challenge.nonce:
            # An agent seals a nonce once, so a block costs us one signature at most.
            return sent if messages.is_ours(folder, sent) else None
    return None


def take_response(host: LiveHost, sent: Demand, block: int, steady: float) -> None:
    if (challenge := host.challenge) and challenge.nonce == sent.nonce:
        assert host.seen.coverage, "it has this very block"
        host.seen.coverage.prove_fresh(sent.time, host.unsaved.trail)
        host.seen.answered = block
        passed: Challenge = {**challenge.shown, "status": "passed", "block": block}
        _decide(host, challenge, {**passed, "seconds": round(steady - challenge.issued, 3)})


def notice_contradiction(host: LiveHost) -> None:
    """The timer's stays open: a conflict that is known raises nothing when it is sent again."""
    if host.challenge and host.challenge.shown["on_demand"]:
        fail(host, "The host sent a block that contradicts its log.")


def notice_hole(host: LiveHost, lost: BlockSpan) -> None:
    fail(host, f"The host no longer has {name_blocks(lost)}.")


def notice_progress(host: LiveHost, steady: float) -> None:
    """After an upload with new blocks, none of which answered."""
    if not (challenge := host.challenge):
        return
    if not (challenge.shown["on_demand"] or host.is_running):
        host.challenge = None
    elif host.has_backlog and steady - challenge.issued < LONGEST_DRAIN_SECONDS:
        challenge.waited = 0


def fail(host: LiveHost, reason: str) -> None:
    if challenge := host.challenge:
        _decide(host, challenge, {**challenge.shown, "status": "failed", "reason": reason})


def _decide(host: LiveHost, challenge: OpenChallenge, decided: Challenge) -> None:
    challenge.shown = host.result = host.seen.last_challenge = decided
    host.unsaved.challenges.append(decided)
    host.challenge, host.changed = None, True
    host.wake()
