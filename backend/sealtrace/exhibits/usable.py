"""Leaves out of a choice what cannot be proved: pruned or lost records, and revoked keys' word."""

from array import array

from sealtrace import _engine
from sealtrace.errors import Conflict, NotFound
from sealtrace.evidence.models import Log
from sealtrace.evidence.wording import counted
from sealtrace.exhibits.choices import Choice, name_log
from sealtrace.fleet.repository import revoked_from
from sealtrace.folder import DataFolder

#: The first index, and the end.
Stretch = tuple[int, int]

_MOST_NAMED = 4


def keep_usable(folder: DataFolder, choice: Choice, logs: list[Log]) -> None:
    """Each loss becomes a caveat."""
    losses = []
    for log in logs:
        if log.number not in choice.records and log.number not in choice.spans:
            continue
        limits = [(_engine.stored_records(folder.evidence_path, log), "pruned or lost")]
        with folder.reading() as connection:
            revoked = revoked_from(connection, log.id)
        if revoked is not None:
            trusted = 0, _engine.records_before(folder.evidence_path, log, revoked)
            limits.insert(
                0, ([trusted], f"sealed by a key that is revoked from block {revoked} on")
            )
        narrow = _narrow_span if choice.spans else _narrow_records
        for stretches, why in limits:
            if lost := narrow(choice, log, stretches):
                losses.append(f"{counted(lost, 'record')} of {name_log(log)}, {why}")
    if not (choice.records or choice.spans):
        reason = f"it would have only {'; '.join(losses)}" if losses else "it shows no event"
        raise NotFound(f"There is nothing to exhibit, as {reason}; choose other records.")
    choice.caveats += (f"It leaves out {loss}." for loss in losses)


def _narrow_records(choice: Choice, log: Log, stretches: list[Stretch]) -> int:
    records = choice.records.get(log.number)
    if not records or any(start <= min(records) and max(records) < end for start, end in stretches):
        return 0
    kept = array("Q", (it for it in records if any(start <= it < end for start, end in stretches)))
    choice.records[log.number] = kept
    if not kept:
        del choice.records[log.number]
    return len(set(records) - set(kept))


def _narrow_span(choice: Choice, log: Log, stretches: list[Stretch]) -> int:
    if log.number not in choice.spans:
        return 0
    first, last = choice.spans.pop(log.number)
    cut = ((max(first, start), min(last, end - 1)) for start, end in stretches)
    parts = [(start, end) for start, end in cut if start <= end]
    if len(parts) > 1:
        named = ", ".join(f"{start} to {end}" for start, end in parts[:_MOST_NAMED])
        raise Conflict(
            f"Records in the middle of this range of {name_log(log)} were pruned or lost; "
            f"make one exhibit of each part that is left: records {named}."
        )
    if parts:
        choice.spans[log.number] = parts[0]
        own = choice.definitions.get(log.number, [])
        own[:] = (it for it in own if any(start <= it < end for start, end in stretches))
    return last + 1 - first - sum(end + 1 - start for start, end in parts)
