"""A run as people see it."""

from sealtrace.assurance.runs import NO_QUOTE, WAITS_FOR_COLLATERAL, Judgement, Run, run_id
from sealtrace.attestation.schemas import CoreRun, QuoteCheck
from sealtrace.clock import iso_second

_ATTESTED = "A quote under Intel's root proves that an enclave which the policy names sealed it."
_CORELESS = "No trusted core countersigned these blocks."


def describe(run: Run) -> CoreRun:
    said, judgement = run.said, run.judgement
    sentences = [judgement.sentence or _ATTESTED, advice(judgement)] if run.run_key else [_CORELESS]
    return CoreRun(
        run=run_id(run.run_key) if run.run_key else None,
        first_block=run.first_block,
        last_block=None if run.end_block is None else run.end_block - 1,
        seen_at=iso_second(run.seen_at),
        platform=said.platform if said else None,
        start=said.start if said else None,
        state=judgement.state,
        assurance=judgement.assurance,
        reason=judgement.reason if run.run_key else "no-core",
        explanation=" ".join(filter(None, sentences)),
        warning=warning(run),
        quote=_check(judgement),
    )


def warning(run: Run) -> str | None:
    return run.warning and f"With newer collateral, its quote would not pass. {run.warning}"


def advice(judgement: Judgement) -> str | None:
    """How a pending run gets on."""
    found, accept = judgement.found, "`sealtrace attestation accept"
    if judgement.reason == NO_QUOTE:
        return "`sealtrace-agent status` on the host says whether quoting fails."
    if not (found and found["enclave"] and found["family"]):
        return None
    match judgement.reason:
        case "unknown-measurement":
            return f"If you built it, run {accept} --measurement {found['enclave']['mrenclave']}`."
        case "tcb-status":
            return f"Update the host, or run {accept} --tcb-status {found['tcb_status']}`."
        case "advisory":
            return (
                f"Read {', '.join(found['advisories'])}, and name each with {accept} --advisory`."
            )
        case "unknown-tcb":
            return "Update the host's microcode and SGX software."
        case reason if reason in WAITS_FOR_COLLATERAL:
            return (
                "Set a service with `sealtrace attestation source`, or add a file for the FMSPC "
                f"{found['family']['fmspc']} with `sealtrace attestation add`."
            )
    return None


def _check(judgement: Judgement) -> QuoteCheck | None:
    found, family = judgement.found, judgement.family
    if not found or judgement.quote_block is None:
        return None
    return QuoteCheck(
        block=judgement.quote_block,
        judged_at=iso_second(judgement.judged_at),
        enclave=found["enclave"],
        root=found["root"],
        fmspc=family["fmspc"] if family else None,
        authority=family["authority"] if family else None,
        tcb_status=found["tcb_status"],
        advisories=found["advisories"],
        valid_until=iso_second(found["valid_until"]) if found["valid_until"] else None,
        collateral=judgement.collateral,
    )
