"""What a run says against its host, for the alerts and for `verify` alike."""

from collections import defaultdict
from collections.abc import Iterator

from sqlalchemy import Connection

from sealtrace.assurance import repository
from sealtrace.assurance.runs import NO_QUOTE, WAITS_FOR_COLLATERAL, Run
from sealtrace.assurance.schemas import Platform
from sealtrace.clock import iso_time
from sealtrace.evidence.findings import Explainer
from sealtrace.evidence.models import Log
from sealtrace.evidence.schemas import BlockSpan, Finding

#: Of each kind, the newest.
MOST_LISTED = 100

_PROVABLE = (
    "Blocks from before this run keep their assurance. Its own are still sealed by the log's "
    "forward-secure keys, which is the assurance `software`."
)
_STATE_PROVABLE = (
    "The stored blocks still form one chain, and the server would have refused another history. "
    "Only the core's own memory of where the log stood was lost."
)
_OR_BREAK_IN = "If nothing explains it, treat the host as broken into from then on."
_WEAKER: dict[Platform, str] = {
    "process": "a locked-down process",
    "sgx-simulation": "the SGX simulation",
}
#: With these, the check has not found the enclave in the policy, and a host can see to that.
_UNNAMED = ("unknown-measurement", "unknown-tcb", *WAITS_FOR_COLLATERAL)
#: For a refusal: its finding, and what to do. Any other is a `bad-quote`.
_REFUSALS = {
    "debug": ("debug-quote", "Build the enclave without debugging, and restart the agent."),
    "wrong-key": ("wrong-key-quote", "No agent does this; find out what sealed the quote."),
    "expired-quote": (
        "expired-quote",
        "Check the server's clock, then have the host's PCCS fetch a new PCK certificate.",
    ),
    "revoked": (
        "revoked-platform",
        "Update the host's microcode and SGX software, then restart the agent.",
    ),
    "unknown-root": (
        "bad-quote",
        "For a test machine, name its root with `sealtrace attestation accept --test-root`.",
    ),
}
_BAD_QUOTE = "bad-quote", "Check the host's quoting library, and that it can reach its PCCS."
_STATES = {
    "state-missing": ("sealed-state-missing", "was gone, though no crash accounts for that"),
    "state-damaged": (
        "sealed-state-damaged",
        "could not be unsealed: it was changed, or is from another processor or a newer enclave",
    ),
    "state-stale": (
        "sealed-state-stale",
        "did not end where the log does: it is an older copy, or another log's",
    ),
    "initialised": (
        "sealed-state-missing",
        "was not given to it, though an enclave of the same signer sealed the block before",
    ),
    "resumed": (
        "sealed-state-stale",
        "was not the last run's, which an enclave of another signer cannot unseal",
    ),
}

#: A finding's kind, message and remedy.
_Charge = tuple[str, str, str]


def of_log(connection: Connection, log: Log) -> list[Finding]:
    by_kind, last = defaultdict(list), None
    for run in repository.select(connection, repository.runs.c.log == log.id):
        for finding in of_run(log, last, run):
            by_kind[finding["kind"]].append(finding)
        last = run
    return [finding for found in by_kind.values() for finding in found[-MOST_LISTED:]]


def of_run(log: Log, last: Run | None, run: Run) -> list[Finding]:
    """`last` is the run before it."""
    # An occurrence is a kind and a first block, so each kind comes once.
    charges = {it[0]: it for it in reversed([*_of_start(last, run), *_of_quotes(run)])}
    return [placed(log, run, *charge) for charge in reversed(charges.values())]


def placed(log: Log, run: Run, kind: str, message: str, remedy: str) -> Finding:
    provable = _STATE_PROVABLE if kind.startswith("sealed-state") else _PROVABLE
    finding = Explainer(log, provable).finding("suspicious", kind, message, remedy)
    last = max((run.end_block or log.blocks) - 1, run.first_block)
    finding["blocks"] = BlockSpan(first=run.first_block, last=last)
    finding["after"], finding["before"] = iso_time(run.began_micros), iso_time(run.ended_micros)
    return finding


def _of_start(last: Run | None, run: Run) -> Iterator[_Charge]:
    block, said = run.first_block, run.said
    setting = f"Find out who changed the agent's `signer`, or its enclave. {_OR_BREAK_IN}"
    if run.run_key is None:
        message = f"From block {block} on, no trusted core countersigns, though one did before."
        yield "core-lost", message, setting
    elif said is None:
        # The loss of the blocks that held it is a finding of its own.
        if run.follows != "hole":
            message = f"From block {block} on, a key countersigns that no valid statement names."
            yield "missing-statement", message, f"No agent does this. {_OR_BREAK_IN}"
    else:
        if last and (fall := _fall(last, run)):
            yield "assurance-lowered", f"From block {block} on, the trusted core {fall}.", setting
        if _has_lost_state(last, run):
            kind, fate = _STATES[said.start]
            message = f"When the trusted core started at block {block}, its sealed state {fate}."
            yield kind, message, f"Find out who touched the agent's state folder. {_OR_BREAK_IN}"
        elif last and last.run_key and run.follows == "other":
            # Root can sign the same enclave anew, and then has its say in how that one starts.
            message = (
                f"A new trusted core took over at block {block}, with neither a clean stop nor a "
                "recovery. Records that the one before had hashed may be gone."
            )
            yield "sealed-state-missing", message, f"No agent does this. {_OR_BREAK_IN}"


def _fall(last: Run, run: Run) -> str | None:
    before, now = last.said, run.said
    if before and now and before.platform == "sgx" and now.platform in _WEAKER:
        return f"runs in {_WEAKER[now.platform]}, where it ran in an SGX enclave"
    # An upgrade is signed as before, and only waits for the policy. An intruder's is not.
    is_unnamed = last.judgement.state == "attested" and run.judgement.reason in _UNNAMED
    if is_unnamed and _proved_signer(run) != _proved_signer(last):
        return "is an enclave that has not passed the policy, from another signer than before"
    roots = [it.judgement.found and it.judgement.found["root"] for it in (last, run)]
    return "is quoted under a test root, no longer Intel's" if roots == ["intel", "test"] else None


def _has_lost_state(last: Run | None, run: Run) -> bool:
    match run.said and run.said.start:
        case "state-damaged" | "state-stale":
            return True
        case "state-missing":
            # A crash leaves no state, and is reported as the recovery that follows it.
            return run.follows not in ("recovery", "hole")
        case "initialised" if last and run.follows in ("clean-stop", "other"):
            return (signer := _proved_signer(run)) is not None and signer == _proved_signer(last)
        case "resumed" if last and run.follows == "clean-stop":
            signers = {_proved_signer(last), _proved_signer(run)}
            return len(signers - {None}) == 2
    return False


def _proved_signer(run: Run) -> str | None:
    found = run.judgement.found
    enclave = found["enclave"] if found and run.judgement.state != "refused" else None
    return enclave["mrsigner"] if enclave else None


def _of_quotes(run: Run) -> Iterator[_Charge]:
    for reason, (block, sentence) in run.refusals.items():
        kind, remedy = _REFUSALS.get(reason, _BAD_QUOTE)
        message = f"The quote in block {block} is refused ({reason}). {sentence}"
        yield kind, message, f"{remedy} {_OR_BREAK_IN}"
    if run.judgement.reason == NO_QUOTE and run.is_overdue:
        yield (
            "missing-quote",
            f"The run from block {run.first_block} on says that it is in SGX, but sent no quote.",
            f"`sealtrace-agent status` on the host says why quoting fails. {_OR_BREAK_IN}",
        )
