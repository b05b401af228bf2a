"""Which of a run's quotes counts, with which collateral, and as of when."""

from dataclasses import dataclass, replace

from sqlalchemy import Connection

from sealtrace.assurance.assessing import Quote, assess
from sealtrace.assurance.repository import Offered
from sealtrace.assurance.runs import (
    NO_QUOTE,
    UNKNOWN_ROOT,
    WAITS_FOR_COLLATERAL,
    WAITS_FOR_POLICY,
    Judgement,
    Run,
)
from sealtrace.assurance.schemas import AttestationPolicy
from sealtrace.attestation import collateral


@dataclass(frozen=True)
class Scales:
    connection: Connection
    policy: AttestationPolicy
    now: int

    def weigh(self, run: Run, offered: list[Offered]) -> Run:
        """Only a revocation or the policy ends a quote's acceptance, never its collateral's age."""
        best, refusals, warning = self.repeat(run), dict(run.refusals), None
        if best.quote is not None and (run.is_live or best.state != "attested"):
            fresh = self._judge_now(run, Quote(best.quote_block, best.quote))
            best, warning = _renewed(best, fresh)
        # A root that an admin has just withdrawn from the policy is no fault of the host's.
        if best.reason != UNKNOWN_ROOT:
            _note_refusal(refusals, best)
            if run.judgement.reason == UNKNOWN_ROOT:
                refusals.pop(UNKNOWN_ROOT, None)
        for _, block, raw in offered:
            judged = self._judge_now(run, Quote(block, raw))
            _note_refusal(refusals, judged)
            if _rank(judged) >= _rank(best):
                best, warning = judged, None
        return replace(run, judgement=best, refusals=refusals, warning=warning)

    def repeat(self, run: Run) -> Judgement:
        """With the collateral and at the time that are kept, under the policy as it is now."""
        kept = run.judgement
        quote = None if kept.quote is None else Quote(kept.quote_block, kept.quote)
        held = collateral.held(self.connection, kept.collateral)
        return assess(run.statement, kept.judged_at, self.policy, quote, held)

    def _judge_now(self, run: Run, quote: Quote) -> Judgement:
        alone = assess(run.statement, self.now, self.policy, quote)
        if alone.reason not in WAITS_FOR_COLLATERAL or not alone.family:
            return alone
        newest = None
        for held in collateral.candidates(self.connection, alone.family):
            judged = assess(run.statement, self.now, self.policy, quote, held)
            if judged.reason not in WAITS_FOR_COLLATERAL:
                return judged
            newest = newest or judged
        return newest or alone


def _renewed(kept: Judgement, fresh: Judgement) -> tuple[Judgement, str | None]:
    """Of two judgements of one quote, the one that counts, and any warning."""
    if kept.reason in WAITS_FOR_COLLATERAL or fresh.reason == "revoked":
        return fresh, None
    if fresh.reason in WAITS_FOR_COLLATERAL:
        return kept, None
    if kept.state == "attested" and fresh.state != "attested":
        return kept, fresh.sentence
    return fresh if _rank(fresh) >= _rank(kept) else kept, None


def _rank(judgement: Judgement) -> int:
    """How near it is to being accepted."""
    if judgement.reason == NO_QUOTE:
        return 0
    if judgement.state == "attested":
        return 4 if judgement.reason else 5
    return 3 if judgement.reason in WAITS_FOR_POLICY else 2 if judgement.state == "pending" else 1


def _note_refusal(refusals: dict[str, tuple[int, str]], judged: Judgement) -> None:
    if judged.state == "refused" and judged.reason and judged.quote_block is not None:
        refusals.setdefault(judged.reason, (judged.quote_block, judged.sentence or ""))
