"""Gets a log's blocks from its peers, in parallel and evenly: Algorithm 6 of the Custos paper."""

import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from sealtrace.audits import spans
from sealtrace.audits.roster import recovery_key
from sealtrace.audits.spans import Spans
from sealtrace.fleet.live import LiveHost
from sealtrace.folder import DataFolder
from sealtrace.ledger.key import server_key
from sealtrace.progress import Task
from sealtrace.recovery.asking import PeerFailed, Receive, ask

#: Each of these holds at most one replica in memory.
THREADS, CONNECTIONS_A_PEER = 16, 4
BLOCKS_A_REQUEST = 64
#: The most blocks that one call of `fetch` may ask for.
WINDOW_BLOCKS = 4096
MAX_INVENTORY_SPANS = 1 << 17
#: A peer that fails this often in a row is asked no more.
MAX_FAILURES = 3
#: Of one block: a host that was rolled back may have sealed several.
MAX_BRANCHES = 4


@dataclass(eq=False)
class Holder:
    host: LiveHost
    address: str
    peer_keys: list[bytes]
    #: Whether it signed all its answers. Otherwise they may be anyone's, and show nothing of it.
    has_signed: bool = True
    #: By its own word, its limits made it drop blocks below this one.
    dropped: int = 0
    #: What it says it holds, unless it gave no inventory.
    held: Spans | None = None
    untried: Spans = field(default_factory=list)
    #: What it listed, and then left out of an answer or had changed.
    unproduced: list[range] = field(default_factory=list)
    assigned: int = 0
    fetched_blocks: int = 0
    fetched_bytes: int = 0
    bad_replicas: int = 0
    failures: int = 0
    problem: str | None = None
    turns: threading.Semaphore = field(
        default_factory=lambda: threading.Semaphore(CONNECTIONS_A_PEER)
    )


@dataclass
class _Answer:
    wanted: range
    #: By number, the hash of each block that was taken.
    taken: dict[int, set[int]] = field(default_factory=dict)
    #: A holder cannot read a replica, so it has done its part if it returns what the host signed.
    covered: set[int] = field(default_factory=set)


#: Takes a block of a number from a holder, and says whether it is sound. It is called by turns.
Take = Callable[[Holder, int, bytes], bool]


class Fetcher:
    def __init__(
        self,
        folder: DataFolder,
        log: str,
        peer_keys: list[bytes],
        holders: list[Holder],
        task: Task,
    ) -> None:
        self.holders = holders
        #: How many blocks the host itself has signed for, in the replicas seen so far.
        self.signed_for = 0
        self._log, self._peer_keys, self._task = log, peer_keys, task
        self._sign, self._key = server_key(folder).sign, recovery_key(folder)
        self._taking = threading.Lock()

    def take_inventories(self) -> None:
        with ThreadPoolExecutor(THREADS * 4) as pool:
            list(pool.map(self._take_inventory, self.holders))

    def available(self, wanted: Spans) -> Spans:
        """Those of the blocks that someone has yet to be asked for."""
        able = (holder for holder in self.holders if holder.failures < MAX_FAILURES)
        return spans.merged(chain.from_iterable(spans.common(it.untried, wanted) for it in able))

    def fetch(self, wanted: Spans, take: Take) -> None:
        """Goes on to other holders until each block has come, or nobody is left to ask."""
        while requests := self._assign(wanted):
            with ThreadPoolExecutor(THREADS) as pool:
                try:
                    got = list(pool.map(lambda it: self._request(it[0], it[1], take), requests))
                finally:
                    pool.shutdown(cancel_futures=True)
            wanted = spans.without(wanted, spans.merged(chain.from_iterable(got)))

    def _ask(self, holder: Holder, blocks: range | None, receive: Receive) -> None:
        named = holder.host.log.id, holder.peer_keys
        dropped = ask(holder.address, named, self._log, blocks, self._sign, receive)
        with self._taking:
            holder.dropped = max(holder.dropped, dropped or 0)
            if dropped is None:
                holder.has_signed = False
                holder.problem = "An answer in its name was not signed by it; check the network."

    def _take_inventory(self, holder: Holder) -> None:
        held: list[range] = []

        def receive(sent: list[tuple[int, int]], _: bytes | None) -> None:
            held.extend(range(first, end) for first, end in sent)
            if len(held) > MAX_INVENTORY_SPANS:
                raise PeerFailed(f"its inventory has more than {MAX_INVENTORY_SPANS:,} spans")

        try:
            self._ask(holder, None, receive)
        except PeerFailed as error:
            holder.problem = f"It gave no inventory: {error}."
            return
        holder.held = holder.untried = spans.merged(held)

    def _assign(self, wanted: Spans) -> list[tuple[Holder, range]]:
        """Each run of blocks goes to the holder that has been asked for the fewest."""
        holders_of: defaultdict[int, list[Holder]] = defaultdict(list)
        for holder in self.holders:
            if holder.failures < MAX_FAILURES:
                for number in chain.from_iterable(spans.common(holder.untried, wanted)):
                    holders_of[number].append(holder)
        longest = max(min(BLOCKS_A_REQUEST, len(holders_of) // (4 * len(self.holders) or 1)), 1)
        runs: list[range] = []
        for number in sorted(holders_of):
            last = runs[-1] if runs else range(-1)
            if (
                last.stop == number
                and len(last) < longest
                and holders_of[last.start] == holders_of[number]
            ):
                runs[-1] = range(last.start, number + 1)
            else:
                runs.append(range(number, number + 1))
        chosen: defaultdict[Holder, list[range]] = defaultdict(list)
        # Those that few hold come first, so that the others can even the load out.
        for run in sorted(runs, key=lambda run: len(holders_of[run.start])):
            holder = min(holders_of[run.start], key=lambda holder: holder.assigned)
            holder.assigned += len(run)
            chosen[holder].append(run)
        for holder, own in chosen.items():
            holder.untried = spans.without(holder.untried, spans.merged(own))
        by_turns = zip_longest(*([(holder, run) for run in own] for holder, own in chosen.items()))
        return [request for turn in by_turns for request in turn if request]

    def _request(self, holder: Holder, blocks: range, take: Take) -> Spans:
        """Returns the blocks that came."""
        answer, has_ended = _Answer(blocks), False
        with holder.turns:
            if holder.failures >= MAX_FAILURES:
                return []
            try:
                self._ask(holder, blocks, lambda _, it: self._open(holder, it or b"", answer, take))
                has_ended = True
            except PeerFailed as error:
                holder.problem = f"A request failed: {error}."
        lacking = spans.without([blocks], spans.of_numbers([*answer.taken, *answer.covered]))
        with self._taking:
            holder.failures = holder.failures + 1 if lacking or not has_ended else 0
            if has_ended:
                holder.unproduced += lacking
        return spans.of_numbers(answer.taken)

    def _open(self, holder: Holder, replica: bytes, answer: _Answer, take: Take) -> None:
        opened = self._key.open(replica, self._log, self._peer_keys)
        with self._taking:
            self._task.advance(0)
            holder.fetched_bytes += len(replica)
            self.signed_for = max(self.signed_for, opened.signed_for)
            answer.covered.update(number for number in opened.covered if number in answer.wanted)
            problem = opened.problem if opened.blocks or opened.problem else "it is empty"
            for number, block in opened.blocks:
                branches = answer.taken.get(number, set())
                is_new = hash(block) not in branches and len(branches) < MAX_BRANCHES
                if number not in answer.wanted or not is_new:
                    continue
                if not take(holder, number, block):
                    problem = f"block {number} does not match its seal"
                    break
                holder.fetched_blocks += not branches
                answer.taken[number] = branches | {hash(block)}
                self._task.advance()
            if problem:
                holder.bad_replicas += 1
                whose = "The host gave it" if opened.signed_for else "It sent"
                holder.problem = f"{whose} a bad replica: {problem}."
