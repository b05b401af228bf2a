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
    Job("index.service", "catch_up", 1),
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


def _repeat(job: Job, folder: DataFolder, stopping: threading.Event) -> None:
    pause, last_failure = 0.0, None
    while not stopping.wait(pause):
        started = time.monotonic()
        try:
            with acting_as("server"):
                getattr(import_module(f"sealtrace.{job.module}"), job.function)(folder)
            pause, last_failure = job.every_seconds - (time.monotonic() - started), None
        except Exception as error:
            if folder.progress.cancelled:
                return
            if repr(error) != last_failure:
                _log_failure(job, error)
            pause, last_failure = RETRY_SECONDS, repr(error)


def _log_failure(job: Job, error: Exception) -> None:
    if known := explain(error):
        logger.warning("%s.%s waits: %s", job.module, job.function, known.message)
    else:
        logger.error("%s.%s failed", job.module, job.function, exc_info=error)
