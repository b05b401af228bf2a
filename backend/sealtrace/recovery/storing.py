"""Stores what peers hold of a log: in the place of damaged blocks, and past its head."""

import json
import time
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from sealtrace import _engine
from sealtrace.alerts.incidents import UNSHIPPED
from sealtrace.alerts.service import raise_findings
from sealtrace.assurance import refilling
from sealtrace.audits import spans
from sealtrace.audits.conditions import Conditions
from sealtrace.audits.following import Follower
from sealtrace.audits.spans import Spans
from sealtrace.durable import write_private_file
from sealtrace.errors import DiskFull, TooLarge
from sealtrace.evidence import custody, reports, repository, service
from sealtrace.evidence.models import Accepted, Log
from sealtrace.fleet import challenges, health
from sealtrace.fleet.live import Fleet, LiveHost
from sealtrace.folder import DataFolder
from sealtrace.ingest.commits import writing
from sealtrace.ingest.service import accept_blocks, recover
from sealtrace.ledger.service import entries_of
from sealtrace.recovery.fetching import MAX_FAILURES, WINDOW_BLOCKS, Fetcher, Holder
from sealtrace.recovery.history import History, block_id
from sealtrace.recovery.staging import BATCH_BYTES, Staged


def unfinished_path(folder: DataFolder, host: LiveHost) -> Path:
    """There from before a repair writes until the index has its blocks."""
    return folder.path / f"repairing-{host.log.id}"


@dataclass
class Storing:
    folder: DataFolder
    host: LiveHost
    fetcher: Fetcher
    scratch: Path
    added: Spans = field(default_factory=list)
    repaired: Spans = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)
    has_filled_holes: bool = False

    def __post_init__(self) -> None:
        self.is_resumed = unfinished_path(self.folder, self.host).exists()
        with self.folder.reading() as connection:
            recorded = custody.read(connection, self.host.log.id)
        self._history = History(recorded.heads)
        self._lost = [range(loss["first"], loss["last"] + 1) for loss in recorded.losses]

    def repair(self) -> None:
        """The damage is raised first, so that the alerts keep what the repair removes."""
        folder, log_id = self.folder, self.host.log.id
        with self.host.writing, writing(folder, log_id):
            self._follow(recover(folder, service.get_log(folder, log_id)))
        mender = _engine.Mender(folder.evidence_path, log_id, self.scratch / "copies")
        has_more, before = True, None
        while has_more and self.repaired != before:
            before, (harm, has_more) = self.repaired, self._harm()
            while offered := self.fetcher.available(
                _spans(mender.wanted(self.host.log.head, harm))
            ):
                while window := _window(offered):
                    self._offer(mender, window)
                    offered = spans.without(offered, window)
            self._carry_out(mender, harm)
        if self.is_resumed:
            follower = folder.shared(Follower)
            filled = [hole for hole in self._lost if follower.header(self.host, hole.start)]
            with self.host.writing, writing(folder, log_id):
                self._note_filled(filled)

    def keep_other_branch(self, near: int) -> None:
        """What peers hold of a history that the host has since replaced is kept as proof."""
        untried = {holder: holder.untried for holder in self.fetcher.holders}
        first, branch, size = max(near - WINDOW_BLOCKS // 4, 0), list[bytes](), 0
        wanted, follower = [range(first, first + WINDOW_BLOCKS)], self.folder.shared(Follower)

        def ours(number: int) -> bytes | None:
            return (follower.header(self.host, number) or (None,))[0]

        def take_other(holder: Holder, number: int, block: bytes) -> bool:
            return block_id(block) == ours(number) or staged.add(holder, number, block)

        with (self.scratch / "branch").open("w+b") as file:
            staged = Staged(file)
            # Every holder is asked, as most of them have the history that is here already.
            while offered := self.fetcher.available(wanted):
                self._check_room()
                self.fetcher.fetch(offered, take_other)
                wanted = spans.without(wanted, spans.of_numbers(staged.blocks))
            for number in sorted(staged.blocks):
                if (ours(number) or branch) and size < BATCH_BYTES:
                    branch.append(next(staged.read(number)))
                    size += len(branch[-1])
        while branch:
            try:
                self._upload(b"".join(branch))
                break
            except TooLarge:
                del branch[len(branch) // 2 :]
        for holder, blocks in untried.items():
            holder.untried = blocks

    def extend(self, *, may_skip: bool) -> None:
        """With `may_skip`, the log goes on past blocks that nobody holds."""
        with (self.scratch / "staged").open("w+b") as file:
            staged = Staged(file)
            while True:
                staged.forget(before=(head := self.host.blocks))
                if self._stage(staged, head):
                    may_skip &= self._accept(staged, head).outcome != "conflict"
                    continue
                later = self.fetcher.available([range(head, 1 << 63)])
                starts = [*staged.blocks, *(span.start for span in later[:1])]
                if not (may_skip and starts):
                    return
                if self._stage(staged, min(starts)):
                    self._accept(staged, min(starts), lacks_from=head)

    def _stage(self, staged: Staged, first: int) -> bool:
        if first not in staged.blocks and self.fetcher.available([range(first, first + 1)]):
            self._gather(staged, [range(first, first + WINDOW_BLOCKS)])
        return first in staged.blocks

    def _offer(self, mender: _engine.Mender, window: Spans) -> None:
        with (self.scratch / "offered").open("w+b") as file:
            self._gather(staged := Staged(file), window)
            for block in chain.from_iterable(map(staged.read, staged.blocks)):
                mender.offer(block)

    def _gather(self, staged: Staged, window: Spans) -> None:
        """In the place of blocks that the ledger rules out, other holders' are fetched."""
        while wanted := self.fetcher.available(
            spans.without(window, spans.of_numbers(staged.blocks))
        ):
            self._check_room()
            self.fetcher.fetch(wanted, staged.add)
            self._history.sift(staged)

    def _accept(self, staged: Staged, first: int, lacks_from: int | None = None) -> Accepted:
        accepted = self._upload(staged.batch(first), lacks_from)
        if accepted.outcome not in ("stored", "duplicate"):
            holder = staged.drop(first if accepted.block is None else accepted.block)
            if accepted.outcome == "refused":
                holder.bad_replicas += 1
                holder.problem = f"Its block {accepted.block} is refused: {accepted.reason}."
            # Anyone can make up blocks without end, and their giver must not hold up the others.
            if accepted.outcome != "conflict":
                holder.failures = MAX_FAILURES
                staged.forget(giver=holder)
        return accepted

    def _upload(self, body: bytes, lacks_from: int | None = None) -> Accepted:
        """By the path of an upload, though it is no sign that the host is alive."""
        folder, host, fleet = self.folder, self.host, self.folder.shared(Fleet)
        with host.writing:
            accepted = accept_blocks(folder, host.log.id, body, lacks_from)
            # Before the watch can take them for blocks that the host has sent after all.
            if accepted.blocks:
                why = "Its blocks were recovered from its peers."
                folder.shared(Conditions).settle(host, UNSHIPPED, why, is_harmless=False)
            self._follow(accepted.log)
        raise_findings(folder, accepted.findings, now=fleet.clock.now())
        stored = spans.of_numbers(block.number for block in accepted.blocks)
        self.added = spans.merged([*self.added, *stored])
        # The host will not get to deliver its answer in a block that is here already.
        for block in accepted.blocks:
            if response := challenges.response_in(folder, host, block):
                with fleet.lock:
                    challenges.take_response(host, response, block.number, fleet.clock.steady())
        return accepted

    def _harm(self) -> tuple[str, bool]:
        """What needs mending, and whether there is more than one report lists."""
        folder = self.folder
        with folder.reading() as connection:
            log = repository.find(connection, self.host.log.id) or self.host.log
            recorded = custody.read(connection, log.id)
            pruned = [_pruned(entry) for entry in entries_of(connection, custody.PRUNED, log.id)]
        with folder.progress.task("Looking for damage", log.stored_bytes, "bytes") as task:
            arguments = folder.evidence_path, log.id, log.head, recorded.for_engine()
            report = json.loads(_engine.verify_log(*arguments, lambda done, _: task.update(done)))
        raise_findings(folder, reports.findings(reports.explainer(log, report), report, recorded))
        harm = {
            "damaged": [damage["blocks"] for damage in report["damage"]],
            "pruned": spans.for_engine(list(dict.fromkeys(filter(None, pruned)))),
            "holes": [*recorded.holes],
        }
        return json.dumps(harm), report["more_damage"] > 0

    def _carry_out(self, mender: _engine.Mender, harm: str) -> None:
        folder, host = self.folder, self.host
        write_private_file(unfinished_path(folder, host), "")
        with host.writing, writing(folder, host.log.id):
            old = service.get_log(folder, host.log.id)
            harm = self._excuse_remainders(mender, old, harm)
            mended = json.loads(mender.carry_out(old.head, harm))
            self.repaired = spans.merged([*self.repaired, *spans.of_engine(mended["replaced"])])
            self.set_aside += [f"evidence/{old.id}/{path}" for path in mended["set_aside"]]
            if mended["head"] != json.loads(old.head):
                new = replace(old, head=json.dumps(mended["head"], separators=(",", ":")))
                with folder.transaction() as connection:
                    repository.move_heads(connection, [(old, new)], int(time.time()))
                self._follow(new)
            self._note_filled(spans.of_engine(mended["filled"]))

    def _excuse_remainders(self, mender: _engine.Mender, log: Log, harm: str) -> str:
        """Returns the harm, with what will be left of the holes that can be filled in part."""
        known = json.loads(harm)
        for rest in json.loads(mender.remainders(log.head, harm)):
            with self.folder.transaction() as connection:
                custody.record_remainder(connection, log.id, rest)
                known["holes"] = [*custody.read(connection, log.id).holes]
        return json.dumps(known)

    def _note_filled(self, holes: list[range]) -> None:
        self.has_filled_holes |= bool(holes)
        for hole in holes:
            refilling.take_note(self.folder, service.get_log(self.folder, self.host.log.id), hole)

    def _follow(self, log: Log) -> None:
        with self.folder.shared(Fleet).lock:
            self.host.log, self.host.blocks = log, log.blocks

    def _check_room(self) -> None:
        if health.is_disk_low(self.folder):
            raise DiskFull("The server's disk is nearly full; free some space, and recover again.")


def _spans(text: str) -> Spans:
    return spans.of_engine(json.loads(text))


def _window(blocks: Spans) -> Spans:
    return spans.of_numbers(islice(chain.from_iterable(blocks), WINDOW_BLOCKS))


def _pruned(entry: dict[str, Any]) -> range:
    first, last = entry.get("first"), entry.get("last")
    is_sound = type(first) is int and type(last) is int and 0 <= first <= last < 1 << 62
    return range(entry["first"], entry["last"] + 1) if is_sound else range(0)
