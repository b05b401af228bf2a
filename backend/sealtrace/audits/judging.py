"""What each sealed result is worth. Its auditor may lie, so only signatures prove anything."""

from collections.abc import Callable

from sealtrace import _engine
from sealtrace.audits import spans, wording
from sealtrace.audits.live import Audits, Standing
from sealtrace.audits.repository import Result
from sealtrace.audits.schemas import Outcome
from sealtrace.clock import iso_time
from sealtrace.evidence.schemas import BlockSpan, Finding
from sealtrace.fleet.live import Fleet, LiveHost

#: A smaller offset is more likely the poll's delay than the clock's fault.
LEAST_OFFSET_SECONDS = 1
#: One fork makes every later head differ, so a host gets so many findings of a kind an hour.
#: A few more may come, if each lies before all the others: that is nearer to the break-in.
HOURLY = {wording.TAMPERED: 8, wording.ROLLBACK: 1, wording.FALSE_ACCUSATION: 1}
EARLIER_FINDINGS = 16
REMEMBERED_FINDINGS = 64
MAX_ROUND = 64

StoredHeader = Callable[[LiveHost, int], tuple[bytes, int] | None]


class Docket:
    """One step's work. Nothing counts until the follower has committed it."""

    def __init__(self, audits: Audits, fleet: Fleet, header: StoredHeader) -> None:
        self._audits, self._header = audits, header
        self.now, self.hosts = fleet.clock.now(), {host.log.id: host for host in fleet.hosts()}
        self.changed: dict[int, Standing] = {}
        self.unsaved: set[int] = set()
        self.results: list[Result] = []
        #: Results that passed, before their head proved to differ from ours.
        self.overturned: list[Result] = []
        self.findings: list[Finding] = []

    def standing(self, host: LiveHost) -> Standing:
        return self.changed.get(host.log.number) or self._audits.standing(host)

    def change(self, host: LiveHost, *, save: bool = True) -> Standing:
        if host.log.number not in self.changed:
            self.changed[host.log.number] = self._audits.standing(host).copy()
        if save:
            self.unsaved.add(host.log.number)
        return self.changed[host.log.number]

    def judge(self, auditor: LiveHost, block: int, record: int, sealed: bytes) -> None:
        try:
            claim = _engine.SealedAudit.read(sealed)
        except ValueError:
            self._report(auditor, wording.false_accusation(auditor, None, block, record))
            return
        # A server that was restored may not know a host, a roster or a key that the auditor does.
        if claim is None or (audited := self.hosts.get(claim.audited)) is None:
            return
        judged = claim.judge(auditor.log.id, self.standing(audited).peer_keys)
        time, numbers = self._time(auditor, claim), (auditor.log.number, audited.log.number)
        result = Result(numbers[0], block, record, numbers[1], time, "passed")
        is_fresh = self._is_fresh(auditor, audited, claim)
        if judged.kind == "false":
            self._refute(auditor, audited, claim, result)
        elif judged.head:
            self._weigh(auditor, audited, judged, result, is_fresh)
        elif judged.kind == "abandoned":
            self.change(auditor).abandoned += 1
        elif judged.kind != "outdated" and is_fresh and self._was_reachable(audited, claim):
            outcome: Outcome = "invalid" if judged.kind == "invalid" else "silent"
            self._add(
                auditor, result._replace(outcome=outcome, detail=wording.SILENCES[judged.kind])
            )
            # A full spool is no secret: the host seals a gap for it.
            if judged.kind != "spool-full":
                self._accuse(auditor, audited, time)

    def compare_awaited(self, host: LiveHost, waiting: list[Result], end: int) -> None:
        names = {other.log.number: other for other in self.hosts.values()}
        later = []
        for result in sorted(waiting, key=lambda result: result.head or 0):
            if result.awaited_id and result.head is not None and result.auditor in names:
                if result.head >= end:
                    later.append(result.head)
                elif self._compare(names[result.auditor], host, result, result.awaited_id):
                    self.overturned.append(result)
                    standing = self.change(host)
                    standing.last_fault = max(standing.last_fault or 0, result.time)
        self.change(host).awaited = min(later, default=None)

    def _weigh(
        self,
        auditor: LiveHost,
        audited: LiveHost,
        judged: _engine.JudgedAudit,
        result: Result,
        is_fresh: bool,
    ) -> None:
        """The audited host did sign this."""
        assert judged.head
        (blocks, head_id), standing = judged.head, self.change(audited)
        result = result._replace(head=blocks - 1 if blocks else None, kept=judged.kept or None)
        for damage, first, end in judged.faults:
            # Each audit samples other blocks, so one fault may come to light piece by piece.
            for faulty in self._untold(
                audited, wording.TAMPERED, range(first, max(end, first + 1))
            ):
                finding = wording.admitted(audited, auditor, damage, faulty, result)
                self._report(audited, self._dated(audited, finding, faulty))
        if judged.departure:
            self._report(audited, wording.departed(audited, auditor, *judged.departure, result))
            result = result._replace(outcome="rollback", detail=wording.DEPARTURE)
        elif judged.faults:
            result = result._replace(outcome="tampered", detail=wording.faults(judged.faults))
        elif judged.kind == "unsound":
            result = result._replace(outcome="invalid", detail=wording.SILENCES["unsound"])
        standing.witnessed = max(standing.witnessed, blocks)
        if blocks > audited.blocks:
            result = result._replace(awaited_id=head_id)
            standing.awaited = min(
                blocks - 1, blocks if standing.awaited is None else standing.awaited
            )
        elif self._compare(auditor, audited, result, head_id) and result.outcome == "passed":
            result = result._replace(outcome="rollback", detail=wording.OTHER_HEAD)
        if result.outcome in ("tampered", "rollback"):
            standing.last_fault = max(standing.last_fault or 0, result.time)
        elif not is_fresh:
            return
        self._add(auditor, result)
        if result.outcome == "invalid":
            self._accuse(auditor, audited, result.time)
            return
        reaching = self.change(auditor)
        reaching.accusations.pop(str(result.audited), None)
        reaching.last_reaching = max(reaching.last_reaching or 0, result.time)
        standing.last_answered = max(standing.last_answered or 0, result.time)
        if result.outcome == "passed":
            standing.last_passed = max(standing.last_passed or 0, result.time)

    def _compare(self, auditor: LiveHost, audited: LiveHost, result: Result, seen: bytes) -> bool:
        """Whether the head that a peer saw differs from our block of that number."""
        ours = None if result.head is None else self._header(audited, result.head)
        differs = ours is not None and ours[0] != seen
        if differs:
            self._report(audited, wording.other_head(audited, auditor, result))
        return differs

    def _refute(
        self, auditor: LiveHost, audited: LiveHost, claim: _engine.SealedAudit, result: Result
    ) -> None:
        # Otherwise the proof may rest on a key that we do not have.
        if (
            self._audits.roster.is_ours(*claim.roster)
            and not self.standing(audited).has_dropped_keys
        ):
            self._report(
                auditor, wording.false_accusation(auditor, audited, result.block, result.record)
            )
            self._add(auditor, result._replace(outcome="refuted", detail=wording.REFUTED))

    def _was_reachable(self, audited: LiveHost, claim: _engine.SealedAudit) -> bool:
        """Whether the auditor's roster told it where to find the host, and under which key."""
        member = self._audits.roster.members.get(audited.log.id)
        is_current = member is None or claim.roster[0] >= member[2]
        return is_current and self._audits.roster.is_ours(*claim.roster)

    def _is_fresh(self, auditor: LiveHost, audited: LiveHost, claim: _engine.SealedAudit) -> bool:
        """A testimony is signed for one round, so only a round that is repeated could replay it."""
        standing = self.change(auditor)
        if claim.round > tuple(standing.round):
            standing.round, standing.in_round = claim.round, []
        is_new = audited.log.number not in standing.in_round and len(standing.in_round) < MAX_ROUND
        if is_new := is_new and claim.round == tuple(standing.round):
            standing.in_round.append(audited.log.number)
        return is_new

    def _time(self, auditor: LiveHost, claim: _engine.SealedAudit) -> float:
        offset = auditor.seen.report.clock_offset if auditor.seen.report else 0
        time = claim.time_millis / 1000 - (offset if abs(offset) >= LEAST_OFFSET_SECONDS else 0)
        return min(max(time, 1), self.now)

    def _add(self, auditor: LiveHost, result: Result) -> None:
        standing = self.change(auditor)
        standing.untrimmed += 1
        if result.outcome != "refuted":
            standing.results += 1
            standing.last_auditing = max(standing.last_auditing or 0, result.time)
        self.results.append(result)

    def _accuse(self, auditor: LiveHost, audited: LiveHost, time: float) -> None:
        accusations, coverage = self.change(auditor).accusations, audited.seen.coverage
        count, first, last = accusations.get(str(audited.log.number), (0, time, time))
        # What it said of a time in which the host may have been down no longer counts.
        if coverage and first < coverage.since:
            count, first = 0, time
        accusations[str(audited.log.number)] = count + 1, first, max(last, time)

    def _dated(self, host: LiveHost, finding: Finding, blocks: BlockSpan) -> Finding:
        """Its records were sealed after the block before, and by the last of its own."""
        ends = self._header(host, blocks["first"] - 1), self._header(host, blocks["last"])
        after, before = (iso_time(end[1]) if end else None for end in ends)
        return {**finding, "after": after, "before": before or finding["before"]}

    def _untold(self, host: LiveHost, kind: str, blocks: range) -> list[BlockSpan]:
        earlier = self.standing(host).reported.get(kind, [])
        told = spans.merged(range(first, last + 1) for first, last, _ in earlier)
        return spans.shown(spans.without([blocks], told))

    def _report(self, host: LiveHost, finding: Finding) -> None:
        assert finding["blocks"], "a finding from a result names its blocks"
        kind, first, last = finding["kind"], finding["blocks"]["first"], finding["blocks"]["last"]
        earlier = self.standing(host).reported.get(kind, [])
        recent = [start for start, _, at in earlier if abs(self.now - at) < 3600]
        allowed = HOURLY[kind] + (EARLIER_FINDINGS if first < min(recent, default=0) else 0)
        if len(recent) < allowed and self._untold(host, kind, range(first, last + 1)):
            remembered = [*earlier, (first, last, self.now)][-REMEMBERED_FINDINGS:]
            self.change(host).reported[kind] = remembered
            self.findings.append(finding)
