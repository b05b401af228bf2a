"""The long poll, by which the server reaches an agent over the agent's own connection.

A waiting request holds no thread.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from anyio import to_thread

from sealtrace.agents import rollback, uploads
from sealtrace.agents.admission import Admission
from sealtrace.audits.live import Audits
from sealtrace.checkpoints import service as checkpoints
from sealtrace.errors import BadInput, SealtraceError
from sealtrace.fleet import messages
from sealtrace.fleet.live import Fleet, LiveHost, OpenChallenge, Report
from sealtrace.fleet.messages import Receipt
from sealtrace.fleet.schemas import Challenge, News, PollRequest, TemplatesReport
from sealtrace.folder import DataFolder
from sealtrace.ledger import notes
from sealtrace.reduction.offers import Offers
from sealtrace.text import printable

LONGEST_WAIT_SECONDS = 10
#: An offer may have been lost on its way, but repeating it at once would make a busy loop.
REPEAT_SECONDS = 1
MAX_LABEL_CHARACTERS = 64
MAX_ERROR_CHARACTERS = 500


async def poll(
    folder: DataFolder, host: LiveHost, request: PollRequest, receipt: str | None
) -> News:
    fleet, threads = folder.shared(Fleet), folder.shared(Admission).poll_threads
    _take_report(fleet, host, request)
    held, answered = request.get("checkpoint"), request.get("answered")
    doubtful = rollback.doubtful_receipt(host, receipt)
    exchange = partial(_exchange_checkpoints, folder, host, held, doubtful)
    news = await to_thread.run_sync(exchange, limiter=threads)
    offers, audits, roster = folder.shared(Offers), folder.shared(Audits), request.get("roster")
    audits.note_version(host, roster, fleet.clock.now())

    def unanswered() -> OpenChallenge | None:
        challenge = host.challenge
        return challenge if challenge and challenge.shown["id"] != answered else None

    def has_news() -> bool:
        challenge, offer = unanswered(), offers.untaken(host)
        if offer and offer.id != host.sent_offer:
            return True
        if audits.is_new_to(host, roster) and audits.sent.get(host.log.id) != audits.roster.version:
            return True
        return bool((challenge and not challenge.offered) or host.result or host.is_revoked)

    if news["checkpoint"] in (None, host.offered_note):
        longest = REPEAT_SECONDS if unanswered() else LONGEST_WAIT_SECONDS
        await _wait(folder, [host], has_news, min(request.get("wait", 0), longest))
    uploads.refuse_revoked(host)
    with fleet.lock:
        result, host.result = host.result, None
        if challenge := unanswered():
            challenge.offered = True
        host.offered_note = news["checkpoint"]
    # Signed anew for each offer, so that the agent never takes a challenge for a replay.
    now, log_id = fleet.clock.now(), host.log.id
    if challenge:
        first = challenge.shown["first"]
        news["challenge"] = messages.challenge(folder, log_id, now, challenge.nonce, first).hex()
    if result:
        nonce, first, last = bytes.fromhex(result["id"]), result["first"], result["block"]
        news["result"] = messages.result(folder, log_id, now, nonce, first, last).hex()
    if audits.is_new_to(host, roster):
        newest = audits.roster
        audits.sent[host.log.id], news["roster"] = newest.version, newest.signed
    if offer := offers.untaken(host):
        host.sent_offer = offer.id
        news["templates"] = await to_thread.run_sync(offers.signed, offer, now, limiter=threads)
    return news


async def results(
    folder: DataFolder, issued: list[tuple[LiveHost, OpenChallenge]], seconds: float
) -> list[Challenge]:
    """Waits for challenges to be decided. One that is not by then is still `pending`."""

    def are_decided() -> bool:
        return all(challenge.shown["status"] != "pending" for _, challenge in issued)

    await _wait(folder, [host for host, _ in issued], are_decided, seconds)
    return [challenge.shown for _, challenge in issued]


def release(folder: DataFolder) -> None:
    """Ends every wait, once `folder.progress` is cancelled. Call it on the event loop."""
    for host in folder.shared(Fleet).hosts():
        host.wake()


async def _wait(
    folder: DataFolder, hosts: list[LiveHost], is_over: Callable[[], bool], seconds: float
) -> None:
    woken = asyncio.Event()
    waker = partial(asyncio.get_running_loop().call_soon_threadsafe, woken.set)
    for host in hosts:
        host.wakers.add(waker)
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not (is_over() or folder.progress.cancelled):
                    await woken.wait()
                    woken.clear()
    finally:
        for host in hosts:
            host.wakers.discard(waker)


def _take_report(fleet: Fleet, host: LiveHost, request: PollRequest) -> None:
    counts = (request["blocks"], request.get("spool_bytes"), request.get("spool_limit"))
    is_sane = all(0 <= (count or 0) < 2**63 for count in counts) and abs(request["time"]) < 2**63
    if not (is_sane and request.get("wait", 0) >= 0):
        raise BadInput("A number in the poll is out of range; docs/protocol.md gives the fields.")
    now = fleet.clock.now()
    offset = round(request["time"] / 1e6 - now, 3)
    source, version = _label(request.get("source")), _label(request.get("version"))
    templates = _bounded(said) if (said := request.get("templates")) else None
    report = Report(counts[0], offset, counts[1], counts[2], source, version, templates)
    with fleet.lock:
        host.seen.report, host.seen.contact, host.changed = report, now, True


def _label(text: str | None, longest: int = MAX_LABEL_CHARACTERS) -> str | None:
    return printable(text[:longest]) if text else None


def _bounded(said: TemplatesReport) -> TemplatesReport:
    return TemplatesReport(
        state=said["state"],
        offer=_label(said.get("offer")),
        sha256=_label(said.get("sha256")),
        merge=bool(said.get("merge")),
        error=_label(said.get("error"), MAX_ERROR_CHARACTERS),
    )


def _exchange_checkpoints(
    folder: DataFolder, host: LiveHost, held: str | None, doubtful: Receipt | None
) -> News:
    """Judge what the agent holds, before it gets anything to replace that with."""
    news = News(challenge=None, result=None, checkpoint=None, consistency=[])
    if doubtful:
        with host.writing:
            rollback.check_receipt(folder, host, doubtful)
    if held != host.judged_note:
        host.judgement = rollback.check_note(folder, host, held) if held else "not-ours"
        host.judged_note = held
    # A ledger that cannot sign has raised its own alert, and challenges must go on.
    with suppress(SealtraceError):
        latest = checkpoints.latest(folder)
        old = notes.parse(held.encode()) if held and host.judgement == "ours" else None
        if old and old.epoch == latest.epoch:
            if old.size >= latest.size:
                return news
            proof = checkpoints.consistency(folder, old.size, latest.size)
            news["consistency"] = [node.hex() for node in proof]
        news["checkpoint"] = latest.note
    return news
