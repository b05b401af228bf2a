"""Bounds on what agents' requests may hold, so that no host can starve the others.

Only the event loop's thread uses these.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from anyio import CapacityLimiter, to_thread

from sealtrace.errors import TooManyRequests, Unavailable
from sealtrace.fleet.live import LiveHost
from sealtrace.folder import DataFolder
from sealtrace.network.bodies import BodyBudget

UPLOAD_BYTES = 16 << 20
UPLOAD_THREADS = POLL_THREADS = 16
RETRY_SECONDS = 1

Result = TypeVar("Result")


class Slots:
    """Requests under way: at most `each` of one caller's, and `total` in all."""

    def __init__(self, what: str, each: int, total: int) -> None:
        self.what, self.each, self.left = what, each, total
        self._held: Counter[Hashable] = Counter()

    @contextmanager
    def taken_by(self, caller: Hashable) -> Iterator[None]:
        if self._held[caller] >= self.each:
            raise TooManyRequests(
                f"This credential has {self.each} {self.what} under way; wait for one to end.",
                retry_after=RETRY_SECONDS,
            )
        if self.left <= 0:
            raise Unavailable(
                f"The server is busy with other {self.what}; try again shortly.",
                retry_after=RETRY_SECONDS,
            )
        self._held[caller] += 1
        self.left -= 1
        try:
            yield
        finally:
            self._held[caller] -= 1
            self.left += 1


class Pace:
    """Lets each caller make `burst` requests at once, and `per_second` after that."""

    def __init__(self, what: str, per_second: int, burst: int) -> None:
        self.what, self.per_second, self.burst = what, per_second, burst
        self._paid_until: dict[Hashable, float] = {}

    def check(self, caller: Hashable, now: float) -> None:
        paid_until = max(self._paid_until.get(caller, now), now) + 1 / self.per_second
        if paid_until - now > self.burst / self.per_second:
            raise TooManyRequests(
                f"A host may send {self.per_second} {self.what} a second; slow down.",
                retry_after=RETRY_SECONDS,
            )
        self._paid_until[caller] = paid_until


class Admission:
    """Get it with `folder.shared(Admission)`."""

    def __init__(self, _: DataFolder) -> None:
        # More than one each, as a request whose connection broke holds its slot until it times out.
        self.uploads = Slots("uploads", each=2, total=1024)
        self.polls = Slots("polls", each=4, total=8192)
        self.enrolments = Slots("enrolments", each=256, total=512)
        self.poll_pace = Pace("polls", per_second=20, burst=100)
        self.bodies = BodyBudget(16 * UPLOAD_BYTES)
        # Threads of their own, so that a fleet returning from an outage locks out no analyst.
        self.threads = CapacityLimiter(UPLOAD_THREADS)
        # Likewise, neither slow searches nor backlogs may keep a challenge from its host.
        self.poll_threads = CapacityLimiter(POLL_THREADS)

    async def in_thread(self, host: LiveHost, work: Callable[[], Result]) -> Result:
        """First come, first served."""
        must_queue = self.threads.available_tokens < 1
        host.queued += must_queue
        try:
            return await to_thread.run_sync(work, limiter=self.threads)
        finally:
            host.queued -= must_queue
