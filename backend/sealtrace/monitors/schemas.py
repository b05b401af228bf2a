"""A monitor's times are by its host's clock, and an alert's by the server's."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

MonitorState = Literal["running", "disabled", "unknown", "ended"]
#: `current` have not ended. `losing` are the current ones that have lost events.
MonitorFilter = Literal["current", "losing", "ended", "all"]

DEFAULT_MONITORS = 1000


class Monitor(TypedDict):
    """`owner` is a uid, on the kernel's word; `name` is the owner's own choice.

    The state is `unknown` while the host is not heard from. `dropped` events never reached the
    monitor, and `unsealed` ones did but are not in the log. `query` finds its records.
    """

    id: str
    host: str
    log: str
    name: str
    owner: int
    owner_name: str | None
    pid: int | None
    executable: str | None
    processes: str | None
    watches: list[str]
    state: MonitorState
    seal: bool
    alert: bool
    muted: bool
    started_at: str | None
    ended_at: str | None
    reason: str | None
    hits: int
    sealed_hits: int
    dropped: int
    unsealed: int
    last_hit_at: str | None
    query: str


class MonitorTotals(TypedDict):
    """Of all hosts' monitors that have not ended, whatever the filter."""

    monitors: int
    hosts: int
    of_users: int
    losing: int


class UnlistedMonitors(TypedDict):
    """Those that came and went too fast to be recorded, or that ended too long ago to be kept."""

    host: str
    log: str
    monitors: int


class MonitorList(TypedDict):
    """By host; then current ones, root's and the newest first. `total` match the filter."""

    monitors: list[Monitor]
    total: int
    totals: MonitorTotals
    unlisted: list[UnlistedMonitors]


class MonitorAlert(TypedDict):
    """`count` hits of one of root's monitors, or of all of one user's, on one host.

    `owner` is null where it is of several users. `message` and `event` are the latest hit's, and
    `query` finds the hits.
    """

    id: int
    host: str
    log: str
    owner: int | None
    owner_name: str | None
    name: str | None
    message: str
    event: str
    query: str
    count: int
    status: Literal["open", "acknowledged"]
    first_seen: str
    last_seen: str
    acknowledged_at: str | None
    acknowledged_by: str | None
    note: str | None


class MonitorAlertList(TypedDict):
    """Open ones first, and of those root's."""

    alerts: list[MonitorAlert]
    open: int


class MonitorAcknowledgement(TypedDict):
    alerts: list[int]
    reason: str


class NewMute(TypedDict):
    """Without a `host` it is for every host, and without an `owner` for every user but root."""

    host: NotRequired[str | None]
    owner: NotRequired[int | None]
    reason: str


class Mute(TypedDict):
    id: int
    host: str | None
    owner: int | None
    reason: str
    created_at: str
    created_by: str


class MuteList(TypedDict):
    mutes: list[Mute]
