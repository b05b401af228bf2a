"""Keeps the index close behind the evidence, so that agents never wait for it."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sealtrace.errors import explain
from sealtrace.folder import DataFolder

POLL_SECONDS = 1.0
RETRY_SECONDS = 30.0

logger = logging.getLogger(__name__)


@contextmanager
def following_evidence(folder: DataFolder) -> Iterator[None]:
    stopping = threading.Event()
    follower = threading.Thread(target=_follow, args=(folder, stopping), name="indexer")
    follower.start()
    try:
        yield
    finally:
        stopping.set()
        folder.progress.cancel()
        follower.join()


def _follow(folder: DataFolder, stopping: threading.Event) -> None:
    pause = 0.0
    while not stopping.wait(pause):
        try:
            from sealtrace.index.service import catch_up

            catch_up(folder)
            pause = POLL_SECONDS
        except Exception as error:
            pause = RETRY_SECONDS
            if folder.progress.cancelled:
                return
            if known := explain(error):
                logger.warning("Indexing is paused: %s", known.message)
            else:
                logger.exception("Indexing failed")
