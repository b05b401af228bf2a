"""Makes the index a second time from the evidence, and compares the two."""

import secrets
from collections import defaultdict
from contextlib import ExitStack
from typing import TYPE_CHECKING

from sealtrace.clock import iso_time
from sealtrace.doctor.outcomes import listed
from sealtrace.elastic.failures import IndicesLost, WrittenByAnother
from sealtrace.evidence.models import Log
from sealtrace.evidence.schemas import Finding
from sealtrace.evidence.wording import counted
from sealtrace.folder import DataFolder
from sealtrace.index import indexing
from sealtrace.index.boots import read_boots
from sealtrace.index.database import Cursor, Index
from sealtrace.index.service import held_level
from sealtrace.scrub.digests import HOUR_MILLIS, Bucket, Digest, digests, of_documents

if TYPE_CHECKING:
    from sealtrace.elastic.summing import Expected, Stored
    from sealtrace.scrub.after_pruning import AfterPruning

_NOTHING = Digest(0, 0)
_FOLDER_REMEDY = "Keep a copy of the folder `index`, and find out who could write to it."
_CLUSTER_REMEDY = "Take a snapshot of the indices, and find out who could write to them."


def compare_index(folder: DataFolder) -> tuple[list[Finding], list[str]]:
    """Findings, and notes on what could not be compared. The index is left as it is."""
    try:
        return _compare(folder)
    except (IndicesLost, WrittenByAnother) as failure:
        return [_mismatch(f"{failure.message.rpartition('; ')[0]}.", _CLUSTER_REMEDY)], []


def _compare(folder: DataFolder) -> tuple[list[Finding], list[str]]:
    index, salt = folder.index, secrets.token_hex(16)
    with index.rebuilding, index.scratch(index.placement) as fresh:
        with ExitStack() as reading:
            with held_level(folder) as logs:
                assert index.indexer, "a round has just ended"
                fresh.indexer = index.indexer.twin()
                # The first statement fixes what the transaction sees, so indexing can go on.
                cursor = reading.enter_context(index.cursor())
                hosts = _hosts_by_log(cursor)
                documents = _documents(index, cursor, reading)
            pruned = _after_pruning(folder, cursor, documents, salt)
            stored = digests(cursor, salt, is_pruned=bool(pruned))
            if documents and not pruned:
                stored |= of_documents(cursor, documents.sums(salt, folder.progress))
        if summed := _summed(fresh, salt, pruned):
            fresh.stand_in = summed.rows
        indexing.reach(fresh, folder.evidence_path, indexing.Goal(logs, set()), folder.progress)
        # Not what the index under suspicion says is damaged.
        damaged = indexing.position(fresh).damaged
        with fresh.cursor() as cursor:
            expected = digests(cursor, salt, is_pruned=bool(pruned))
            if summed and pruned:
                found, wanted = pruned.sides(pruned.of_events(cursor, summed.sums()))
                stored, expected = stored | found, expected | wanted
            elif summed:
                expected |= of_documents(cursor, summed.sums())
            for number, more in _hosts_by_log(cursor).items():
                hosts[number] |= more

    unchecked: set[str | None] = {host for number in damaged for host in hosts[number]}
    notes = [
        f"The index of {host} was not checked, as some of its evidence is damaged."
        for host in sorted(filter(None, unchecked))
    ]
    differing = defaultdict(list)
    for bucket in stored.keys() | expected.keys():
        is_excused = bucket.host in unchecked or (damaged and bucket.table == "unparsed")
        if stored.get(bucket) != expected.get(bucket) and not is_excused:
            differing[bucket.host].append(bucket)
    remedy = _CLUSTER_REMEDY if documents else _FOLDER_REMEDY
    findings = [
        _finding(host, buckets, _surplus(buckets, stored, expected), logs, remedy)
        for host, buckets in differing.items()
    ]
    if documents and documents.faults:
        findings.append(_mismatch(f"In Elasticsearch, {listed(documents.faults)}.", remedy))
    return sorted(findings, key=lambda finding: finding["host"] or ""), notes


def _documents(index: Index, cursor: Cursor, stack: ExitStack) -> "Stored | None":
    if not index.remote:
        return None
    from sealtrace.elastic import books, summing

    return stack.enter_context(summing.Stored(index.remote, books.read(cursor)))


def _after_pruning(
    folder: DataFolder, cursor: Cursor, documents: "Stored | None", salt: str
) -> "AfterPruning | None":
    if not documents:
        return None
    from sealtrace.scrub.after_pruning import AfterPruning, applies

    return AfterPruning(cursor, documents, salt, folder.progress) if applies(cursor) else None


def _summed(fresh: Index, salt: str, pruned: "AfterPruning | None") -> "Expected | None":
    if not fresh.remote:
        return None
    from sealtrace.elastic.summing import Expected

    return Expected(salt, pruned.shown) if pruned else Expected(salt)


def _hosts_by_log(cursor: Cursor) -> defaultdict[int, set[str]]:
    hosts = defaultdict(set)
    for boot in read_boots(cursor):
        for number in boot.counts["shares"]:
            hosts[int(number)].add(boot.host)
    return hosts


def _surplus(
    buckets: list[Bucket], stored: dict[Bucket, Digest], expected: dict[Bucket, Digest]
) -> int:
    """How many more events the index has than it should."""
    return sum(
        stored.get(bucket, _NOTHING).rows - expected.get(bucket, _NOTHING).rows
        for bucket in buckets
        if bucket.table == "events"
    )


def _finding(
    host: str | None, buckets: list[Bucket], surplus: int, logs: list[Log], remedy: str
) -> Finding:
    tables = ", ".join(sorted({bucket.table for bucket in buckets}))
    message = f"The index differs from the evidence, in its {tables}"
    if surplus:
        message += (
            f": it has {counted(abs(surplus), 'event')} too {'many' if surplus > 0 else 'few'}"
        )
    hours = [bucket.hour for bucket in buckets if bucket.hour is not None]
    own_logs = [log.id for log in logs if log.origin == "agent" and log.host == host]
    finding = _mismatch(f"{message}.", remedy)
    finding["host"], finding["log"] = host, own_logs[-1] if own_logs else None
    if hours:
        finding["after"] = iso_time(min(hours) * HOUR_MILLIS * 1000)
        finding["before"] = iso_time((max(hours) + 1) * HOUR_MILLIS * 1000)
    return finding


def _mismatch(message: str, remedy: str) -> Finding:
    return Finding(
        verdict="suspicious",
        kind="index-mismatch",
        message=message,
        host=None,
        log=None,
        blocks=None,
        segment=None,
        offset=None,
        after=None,
        before=None,
        still_provable="The evidence itself, and each event's own page, which is read from it. "
        "Searches and traces may have left things out.",
        remedy=f"{remedy} Then run `sealtrace reindex`, and repeat the searches that mattered.",
    )
