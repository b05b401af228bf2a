"""Challenges, and the long poll that carries them."""

import struct
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor

import httpx
import pytest
from anyio import CapacityLimiter, to_thread

from backend.tests.fleet.agents import lines, wait_until
from backend.tests.fleet.simulated import CHALLENGE, RULES, Host, Site, lifecycle, seconds_of
from sealtrace.agents import polls
from sealtrace.agents.admission import Admission
from sealtrace.checkpoints import service as checkpoints
from sealtrace.fleet import marks, messages, repository
from sealtrace.ledger import merkle, notes
from sealtrace.ledger.key import server_key

OPEN_BLOCK = 2**64 - 1


def body_of(site: Site, host: Host, kind: int, signed_hex: str) -> bytes:
    """Reads a signed message as docs/protocol.md lays it out."""
    signed = bytes.fromhex(signed_hex)
    assert server_key(site.folder).verifies(signed[:-64], signed[-64:])
    assert signed[:51] == b"sealtrace audit\0\1\1" + bytes([kind]) + bytes.fromhex(host.seen.log)
    assert struct.unpack(">Qq", signed[51:67]) == (0, int(site.clock.now() * 1e6))
    return signed[67:-64]


def offered(host: Host) -> bytes:
    host.seen.challenge(wait=0)
    return bytes.fromhex(host.poll().json()["challenge"])


def hold_poll(pool: ThreadPoolExecutor, site: Site, host: Host) -> Future[httpx.Response]:
    wakers = site.fleet.host(host.seen.log).wakers
    before = len(wakers)
    held = pool.submit(host.poll, wait=10**6)
    wait_until(lambda: len(wakers) > before)
    return held


@pytest.fixture
def listener(host: Host, monkeypatch: pytest.MonkeyPatch) -> Host:
    """A host with no news waiting, whose polls end only when they are woken."""
    monkeypatch.setattr(polls, "LONGEST_WAIT_SECONDS", 300)
    host.checkpoint = host.poll().json()["checkpoint"]
    return host


def test_challenge_response_and_result(site: Site, listener: Host) -> None:
    with ThreadPoolExecutor() as pool:
        held = hold_poll(pool, site, listener)
        asked = pool.submit(listener.seen.challenge, wait=300)
        signed = held.result(200).json()["challenge"]
        nonce, first, last = struct.unpack(">32sQQ", body_of(site, listener, 2, signed))
        assert (first, last) == (1, OPEN_BLOCK)
        assert listener.poll(answered=nonce.hex()).json()["challenge"] is None
        listener.seal(lines(0, 1))
        listener.send(lifecycle(CHALLENGE, bytes.fromhex(signed)))
        passed = asked.result(200)
    assert (passed["status"], passed["block"], passed["issued_by"]) == ("passed", 2, "owner")
    result = body_of(site, listener, 3, listener.poll().json()["result"])
    assert result == struct.pack(">32sQQ?", nonce, 1, 2, True)
    assert listener.poll().json()["result"] is None
    receipt = body_of(site, listener, 1, listener.receipt)
    assert receipt == struct.pack(
        ">Q32s", 3, bytes.fromhex(site.fleet.host(passed["log"]).log.last_id)
    )


def test_only_a_new_block_with_our_own_open_challenge_answers(site: Site, host: Host) -> None:
    earlier = offered(host)
    host.send(lifecycle(CHALLENGE, earlier))
    answer, anothers, current = host.spool[-1], offered(site.add_host()), offered(host)
    badly_signed = current[:-1] + bytes([current[-1] ^ 1])
    for wrong in (earlier, anothers, badly_signed, current[:-64], bytes.fromhex(host.receipt)):
        host.send(lifecycle(CHALLENGE, wrong))
    host.send(current)
    host.upload(answer)
    assert host.seen.challenges()[0]["status"] == "pending"
    host.send(lifecycle(CHALLENGE, current))
    assert [challenge["status"] for challenge in host.seen.challenges()] == ["passed"] * 2


def test_a_response_with_a_hole_in_its_range_fails(site: Site, host: Host) -> None:
    signed = offered(host)
    host.seal(lines(0, 1))
    assert host.upload(host.seal(lifecycle(CHALLENGE, signed)), lacks_from=1).is_success
    assert host.seen.challenges()[0]["reason"] == "The host no longer has block 1."
    assert body_of(site, host, 3, host.poll().json()["result"])[-1] == 0
    assert host.seen.verdict() == ("suspicious", ["lost-blocks"], ["lost-blocks"])


def test_a_backlog_excuses_a_host_only_while_it_drains(site: Site, host: Host) -> None:
    host.is_running = False
    for serial in range(20):
        host.seal(lines(serial, serial + 1))
    offered(host)
    for _ in range(5):
        site.wait(3)
        host.ship(most=2)
    assert host.seen.alerts() == []
    site.wait(4)
    assert host.seen.alerts() == ["unanswered-challenge"]


def test_a_response_that_waits_in_our_queue_is_not_late(
    site: Site, host: Host, monkeypatch: pytest.MonkeyPatch
) -> None:
    slow, threads = site.add_host(), CapacityLimiter(1)
    site.hosts.clear()
    monkeypatch.setattr(site.folder.shared(Admission), "threads", threads)
    signed = offered(host)
    with ThreadPoolExecutor() as pool, site.fleet.host(slow.seen.log).writing:
        pool.submit(slow.send)
        wait_until(lambda: threads.borrowed_tokens)
        pool.submit(host.send, lifecycle(CHALLENGE, signed))
        wait_until(lambda: threads.statistics().tasks_waiting)
        site.wait(10)
    assert host.seen.challenges()[0]["status"] == "passed"
    host.seen.assert_calm()


def test_a_known_conflict_is_no_way_out_of_challenges(site: Site, host: Host) -> None:
    twin = host.snapshot()
    host.send(lines(0, 1))
    other_history, host.answers = twin.seal(lines(1, 2)), False
    for _ in range(10):
        assert host.upload(other_history).status_code == 409
        site.wait(20)
    assert host.seen.alerts() == ["conflict", "unanswered-challenge"]


def test_peoples_slow_requests_hold_up_no_challenge(site: Site, host: Host) -> None:
    host.seen.challenge(wait=0)
    call = site.api.portal.call
    threads = call(to_thread.current_default_thread_limiter)
    searches = range(int(threads.available_tokens))
    for search in searches:
        call(threads.acquire_on_behalf_of, search)
    with ThreadPoolExecutor() as pool:
        try:
            poll = pool.submit(host.poll)
            wait_until(lambda: poll.done() or threads.statistics().tasks_waiting)
            assert poll.done()
        finally:
            for search in searches:
                call(threads.release_on_behalf_of, search)
    assert poll.result().json()["challenge"]


def test_a_host_cannot_make_the_server_work_under_the_fleets_lock(
    site: Site, host: Host, monkeypatch: pytest.MonkeyPatch
) -> None:
    """The event loop takes that lock, so all requests would wait."""
    signed, calls = offered(host), []

    def watch(module: object, name: str) -> None:
        def watched(*arguments: object) -> object:
            calls.append((name, site.fleet.lock.locked()))
            return real(*arguments)

        real = getattr(module, name)
        monkeypatch.setattr(module, name, watched)

    watch(messages, "is_ours")
    watch(marks, "rules")
    for _ in range(3):
        host.seal((RULES, b'{"rules": []}'), *[lifecycle(CHALLENGE, signed[:-64] + bytes(64))] * 60)
    assert host.ship().is_success
    assert Counter(calls) == {("is_ours", False): 3, ("rules", False): 1}


def test_challenging_all_spares_hosts_that_are_not_meant_to_run(site: Site) -> None:
    running, stopped, new = site.add_host(), site.add_host(), Host(site)
    stopped.stop()
    new.enrol(site.token()).raise_for_status()
    issued = site.api.post("hosts/challenges", params={"wait": 0}).json()["challenges"]
    challenged = {challenge["log"] for challenge in issued}
    assert [it.seen.log in challenged for it in (running, stopped, new)] == [True, False, False]


def test_the_timer_spreads_hosts_over_its_period(site: Site) -> None:
    hosts = [site.add_host() for _ in range(12)]
    site.wait(122)
    times = [[seconds_of(it["issued_at"]) for it in host.seen.challenges()] for host in hosts]
    assert all(newer - older == pytest.approx(60, abs=2) for newer, older, *_ in times)
    assert max(Counter(newest for newest, *_ in times).values()) <= 6


def test_the_history_is_bounded_and_keeps_failures(
    site: Site, host: Host, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(repository, "KEPT_CHALLENGES", 2)
    host.answers = False
    host.seen.challenge(wait=0)
    site.wait(4)
    host.answers = True
    site.wait(250)
    site.hosts.clear()
    site.wait(10)
    statuses = [it["status"] for it in host.seen.challenges() if it["status"] != "pending"]
    assert statuses == ["passed", "passed", "failed"]
    assert host.seen.alerts("cleared") == ["unanswered-challenge"]


def test_a_new_checkpoint_comes_with_its_proof(site: Site, listener: Host) -> None:
    assert listener.poll().json()["checkpoint"] is None
    site.token()
    new, old = checkpoints.publish(site.folder), notes.parse(str(listener.checkpoint).encode())
    news = listener.poll(wait=10**6).json()
    proof = [bytes.fromhex(node) for node in news["consistency"]]
    assert old
    assert news["checkpoint"] == new.note
    assert merkle.is_consistent(proof, old.size, old.root, new.size, new.root)


def test_a_host_holds_few_polls_and_a_shutdown_ends_them(
    site: Site, listener: Host, monkeypatch: pytest.MonkeyPatch
) -> None:
    with ThreadPoolExecutor() as pool:
        held = [hold_poll(pool, site, listener) for _ in range(4)]
        refusal = listener.poll()
        monkeypatch.setattr(site.folder.progress, "cancelled", True)
        polls.release(site.folder)
        assert [poll.result(200).status_code for poll in held] == [200] * 4
    assert (refusal.status_code, refusal.headers["Retry-After"]) == (429, "1")


def test_a_flood_of_polls_is_slowed(site: Site, host: Host) -> None:
    assert [host.poll().status_code for _ in range(110)][-1] == 429
    assert site.add_host().poll().is_success
    site.wait(1)
    assert host.poll().is_success


@pytest.mark.parametrize(
    "fields", [{"time": 2**80}, {"blocks": -1}, {"wait": -1}, {"spool_bytes": "x"}, {"source": []}]
)
def test_a_bad_poll_is_refused(host: Host, fields: dict[str, object]) -> None:
    assert host.poll(**fields).status_code == 400
