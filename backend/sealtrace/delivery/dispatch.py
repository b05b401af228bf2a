"""Empties the outbox, each channel on a thread of its own and at its own pace.

Only `Dispatcher.run` touches the database. A sending thread may hang, or outlive the server.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import sqlalchemy as sa

from sealtrace.delivery import outbox, repository
from sealtrace.delivery.batch import Batch
from sealtrace.delivery.outbox import Letter
from sealtrace.delivery.repository import StoredChannel
from sealtrace.delivery.schemas import Notice, Target
from sealtrace.delivery.sending import Outcome, attempt
from sealtrace.errors import despite_the_disk
from sealtrace.folder import DataFolder
from sealtrace.settings import service as settings

MAX_BATCH = 500
FIRST_RETRY_SECONDS = 2
LONGEST_RETRY_SECONDS = 300
HUNG_SECONDS = 120
#: People get this many messages at once, and then one a `PACE_SECONDS` with all that gathered.
BURST = 5
PACE_SECONDS = 60


def deliver(folder: DataFolder) -> None:
    folder.shared(Dispatcher).run(time.time())


class Sending(threading.Thread):
    def __init__(
        self, target: Target, stored: list[Letter], fleeting: list[Letter], batch: Batch
    ) -> None:
        super().__init__(name=f"send-{target['kind']}", daemon=True)
        self.target, self.stored, self.fleeting, self.batch = target, stored, fleeting, batch
        self.outcome = Outcome(False, f"The channel did not finish within {HUNG_SECONDS} seconds.")

    def run(self) -> None:
        self.outcome = attempt(self.target, self.batch)


@dataclass
class Line:
    """How a channel is doing."""

    target: Target = field(repr=False)
    sending: Sending | None = None
    failures: int = 0
    problem: str | None = None
    retry_at: float = 0
    #: When the whole burst is available again.
    rested_at: float = 0
    sent_at: float | None = None
    #: Sent, but not yet marked so, as the disk is full.
    unmarked: dict[str, Letter] = field(default_factory=dict)

    def is_ready(self, now: float) -> bool:
        # A clock that went back must not silence the channel.
        self.retry_at = min(self.retry_at, now + LONGEST_RETRY_SECONDS)
        self.rested_at = min(self.rested_at, now + BURST * PACE_SECONDS)
        paced = self.rested_at - now > (BURST - 1) * PACE_SECONDS
        return self.sending is None and now >= self.retry_at and not paced

    def note(self, outcome: Outcome, now: float) -> None:
        self.problem = outcome.problem
        if outcome.delivered:
            self.failures, self.retry_at, self.sent_at = 0, 0, now
        else:
            pause = FIRST_RETRY_SECONDS * 2 ** min(self.failures, 16)
            self.failures += 1
            self.retry_at = now + min(pause, LONGEST_RETRY_SECONDS)


class Dispatcher:
    """Notices that cannot or need not be stored wait in a second outbox, in memory."""

    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder
        self._channels: list[StoredChannel] = []
        self._lines: dict[int, Line] = {}
        self._memory_lock = threading.Lock()
        self._memory = sa.create_engine(
            "sqlite://", poolclass=sa.StaticPool, connect_args={"check_same_thread": False}
        )
        outbox.outbox.create(self._memory)

    def post(self, notice: Notice, now: float, not_to: str | None = None) -> None:
        """Queue a notice without writing to the disk."""
        channels = [channel for channel in self.channels() if channel.name != not_to]
        with self._fleeting() as connection:
            outbox.enqueue_for(connection, channels, notice, now)

    def channels(self) -> list[StoredChannel]:
        """As last read, if the database cannot be read now."""
        with despite_the_disk(), self._folder.reading() as connection:
            self._channels = repository.list_channels(connection)
        return self._channels

    def line(self, channel: StoredChannel) -> Line:
        """A new target starts afresh."""
        line = self._lines.setdefault(channel.id, Line(channel.target))
        if line.target != channel.target:
            line.target, line.failures, line.retry_at, line.problem = channel.target, 0, 0, None
        return line

    def waiting(self) -> dict[int, tuple[int, int]]:
        """For each channel: how many notices wait, and how many of those have failed before."""
        with self._folder.reading() as connection:
            totals = outbox.waiting(connection)
        with self._fleeting() as connection:
            for channel, (pending, failed) in outbox.waiting(connection).items():
                stored = totals.get(channel, (0, 0))
                totals[channel] = stored[0] + pending, stored[1] + failed
        return totals

    def run(self, now: float, patience: float = 0.3) -> None:
        """Start what is due. What takes longer than `patience` is noted by a later run."""
        self._note_outcomes(now)
        for channel in self.channels():
            line = self.line(channel)
            if channel.enabled and line.is_ready(now):
                self._start(channel, line, now)
        deadline = time.monotonic() + patience
        for line in list(self._lines.values()):
            if line.sending:
                line.sending.join(max(0, deadline - time.monotonic()))
        self._note_outcomes(now)

    def _start(self, channel: StoredChannel, line: Line, now: float) -> None:
        stored, public_url = [], None
        with despite_the_disk():
            with self._folder.reading() as connection:
                due = outbox.due(connection, channel.id, now, MAX_BATCH + len(line.unmarked))
            stored = [one for one in due if line.unmarked.get(one.notice["subject"]) != one]
            public_url = settings.current(self._folder)["public_url"]
        with self._fleeting() as connection:
            fleeting = outbox.due(connection, channel.id, now, MAX_BATCH)
        if stored or fleeting:
            batch = Batch([letter.notice for letter in stored + fleeting], public_url, now)
            line.sending = Sending(channel.target, stored, fleeting, batch)
            line.sending.start()

    def _note_outcomes(self, now: float) -> None:
        for line in list(self._lines.values()):
            sending = line.sending
            if sending and (not sending.is_alive() or abs(now - sending.batch.time) > HUNG_SECONDS):
                line.sending = None
                self._note(line, sending, now)
            if line.unmarked:
                with despite_the_disk():
                    with self._folder.transaction() as connection:
                        for letter in line.unmarked.values():
                            outbox.mark_sent(connection, letter, now)
                    line.unmarked = {}

    def _note(self, line: Line, sending: Sending, now: float) -> None:
        outcome = sending.outcome
        line.note(outcome, now)
        if outcome.delivered:
            if sending.target["kind"] != "syslog":
                line.rested_at = max(line.rested_at, now) + PACE_SECONDS
            line.unmarked |= {letter.notice["subject"]: letter for letter in sending.stored}
            with self._fleeting() as connection:
                for letter in sending.fleeting:
                    outbox.mark_sent(connection, letter, now)
            return
        boxes = [(self._fleeting, sending.fleeting), (self._folder.transaction, sending.stored)]
        for transaction, letters in boxes:
            if letters:
                with despite_the_disk(), transaction() as connection:
                    for letter in letters:
                        outbox.mark_failed(connection, letter, outcome.problem or "")

    @contextmanager
    def _fleeting(self) -> Iterator[sa.Connection]:
        with self._memory_lock, self._memory.begin() as connection:
            yield connection
