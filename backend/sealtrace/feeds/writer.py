"""Seals a feed's batches and stores them as an agent's blocks are stored.

The keys are in this process only, so each start of the server begins a new log. So does each day,
which bounds what a copy of the server's memory could add to.
"""

import threading
import time
from dataclasses import dataclass

from sealtrace import _engine
from sealtrace.actor import acting_as
from sealtrace.errors import StorageFailure, Unavailable
from sealtrace.evidence import repository as logs
from sealtrace.evidence.models import Log
from sealtrace.feeds import repository
from sealtrace.feeds.schemas import FeedReceipt
from sealtrace.fleet.health import is_disk_low
from sealtrace.folder import DataFolder
from sealtrace.ingest.service import accept_blocks
from sealtrace.ledger.service import record

DAY_SECONDS = 86_400
#: A block is a little over 2 MiB at most, and an upload may have 16.
BLOCKS_AN_UPLOAD = 7


@dataclass
class _Turn:
    batch: _engine.FeedBatch
    outcome: FeedReceipt | BaseException | None = None


class Writer:
    """One for each feed. Batches that arrive together share their blocks and one sync."""

    def __init__(self, folder: DataFolder, feed: str) -> None:
        self._folder, self._feed = folder, feed
        self._queueing, self._writing = threading.Lock(), threading.Lock()
        self._queue: list[_Turn] = []
        self._sealer: _engine.FeedSealer | None = None
        #: The sealer's log, once it is registered.
        self._log: Log | None = None
        #: Signed, but not known to be on disk. They go first, or the log would fork.
        self._unstored: list[bytes] = []

    def write(self, batch: _engine.FeedBatch) -> FeedReceipt:
        """On return each of its documents is on disk, from this batch or an earlier one."""
        turn = _Turn(batch)
        with self._queueing:
            self._queue.append(turn)
        with self._writing:
            if turn.outcome is None:
                self._write_queue()
        if isinstance(turn.outcome, BaseException):
            raise turn.outcome
        assert turn.outcome is not None
        return turn.outcome

    def _write_queue(self) -> None:
        with self._queueing:
            turns, self._queue = self._queue, []
        try:
            if is_disk_low(self._folder):
                raise Unavailable("The server's disk is nearly full; free some space.")
            self._store()
            tallies = self._seal([turn.batch for turn in turns])
            self._store()
        except BaseException as error:
            for turn in turns:
                turn.outcome = error
        else:
            for turn, (sealed, duplicates, returned) in zip(turns, tallies, strict=True):
                turn.outcome = FeedReceipt(sealed=sealed, duplicates=duplicates, returned=returned)

    def _seal(self, batches: list[_engine.FeedBatch]) -> list[tuple[int, int, int]]:
        try:
            sealer = self._sealer = self._sealer or self._new_sealer()
            if self._log and self._log.created_at // DAY_SECONDS != time.time() // DAY_SECONDS:
                sealer.begin_next_log()
                self._log = None
            self._unstored, tallies = sealer.seal(batches)
        except BaseException:
            self._give_up()
            raise
        return tallies

    def _new_sealer(self) -> _engine.FeedSealer:
        with self._folder.reading() as connection:
            earlier = [(log.id, log.head) for log in repository.logs_of(connection, self._feed)]
        return _engine.FeedSealer(self._folder.evidence_path, earlier)

    def _store(self) -> None:
        while self._unstored:
            log = self._log = self._log or self._register()
            upload = b"".join(self._unstored[:BLOCKS_AN_UPLOAD])
            accepted = accept_blocks(self._folder, log.id, upload)
            if accepted.outcome not in ("stored", "duplicate"):
                self._give_up()
                raise StorageFailure(
                    f"Log {log.id[:16]} does not take its own next block, so the feed goes on in "
                    "a new log; run `sealtrace verify`."
                )
            del self._unstored[:BLOCKS_AN_UPLOAD]

    def _register(self) -> Log:
        assert self._sealer
        log_id = self._sealer.log_id
        with acting_as(f"feed:{self._feed}"), self._folder.transaction() as connection:
            # A commit that fails may be on disk all the same.
            if log := logs.find(connection, log_id):
                return log
            connection.execute(repository.feed_logs.insert().values(log=log_id, feed=self._feed))
            # Verifiers ask for an `import` entry of each log that the server has sealed.
            record(connection, "import", log=log_id, host=None, feed=self._feed)
            return logs.add(connection, log_id, "feed", None, _engine.empty_head(log_id))

    def _give_up(self) -> None:
        """Nothing that is dropped here was acknowledged."""
        self._sealer, self._log, self._unstored = None, None, []
