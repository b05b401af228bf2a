from typing import Literal, NotRequired

from typing_extensions import TypedDict

from sealtrace.delivery.schemas import Delivery
from sealtrace.evidence.schemas import BlockSpan, Finding, Verdict

AlertStatus = Literal["open", "acknowledged", "cleared"]
#: `current` is all that is not cleared.
AlertFilter = Literal["current", "open", "acknowledged", "cleared", "all"]
OccurrenceState = Literal["standing", "ended", "cleared"]
Action = Literal["raised", "repeated", "ended", "cleared", "acknowledged"]

DEFAULT_ALERTS = 1000
LISTED_OCCURRENCES = 50


class Alert(TypedDict):
    """Findings of one kind in one log. The wording and the blocks are those of the latest of
    the worst ones. `log` and `host` are null where the alert is about the server itself.
    """

    id: int
    host: str | None
    log: str | None
    verdict: Verdict
    kind: str
    title: str
    message: str
    blocks: BlockSpan | None
    after: str | None
    before: str | None
    still_provable: str
    remedy: str
    status: AlertStatus
    count: int
    first_seen: str
    last_seen: str
    ended_at: str | None
    acknowledged_at: str | None
    acknowledged_by: str | None
    reason: str | None


class Occurrence(TypedDict):
    """`count` is above 1 only where an alert has too many to keep apart."""

    finding: Finding
    seen_at: str
    count: int
    state: OccurrenceState
    explanation: str | None


class HistoryEntry(TypedDict):
    """`actor` is null for what the server did by itself."""

    at: str
    action: Action
    actor: str | None
    note: str


class AlertDetail(Alert):
    """`occurrences` are newest first, and `history` oldest first."""

    occurrences: list[Occurrence]
    more_occurrences: bool
    history: list[HistoryEntry]
    deliveries: list[Delivery]


class HealthWarning(TypedDict):
    """Something needs care, but no evidence is in doubt. It goes away with its cause."""

    verdict: Literal["warning"]
    kind: str
    title: str
    message: str
    remedy: str
    host: str | None
    log: str | None
    since: str


class AlertList(TypedDict):
    """Open alerts first, then the worst, then the latest. `total` match the filter, and `open`
    counts the open ones of all hosts by verdict. `unstored` findings wait for room on the disk.
    """

    alerts: list[Alert]
    total: int
    open: dict[str, int]
    unstored: list[Finding]
    warnings: NotRequired[list[HealthWarning]]


class SeenAlert(TypedDict):
    id: int
    count: NotRequired[int | None]


class AcknowledgeManyRequest(TypedDict):
    reason: str
    alerts: list[SeenAlert]


class AcknowledgedAlerts(TypedDict):
    alerts: list[Alert]


class WindowRequest(TypedDict):
    """`hosts` are names or globs; `*` is all. It starts now, unless `starts_at` is later.
    Give either `ends_at` or `duration_seconds`.
    """

    hosts: list[str]
    reason: str
    starts_at: NotRequired[str | None]
    ends_at: NotRequired[str | None]
    duration_seconds: NotRequired[int | None]


class MaintenanceWindow(TypedDict):
    """`ended_at` and `ended_by` are set if it was ended before `ends_at`."""

    id: int
    hosts: list[str]
    reason: str
    state: Literal["planned", "active", "over"]
    starts_at: str
    ends_at: str
    created_by: str
    ended_at: str | None
    ended_by: str | None


class WindowList(TypedDict):
    windows: list[MaintenanceWindow]
