"""Which records the ledger's prunings have deleted."""

from bisect import bisect_right

from sealtrace import _engine
from sealtrace.evidence import custody
from sealtrace.evidence.freezer import frozen
from sealtrace.evidence.models import Log
from sealtrace.evidence.service import get_log, list_logs
from sealtrace.folder import DataFolder
from sealtrace.ledger.service import entries_of

#: By the log's number.
Records = dict[int, list[range]]


def pruned_since(folder: DataFolder, known: int) -> tuple[int, Records | None]:
    """The count of all prunings, and what those after the `known` ones deleted, if that is sure."""
    # A pruning is recorded before it is done, so this waits for one that is under way.
    with frozen(folder), folder.reading() as connection:
        pruned = [entry["log"] for entry in entries_of(connection, custody.PRUNED)]
    touched, found = set(pruned[known:]), {}
    for log in list_logs(folder):
        if log.id in touched:
            # One log at a time, as pruning gives up if it is kept waiting.
            with frozen(folder):
                records = _of_log(folder, get_log(folder, log.id))
            if records is None:
                return len(pruned), None
            if records:
                found[log.number] = records
    return len(pruned), found if known <= len(pruned) else None


def _of_log(folder: DataFolder, log: Log) -> list[range] | None:
    with folder.reading() as connection:
        entries = entries_of(connection, custody.PRUNED, log.id)
        stretches = {it["first"]: (it["last"] + 1, it["records"]) for it in entries}
    # After a crash, a pruning may be recorded but not done. The next one records it again.
    stored = {start for start, _ in _engine.segment_spans(folder.evidence_path, log.id, log.head)}
    runs: list[list[int]] = []
    for first, (end, records) in sorted(stretches.items()):
        if first in stored:
            continue
        if runs and runs[-1][1] == first:
            runs[-1][1:] = end, runs[-1][2] + records
        else:
            runs.append([first, end, records])
    following = [end for _, end, _ in runs if end < log.blocks]
    seals = _engine.countersigners(folder.evidence_path, log.id, log.head, following)
    starts = {block: record for block, record, _ in seals} | {log.blocks: log.records}
    found = []
    for first, end, records in runs:
        if (stop := records if first == 0 else starts.get(end)) is None:
            return None
        found.append(range(stop - records, stop))
    return found


def holds(records: Records, log: int, record: int) -> bool:
    spans = records.get(log, [])
    at = bisect_right(spans, record, key=lambda span: span.start)
    return at > 0 and record in spans[at - 1]
