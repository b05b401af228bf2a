"""What the anchors show, what is still provable, and what to do. Each is `suspicious`."""

from __future__ import annotations

from sealtrace import _engine
from sealtrace.anchors.repository import Queued, Standing
from sealtrace.clock import iso_time
from sealtrace.evidence.findings import Explainer
from sealtrace.evidence.models import Log
from sealtrace.evidence.schemas import Finding

ROLLBACK, CHANGED = "tpm-rollback", "tpm-changed"
BAD_ANCHOR, STOPPED = "tpm-bad-anchor", "tpm-stopped"

_OTHERWISE = "if not, treat the host as broken into"
_WAS_CHANGED = (
    "Find out whether the TPM was cleared, its firmware updated, or the disk or the state folder "
    f"moved to another machine; {_OTHERWISE}. Later anchors are compared with this one."
)
_WAS_PUT_BACK = (
    "Find out whether a virtual TPM was restored from a snapshot, or the TPM's firmware "
    f"updated; {_OTHERWISE}."
)


def broken(
    log: Log,
    standing: Standing,
    row: Queued,
    found: str,
    old: _engine.AnchorReading,
    new: _engine.AnchorReading,
) -> Finding:
    counted = f"from {old.counter} to {new.counter}"
    unseen = "A rollback between the two anchors would not show."
    kind, message, remedy = {
        "counter-jumped": (
            ROLLBACK,
            f"The TPM's counter went {counted} between two anchors, and the blocks that anchored "
            "the values between are not in this log: the host's state folder or disk was rolled "
            "back, and what it had sealed since is gone.",
            "Find out whether the host was restored from a snapshot or a backup, or another "
            f"program advanced NV index {new.counter_index}; {_OTHERWISE}. Do not read the "
            "absence of an event in this time as proof that it did not happen.",
        ),
        "counter-went-back": (
            ROLLBACK,
            f"The TPM's counter went back {counted}, which only a copy of a TPM can do.",
            _WAS_PUT_BACK,
        ),
        "clock-went-back": (
            ROLLBACK,
            "The TPM's clock or its count of boots went back, and no power cut explains it.",
            _WAS_PUT_BACK,
        ),
        "other-key": (
            CHANGED,
            f"The anchors come from the key {new.key.hex()[:16]}, and no longer from "
            f"{old.key.hex()[:16]}: the TPM was cleared or replaced. {unseen}",
            _WAS_CHANGED,
        ),
        "other-counter": (
            CHANGED,
            f"The TPM certified a new counter, at {new.counter_index}, in place of the pinned one "
            f"at {old.counter_index}. {unseen}",
            _WAS_CHANGED,
        ),
    }[found]
    return _since_last(log, standing, kind, message, remedy, row.block, row.time_micros)


def bad_anchor(log: Log, standing: Standing, row: Queued, flaw: str) -> Finding:
    finding = _since_last(
        log,
        standing,
        BAD_ANCHOR,
        f"The host sealed an anchor that is refused: {flaw}.",
        "An agent checks each anchor before it seals it. Unless it is newer than this server, "
        "something else sealed this one with the host's keys: treat the host as broken into.",
        row.block,
        row.time_micros,
    )
    return {**finding, "blocks": {"first": row.block, "last": row.block}}


def stopped(log: Log, standing: Standing, how: str, block: int) -> Finding:
    return _since_last(
        log,
        standing,
        STOPPED,
        f"The host {how}, so a rollback might not show. {standing.problem or ''}".strip(),
        "Run `sealtrace-agent status` on the host. Find out whether its TPM failed, or `tpm` was "
        f"taken out of its settings on purpose; {_OTHERWISE}.",
        block,
        None,
    )


def _since_last(
    log: Log,
    standing: Standing,
    kind: str,
    message: str,
    remedy: str,
    block: int,
    time_micros: int | None,
) -> Finding:
    """A finding about the blocks after the last good anchor."""
    provable = "The stored blocks are as the host's keys sealed them."
    if standing.block is not None:
        provable += f" The anchor in block {standing.block} covers the log up to its making."
    first = 0 if standing.block is None else min(standing.block + 1, block)
    return {
        **Explainer(log, provable).finding("suspicious", kind, message, remedy),
        "blocks": {"first": first, "last": block},
        "after": iso_time(standing.time_micros),
        "before": iso_time(time_micros),
    }
