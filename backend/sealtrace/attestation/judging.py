"""Judges the runs that are due, and raises what is found. No upload waits for this."""

import threading
import time

from sqlalchemy import Connection

from sealtrace.alerts import service as alerts
from sealtrace.assurance import levels, repository
from sealtrace.assurance.repository import Offered, runs
from sealtrace.assurance.runs import NO_QUOTE, Run
from sealtrace.attestation import findings, health, policy
from sealtrace.attestation.weighing import Scales
from sealtrace.errors import StorageFailure, explain
from sealtrace.evidence import repository as logs
from sealtrace.evidence.schemas import Finding
from sealtrace.folder import DataFolder

#: A quoting service that starts after the agent has this long.
QUOTE_GRACE_SECONDS = 600
RUNS_AT_ONCE = 32
QUOTES_AT_ONCE = 32

#: The findings that later news can prove harmless, and how.
_HARMLESS = {
    "missing-quote": "The quote has come, only late.",
    "bad-quote": "The policy now names the root that the quote leads to.",
    "assurance-lowered": "The enclave has now passed the policy.",
}


def _turns(_: DataFolder) -> threading.Lock:
    return threading.Lock()


def follow(folder: DataFolder, now: float | None = None) -> None:
    """The server's job."""
    judge_due(folder, now)
    health.show(folder)


def catch_up(folder: DataFolder) -> None:
    """Before an answer. A full disk must not keep anyone from that, and the job tries again."""
    try:
        judge_due(folder)
    except Exception as error:
        if not isinstance(explain(error), StorageFailure):
            raise


def judge_due(folder: DataFolder, now: float | None = None) -> None:
    second = int(time.time() if now is None else now)
    with folder.shared(_turns):
        _notice_overdue(folder, second)
        while not folder.progress.cancelled and _judge_some(folder, second):
            pass


def _notice_overdue(folder: DataFolder, now: int) -> None:
    is_late = runs.c.seen_at <= now - QUOTE_GRACE_SECONDS
    where = runs.c.reason == NO_QUOTE, ~runs.c.is_overdue, is_late
    with folder.reading() as connection:
        if not list(repository.select(connection, *where, limit=1)):
            return
    with folder.transaction() as connection:
        repository.make_due(connection, *where, is_overdue=True)


def _judge_some(folder: DataFolder, now: int) -> bool:
    judged: dict[tuple[str, int], tuple[Run, list[Offered]]] = {}
    found: list[Finding] = []
    withdrawn: set[tuple[str, str]] = set()
    with folder.reading() as connection:
        if not (due := _due(connection)):
            return False
        scales = Scales(connection, policy.read(connection), now)
        for old in due:
            offered = repository.offered(connection, old, QUOTES_AT_ONCE)
            run = scales.weigh(old, offered)
            judged[run.log, run.first_block] = run, offered
            if not (log := logs.find(connection, run.log)):
                continue
            last = repository.last_before(connection, run.log, run.first_block)
            if last and (last.log, last.first_block) in judged:
                last, _ = judged[last.log, last.first_block]
            own, before = findings.of_run(log, last, run), findings.of_run(log, last, old)
            found += own
            gone = {it["kind"] for it in before} - {it["kind"] for it in own}
            if run.judgement.state != "refused":
                withdrawn |= {(run.log, kind) for kind in gone & _HARMLESS.keys()}
    # In this order, a crash can only have a finding raised twice, which changes nothing.
    alerts.raise_findings(folder, found)
    try:
        with folder.transaction() as connection:
            for run, offered in judged.values():
                repository.store_judged(connection, run, offered)
                if len(offered) == QUOTES_AT_ONCE:
                    repository.make_due(connection, repository.is_run(run.log, run.first_block))
    finally:
        levels.forget(folder)
    for log_id, kind in withdrawn:
        _clear_if_last(folder, log_id, kind)
    return True


def _due(connection: Connection) -> list[Run]:
    """By the index on `due`, which an ordered query would pass over."""
    some = runs.select().with_only_columns(runs.c.log).where(runs.c.due > 0).limit(1)
    if connection.scalar(some) is None:
        return []
    return list(repository.select(connection, runs.c.due > 0, limit=RUNS_AT_ONCE))


def _clear_if_last(folder: DataFolder, log_id: str, kind: str) -> None:
    """Clearing takes all occurrences, so it waits until no run of the log has one."""
    with folder.reading() as connection:
        log = logs.find(connection, log_id)
        if not log or any(it["kind"] == kind for it in findings.of_log(connection, log)):
            return
    alerts.clear(folder, log_id, kind, _HARMLESS[kind])
