"""A run as the database holds it. All of it follows from evidence, collateral and the policy."""

from dataclasses import dataclass, field
from hashlib import sha256
from typing import Literal, NamedTuple, get_args

from typing_extensions import TypedDict

from sealtrace.assurance.schemas import Enclave, Platform, PlatformFamily, Start, State
from sealtrace.evidence.models import Assurance

#: These refusals are the server's own to mend, and say nothing against the host.
WAITS_FOR_COLLATERAL = ("no-collateral", "bad-collateral", "expired-collateral")
WAITS_FOR_POLICY = ("unknown-measurement", "tcb-status", "advisory", "unknown-tcb")
NO_QUOTE, UNKNOWN_ROOT = "no-quote", "unknown-root"

_PLATFORMS: tuple[Platform, ...] = get_args(Platform)
_STARTS: tuple[Start, ...] = get_args(Start)

#: What came just before a run. After a `hole`, its real start may be lost.
Follows = Literal["clean-stop", "recovery", "hole", "other"]


class Found(TypedDict):
    """The engine's `QuoteCheck`."""

    enclave: Enclave | None
    root: Literal["intel", "test"] | None
    family: PlatformFamily | None
    tcb_status: str | None
    advisories: list[str]
    valid_until: int | None


class Statement(NamedTuple):
    platform: Platform
    start: Start
    log: str
    run_key: bytes
    first_block: int
    first_record: int

    @classmethod
    def read(cls, raw: bytes) -> "Statement | None":
        if len(raw) != 133 or not (0 < raw[18] <= len(_PLATFORMS) and 0 < raw[19] <= len(_STARTS)):
            return None
        place = int.from_bytes(raw[85:93]), int.from_bytes(raw[93:101])
        kinds = _PLATFORMS[raw[18] - 1], _STARTS[raw[19] - 1]
        return cls(*kinds, raw[20:52].hex(), raw[52:85], *place)


@dataclass(frozen=True)
class Judgement:
    """With the run's statement and the policy, this is all that it takes to repeat it."""

    assurance: Assurance
    reason: str | None
    sentence: str | None
    found: Found | None
    quote: bytes | None
    quote_block: int | None
    #: Its hash.
    collateral: str | None
    #: Seconds since 1970.
    judged_at: int

    @property
    def state(self) -> State:
        if self.reason in (None, "test-root"):
            return "attested"
        if self.reason in (NO_QUOTE, *WAITS_FOR_COLLATERAL, *WAITS_FOR_POLICY):
            return "pending"
        return "refused" if self.found else "unattested"

    @property
    def family(self) -> PlatformFamily | None:
        return self.found["family"] if self.found else None


@dataclass(frozen=True)
class Run:
    """The blocks that one key countersigned. After one, those without a key are a run too."""

    log: str
    first_block: int
    first_record: int
    run_key: bytes | None
    statement: bytes | None
    follows: Follows
    #: When its first block arrived, in seconds since 1970.
    seen_at: int
    #: By the host's clock.
    began_micros: int
    judgement: Judgement
    #: What follows its last block and record; `None` for a log's newest run.
    end_block: int | None = None
    end_record: int | None = None
    ended_micros: int | None = None
    is_stopped: bool = False
    #: Its time to send a quote is over.
    is_overdue: bool = False
    #: How often it has had cause to be judged since it last was.
    due: int = 1
    warning: str | None = None
    #: For each reason that a quote was refused for: the first such block, and the sentence.
    refusals: dict[str, tuple[int, str]] = field(default_factory=dict)

    @property
    def said(self) -> Statement | None:
        return Statement.read(self.statement) if self.statement else None

    @property
    def is_live(self) -> bool:
        return self.end_block is None and not self.is_stopped


def run_id(run_key: bytes) -> str:
    return sha256(run_key).hexdigest()[:32]
