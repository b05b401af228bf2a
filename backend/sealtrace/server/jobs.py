"""What a server does by itself. Each job has a thread, so a slow one holds up no other."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module

from sealtrace.actor import acting_as
from sealtrace.errors import explain
from sealtrace.folder import DataFolder

RETRY_SECONDS = 5.0
#: Locks are not fair, so a job that never paused could keep a request from one for ever.
LEAST_PAUSE_SECONDS = 0.05

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """`sealtrace.MODULE.FUNCTION(folder)`, called at the start and then again and again.

    A long one reports to `folder.progress`, which is how a shutdown stops it.
    """

    module: str
    function: str
    every_seconds: float


JOBS = [
    Job("fleet.watchdog", "watch", 0.25),
    Job("fleet.anchoring", "follow", 1),
    Job("audits.watch", "watch", 0.5),
    Job("alerts.announcing", "announce", 1),
    Job("delivery.dispatch", "deliver", 1),
    Job("feeds.watch", "watch", 2),
    Job("forwarding.dispatch", "forward", 1),
    Job("auth.failures", "sum_up", 600),
    Job("checkpoints.service", "publish", 60),
    Job("stamps.schedule", "stamp_when_due", 2),
    Job("attestation.judging", "follow", 1),
    Job("attestation.fetching", "fetch_when_due", 2),
    Job("index.health", "follow", 1),
    Job("index.health", "watch_lag", 10),
    Job("index.health", "watch_cluster", 10),
    Job("index.moving", "clear_up", 600),
    Job("detections.engine", "follow", 0.1),
    Job("reduction.grouping", "follow", 2),
    Job("classified.watch", "follow", 2),
    Job("monitors.following", "follow", 1),
    Job("retention.service", "prune_when_due", 600),
    Job("index.service", "forget_pruned", 60),
    Job("index.service", "prepare_for_pruning", 60),
    Job("scrub.service", "scrub_when_due", 60),
]
#: Run once, when the server stops.
LAST_JOBS = [
    Job("forwarding.dispatch", "finish", 0),
    Job("feeds.watch", "save", 0),
    Job("index.service", "save", 0),
]


@contextmanager
def running_jobs(folder: DataFolder) -> Iterator[None]:
    stopping = threading.Event()
    threads = [
        threading.Thread(target=_repeat, args=(job, folder, stopping), name=job.function)
        for job in JOBS
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        folder.progress.cancel()
        for thread in threads:
            thread.join()
        for job in LAST_JOBS:
            try:
                _run(job, folder)
            except Exception as error:
                _log_failure(job, error)


def _repeat(job: Job, folder: DataFolder, stopping: threading.Event) -> None:
    pause, last_failure = 0.0, None
    while not stopping.wait(pause):
        started = time.monotonic()
        try:
            _run(job, folder)
            pause = max(job.every_seconds - (time.monotonic() - started), LEAST_PAUSE_SECONDS)
            last_failure = None
        except Exception as error:
            if folder.progress.cancelled:
                return
            if repr(error) != last_failure:
                _log_failure(job, error)
            pause, last_failure = RETRY_SECONDS, repr(error)


def _run(job: Job, folder: DataFolder) -> None:
    with acting_as("server"):
        getattr(import_module(f"sealtrace.{job.module}"), job.function)(folder)


def _log_failure(job: Job, error: Exception) -> None:
    if known := explain(error):
        logger.warning("%s.%s waits: %s", job.module, job.function, known.message)
    else:
        logger.error("%s.%s failed", job.module, job.function, exc_info=error)
