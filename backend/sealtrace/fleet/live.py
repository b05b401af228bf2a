"""The fleet in memory, so that an ordinary upload or poll costs no query."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

from sealtrace.alerts import incidents
from sealtrace.alerts.backlog import Backlog
from sealtrace.auth.repository import digest
from sealtrace.errors import NotFound
from sealtrace.evidence import repository as logs
from sealtrace.evidence.models import Log
from sealtrace.evidence.schemas import Finding
from sealtrace.fleet import repository
from sealtrace.fleet.coverage import Coverage, Trail
from sealtrace.fleet.repository import Agent
from sealtrace.fleet.schemas import Challenge, Revocation, RulesSummary, TemplatesReport
from sealtrace.folder import DataFolder

SEEN_VERSION = 1
#: An agent that could not reach us waits up to 30 s before it tries again.
RETURN_SECONDS = 40
RATE_SECONDS = 15


class Clock:
    """`now` dates things, and may jump. `steady` measures waits."""

    def now(self) -> float:
        return time.time()

    def steady(self) -> float:
        return time.monotonic()


@dataclass(frozen=True)
class Report:
    """What an agent said of itself in its latest poll. None of it is signed."""

    blocks: int
    clock_offset: float
    spool_bytes: int | None
    spool_limit: int | None
    source: str | None
    version: str | None
    templates: TemplatesReport | None = None


@dataclass
class Seen:
    """What outlasts a restart. A crash loses the last few seconds of it, which does no harm."""

    coverage: Coverage | None = None
    report: Report | None = None
    contact: float | None = None
    lag: float | None = None
    rules: RulesSummary | None = None
    last_challenge: Challenge | None = None
    #: The last block that answered a challenge.
    answered: int = -1

    def stored(self) -> dict[str, Any]:
        return {"version": SEEN_VERSION, **asdict(self)}

    @classmethod
    def load(cls, stored: dict[str, Any] | None) -> "Seen":
        values = dict(stored or {})
        if values.pop("version", None) != SEEN_VERSION:
            return cls()
        for name, make in (("coverage", Coverage), ("report", Report)):
            values[name] = values[name] and make(**values[name])
        return cls(**values)


@dataclass
class OpenChallenge:
    #: What people see. It is replaced when the challenge is decided.
    shown: Challenge
    #: By the steady clock.
    issued: float
    #: The seconds that count against the host.
    waited: float = 0
    offered: bool = False

    @property
    def nonce(self) -> bytes:
        return bytes.fromhex(self.shown["id"])


@dataclass
class Unsaved:
    trail: Trail = field(default_factory=Trail)
    challenges: list[Challenge] = field(default_factory=list)
    rule_lines: list[str] | None = None


@dataclass(eq=False)
class LiveHost:
    log: Log
    #: The same as `log.blocks`, which is slow to read.
    blocks: int
    token: int
    revocation: Revocation | None
    seen: Seen
    unsaved: Unsaved = field(default_factory=Unsaved)
    changed: bool = False
    #: Held while its blocks are stored, or it is revoked.
    writing: threading.Lock = field(default_factory=threading.Lock)

    #: The seconds without a new block that count against the host.
    quiet: float = 0
    #: Until then, by the steady clock, its silence is our own fault.
    excused_until: float = 0
    #: Its uploads that have arrived, but found all our threads busy. That is our fault too.
    queued: int = 0
    #: Each incident that lasts until the host is back, and the block that we expected then.
    alarms: dict[str, int] = field(default_factory=dict)
    warnings: dict[str, bool] = field(default_factory=dict)

    challenge: OpenChallenge | None = None
    #: A decided challenge, of which the agent has not been told.
    result: Challenge | None = None
    #: A receipt of ours that has shown a rollback or a restore.
    broken_receipt: bytes | None = None
    #: The last checkpoint that the agent presented, what we made of it, and the last we offered.
    judged_note: str | None = None
    judgement: str = "not-ours"
    offered_note: str | None = None
    #: The last offer of templates that it was sent.
    sent_offer: str | None = None
    #: Each wakes a request that waits for news of this host. Any thread may call them.
    wakers: set[Callable[[], object]] = field(default_factory=set)

    _rate: float = 0
    _rate_at: float = 0

    @property
    def name(self) -> str:
        return self.log.host or ""

    @property
    def is_revoked(self) -> bool:
        return self.revocation is not None and self.revocation["from_block"] is not None

    @property
    def is_running(self) -> bool:
        """Whether its own blocks say that more will follow."""
        return self.seen.coverage is not None and not self.seen.coverage.stopped

    @property
    def has_backlog(self) -> bool:
        coverage, report = self.seen.coverage, self.seen.report
        return bool((coverage and coverage.is_behind) or (report and report.blocks > self.blocks))

    def note_alarm(self, finding: Finding) -> None:
        assert finding["blocks"], "an alarm names the block that we expect"
        self.alarms[finding["kind"]] = finding["blocks"]["last"]

    def rate(self, steady: float) -> float:
        """Events a second, as an average that forgets."""
        return self._rate * math.exp(min(self._rate_at - steady, 0) / RATE_SECONDS)

    def count_events(self, events: int, steady: float) -> None:
        self._rate, self._rate_at = self.rate(steady) + events / RATE_SECONDS, steady

    def wake(self) -> None:
        for waker in tuple(self.wakers):
            waker()


class Fleet:
    """Get it with `folder.shared(Fleet)`."""

    def __init__(self, folder: DataFolder) -> None:
        self.clock = Clock()
        #: Guards the hosts' fields. The event loop takes it, so it is never held across I/O.
        self.lock = threading.Lock()
        #: Held while alarms are raised or settled, and while the hosts are saved.
        self.judging = threading.RLock()
        #: Whether a change should not wait for the next regular save.
        self.save_soon = False
        self._by_log: dict[str, LiveHost] = {}
        self._by_credential: dict[bytes, LiveHost] = {}
        with folder.reading() as connection:
            known = {log.id: log for log in logs.list_all(connection)}
            for agent in repository.list_agents(connection):
                # A damaged entry is for `verify` to report, and must not stop the other hosts.
                try:
                    host = self.add(agent, known[agent.log])
                except (KeyError, TypeError, ValueError):
                    continue
                host.excused_until = self.clock.steady() + RETURN_SECONDS
                for finding in incidents.until_return(connection, agent.log):
                    host.note_alarm(finding)
        for finding in folder.shared(Backlog).findings():
            if finding["kind"] in incidents.UNTIL_RETURN and finding["log"] in self._by_log:
                self._by_log[finding["log"]].note_alarm(finding)

    def add(self, agent: Agent, log: Log) -> LiveHost:
        new = LiveHost(log, log.blocks, agent.token, agent.revocation, Seen.load(agent.seen))
        with self.lock:
            host = self._by_log.setdefault(log.id, new)
            self._by_credential[agent.credential_digest] = host
        return host

    def hosts(self) -> list[LiveHost]:
        with self.lock:
            return list(self._by_log.values())

    def host(self, log_id: str) -> LiveHost:
        if host := self._by_log.get(log_id):
            return host
        raise NotFound(f"No host has the log {log_id[:64]}; `sealtrace hosts list` shows them.")

    def holder_of(self, credential: str) -> LiveHost | None:
        return self._by_credential.get(digest(credential))
