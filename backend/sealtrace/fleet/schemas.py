"""Times are the server's, in ISO 8601, whatever a host's clock says."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from sealtrace.anchors.schemas import Anchor
from sealtrace.evidence.models import Assurance
from sealtrace.evidence.schemas import BlockSpan, Finding, Verdict

DEFAULT_TOKEN_USES = 1
DEFAULT_TOKEN_SECONDS = 24 * 3600

TokenStatus = Literal["usable", "used-up", "expired", "revoked"]
HostStatus = Literal[
    "waiting", "live", "behind", "late", "silent", "stopped", "maintenance", "retired", "revoked"
]
ChallengeStatus = Literal["pending", "passed", "failed"]
SpanState = Literal["verified", "stopped", "pruned", "missing", "suspicious", "tampered"]


class TokenRequest(TypedDict):
    """By default, a token enrols one agent within a day.

    `server_url` is where hosts reach this server, if not at the `public_url` setting or at the
    address of this request.
    """

    uses: NotRequired[int]
    expires_in_seconds: NotRequired[int]
    note: NotRequired[str]
    server_url: NotRequired[str]


class TokenSummary(TypedDict):
    id: int
    status: TokenStatus
    note: str
    uses: int
    used: int
    created_at: str
    created_by: str
    expires_at: str


class EnrolmentToken(TokenSummary):
    """The token is shown this once: the server keeps only its hash.

    `command` installs and enrols the agent on a host. It is null if the server's address is not
    known.
    """

    token: str
    command: str | None


class TokenList(TypedDict):
    """Newest first."""

    tokens: list[TokenSummary]


class RevocationRequest(TypedDict):
    """Distrust a host's key from `from_block` on (by default, its next block).

    With `retire` instead, the key stays trusted, and only the host's silence stops being an alert.
    """

    reason: str
    from_block: NotRequired[int]
    retire: NotRequired[bool]


class Revocation(TypedDict):
    """`from_block` is null for a retirement."""

    at: str
    by: str
    reason: str
    from_block: int | None


class Challenge(TypedDict):
    """A demand for every block from `first` on, up to a new one that holds the demand itself.

    `id` is its nonce. `block` answered it, after `seconds`. `reason` says why it failed.
    """

    id: str
    log: str
    host: str
    status: ChallengeStatus
    on_demand: bool
    issued_at: str
    issued_by: str
    first: int
    block: int | None
    seconds: float | None
    reason: str | None


class ChallengeList(TypedDict):
    challenges: list[Challenge]


class ProbeCoverage(TypedDict):
    """What the probe observes, and the kernel functions that it has to do without."""

    scope: str
    missing_hooks: list[str]


class GuestCoverage(TypedDict):
    """How a guest is observed from outside it. `log` is `changes`, `lists` or `calls`."""

    hypervisor: str
    intercept: str
    log: str


class RulesSummary(TypedDict):
    """The audit rules in force, as the host last sealed them. `lost` is the kernel's counter.

    A host that runs the `probe` has no rules: `count` and the lines are then the calls it logs.
    For a `guest` they are the classified paths that its tracer follows.
    """

    count: int
    enabled: bool | None
    locked: bool | None
    lost: int | None
    backlog_limit: int | None
    probe: NotRequired[ProbeCoverage]
    guest: NotRequired[GuestCoverage]


class Host(TypedDict):
    """One enrolment. A host that enrolled twice is listed twice.

    `status`: `waiting` for its first block; `live`; `behind`, and sending a backlog; `late`, as a
    heartbeat is overdue; `silent`, which is an alert; `stopped` cleanly; quiet in `maintenance`;
    `retired`; or `revoked`. `verdict` is the worst of its open alerts. `lag_seconds` is how long
    its newest block took to arrive. A positive `clock_offset_seconds` is a host that is ahead.

    The spool, `unshipped_blocks`, the clock, `source` and `version` are the agent's word, and are
    not signed. What is not known yet is null.
    """

    name: str
    log: str
    assurance: Assurance
    status: HostStatus
    verdict: Verdict
    open_alerts: int
    token_id: int
    enrolled_at: str
    last_contact: str | None
    last_block_at: str | None
    blocks: int
    records: int
    stored_bytes: int
    lag_seconds: float | None
    unshipped_blocks: int | None
    spool_bytes: int | None
    spool_limit: int | None
    events_per_second: float
    clock_offset_seconds: float | None
    source: str | None
    version: str | None
    rules: RulesSummary | None
    last_challenge: Challenge | None
    revocation: Revocation | None


class HostList(TypedDict):
    """By name, then in order of enrolment. `now` is the server's time."""

    now: str
    hosts: list[Host]


class HostDetail(Host):
    """`other_enrolments` are the logs of the same name. `incidents` bear on `verify`'s verdict."""

    rule_lines: list[str]
    other_enrolments: list[str]
    incidents: list[Finding]
    anchor: Anchor | None


class Span(TypedDict):
    """A stretch of a strip. One that stands for an instant has `start` equal to `end`."""

    state: SpanState
    start: str
    end: str
    blocks: BlockSpan | None
    alerts: list[int]


class Timeline(TypedDict):
    """Draw `spans` in order: a later one lies over an earlier one, so the worst is on top."""

    log: str
    name: str
    spans: list[Span]


class Timelines(TypedDict):
    start: str
    end: str
    timelines: list[Timeline]


class EnrolmentRequest(TypedDict):
    """`key_record` (hex) commits to the agent's first keys, and its hash is the log's id.

    `credential_sha256` (hex) is the hash of the bearer token that the agent will upload with.
    """

    name: str
    key_record: str
    credential_sha256: str


class Enrolment(TypedDict):
    """`earlier_enrolments` counts the agents that hold this name too, and are not revoked."""

    name: str
    log: str
    earlier_enrolments: int
    receipt: str


class Acknowledgement(TypedDict):
    """Every block below `blocks` is verified and on disk, as the signed `receipt` (hex) says."""

    log: str
    blocks: int
    receipt: str


class TemplatesReport(TypedDict):
    """`offer` is the id (hex) of the last that it took, and `sha256` that of the loaded file."""

    state: Literal["active", "inactive", "offered", "refused", "none"]
    offer: NotRequired[str | None]
    sha256: NotRequired[str | None]
    merge: NotRequired[bool | None]
    error: NotRequired[str | None]


class OfferedTemplates(TypedDict):
    """A template file, and the signed message (hex) that offers it. An empty text withdraws."""

    message: str
    text: str


class PollRequest(TypedDict):
    """What the agent says of itself. `time` is in microseconds, and `wait` in seconds.

    `blocks` counts those sealed, and `spool_bytes` what is not acknowledged. `checkpoint` is the
    note that it holds, and `answered` the nonce (hex) of the last challenge that it took.
    `roster` is the version that it holds, if it takes part in audits between hosts.
    """

    time: int
    blocks: int
    version: NotRequired[str | None]
    source: NotRequired[str | None]
    spool_bytes: NotRequired[int | None]
    spool_limit: NotRequired[int | None]
    checkpoint: NotRequired[str | None]
    answered: NotRequired[str | None]
    templates: NotRequired[TemplatesReport | None]
    roster: NotRequired[int | None]
    wait: NotRequired[float]


class News(TypedDict):
    """Signed messages in hex, and a checkpoint with its proof from the one that the agent holds."""

    challenge: str | None
    result: str | None
    checkpoint: str | None
    consistency: list[str]
    templates: NotRequired[OfferedTemplates]
    roster: NotRequired[str]
