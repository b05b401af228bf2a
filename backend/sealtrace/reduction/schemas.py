"""Times of events and of acts are by the host's clock. All others are the server's."""

from typing import Literal, NotRequired, get_args

from typing_extensions import TypedDict

from sealtrace.delivery.schemas import Delivery
from sealtrace.templates.schemas import (
    History,
    LearnedTask,
    LearnOptions,
    Prediction,
    TemplateDescription,
    TemplateStep,
)

#: `exit` is the server's name for a round that deviated only by ending the task.
Reason = Literal["call", "unfinished", "object", "exit", "slow", "late"]
Change = Literal["same", "missing", "added"]
Actor = Literal["root", "server", "agent"]
ActName = Literal["load", "activate", "deactivate", "unload", "resume"]
RolloutState = Literal[
    "none",
    "active",
    "inactive",
    "sending",
    "needs-consent",
    "refused",
    "unconfirmed",
    "overridden",
    "unsupported",
]

REASONS: tuple[Reason, ...] = get_args(Reason)
TIMING_REASONS: tuple[Reason, ...] = ("slow", "late")
#: Restarts and busy hosts make the others.
DEFAULT_REASONS: list[Reason] = ["call", "unfinished", "object"]


class SetSummary(TypedDict):
    """`history` is what it was learned from, and `parent` the set that a review cut it from.

    `hosts` counts those to which it is rolled out, and `alert_on` the reasons that raise an alert.
    """

    id: int
    name: str
    sha256: str
    template_count: int
    programs: list[str]
    history: History | None
    parent: int | None
    created_at: str
    created_by: str
    reviewed_at: str | None
    reviewed_by: str | None
    hosts: int
    alert_on: list[Reason]


class SetDetail(SetSummary):
    """`text` is the file. `tasks`, `predicted` and `warnings` are for a set as it was learned."""

    text: str
    templates: list[TemplateDescription]
    memory: int
    tasks: list[LearnedTask]
    predicted: Prediction | None
    warnings: list[str]


class SetList(TypedDict):
    """Newest first."""

    sets: list[SetSummary]


class NewSet(TypedDict):
    """Give either the `text` of a template file, or a `history` to learn from."""

    name: str
    text: NotRequired[str]
    history: NotRequired[History]
    options: NotRequired[LearnOptions]


class SetReview(TypedDict):
    """The ids of the templates to leave out. If there are any, the rest become a new set."""

    drop: list[str]


class RolloutRequest(TypedDict):
    """`hosts` are names, globs or logs; `*` is all now in service. A null `set` withdraws."""

    set: int | None
    hosts: list[str]
    merge: NotRequired[bool]


class SealedAct(TypedDict):
    """What a host sealed in `block`. `set` is a stored set with that hash, if there is one."""

    act: ActName
    by: Actor
    login_uid: int | None
    sha256: str | None
    set: int | None
    merge: bool
    active: bool
    template_count: int
    block: int
    time: str


class HostOffer(TypedDict):
    """A null `set` is a withdrawal."""

    set: int | None
    merge: bool
    at: str
    by: str


class HostRollout(TypedDict):
    """Only a `sealed` act makes the state `active`, `inactive` or `none`.

    While the offer is not in force, the agent's unsigned word says why: `sending`,
    `needs-consent` (of root), `refused` (with `error`), `unconfirmed` (no sealed act bears it out
    yet), `overridden` (by root), or `unsupported` (the agent does not ask for templates).

    `alert_on` is the host's own choice. `set_alerts_on` is its loaded set's, and adds to it.
    """

    host: str
    log: str
    state: RolloutState
    offer: HostOffer | None
    sealed: SealedAct | None
    error: str | None
    alert_on: list[Reason]
    set_alerts_on: list[Reason]


class RolloutList(TypedDict):
    hosts: list[HostRollout]


class SealedActs(TypedDict):
    """Newest first."""

    acts: list[SealedAct]


class Savings(TypedDict):
    """`instances` were folded into `records`, and stand for `events`.

    `hit_rate` is instances / (instances + deviations). `bytes_saved` is of audit text, before
    compression. The probe never writes what it folds, so its part is an estimate: instances times
    the size of one in the log that was learned from, less the records. It is null if that size is
    not known.
    """

    instances: int
    deviations: int
    hit_rate: float | None
    events: int
    records: int
    bytes_saved: int | None
    is_estimate: bool


class TemplateUse(Savings):
    """`share` is of all the task's matched and deviating instances; learning predicted
    `predicted_share`, and for that many instances `predicted_bytes_saved`.
    """

    id: str
    program: str | None
    thread: str | None
    steps: int | None
    hosts: int
    share: float
    predicted_share: float | None
    predicted_bytes_saved: int | None
    last: str


class HostSavings(Savings):
    host: str


class ReductionSummary(TypedDict):
    total: Savings
    templates: list[TemplateUse]
    hosts: list[HostSavings]
    warnings: list[str]


class SealedTemplate(TypedDict):
    """A template as the evidence defines it."""

    id: str
    program: str
    thread: str | None
    sequence: list[TemplateStep]
    duration_ns: int | None
    interval_ns: int | None


class DeviationGroup(TypedDict):
    """Deviations from one template, for one reason, with the same unexpected calls."""

    id: str
    template: str
    program: str | None
    reason: Reason
    summary: str
    count: int
    hosts: list[str]
    first: str
    last: str


class DeviationList(TypedDict):
    """Changes of behaviour before those of timing, then the latest first."""

    groups: list[DeviationGroup]
    total: int
    warnings: list[str]


class MadeCall(TypedDict):
    """An observed event. From auditd, a descriptor's `object` is inferred from earlier calls."""

    event: str
    time: str
    call: str
    fd: int | None
    object: str | None
    size: int | None
    result: int | None


class DiffLine(TypedDict):
    """`step` counts from 0. The probe logs no waits, so a wait that is `same` may lack `made`."""

    change: Change
    step: int | None
    expected: TemplateStep | None
    made: MadeCall | None


class Overrun(TypedDict):
    """`measured_ns` is null if the log does not show it. The true time may be longer if
    `at_least`, and is off by up to `resolution_ns`.
    """

    limit_ns: int | None
    measured_ns: int | None
    at_least: bool
    resolution_ns: int


class DeviationExample(TypedDict):
    host: str
    event: str
    time: str


class DeviationDiff(DeviationExample):
    """One instance against the nearest template. `is_cut` if it has more calls than are shown.

    `unlogged_wait` ended it, if the probe named one.
    """

    pid: int
    tid: int | None
    step: int
    lines: list[DiffLine]
    is_cut: bool
    unlogged_wait: str | None
    overrun: Overrun | None


class DeviationAlert(TypedDict):
    """A task's behaviour changed. It says nothing against the evidence."""

    id: int
    host: str
    group: str
    reason: Reason
    message: str
    count: int
    status: Literal["open", "acknowledged"]
    first_seen: str
    last_seen: str
    acknowledged_at: str | None
    acknowledged_by: str | None
    note: str | None


class DeviationDetail(DeviationGroup):
    """`diff` is of one of the `examples`, and null if its events are no longer in the index."""

    examples: list[DeviationExample]
    diff: DeviationDiff | None
    alerts: list[DeviationAlert]
    deliveries: list[Delivery]


class DeviationAlertList(TypedDict):
    """Open ones first, then the latest. `open` counts those of all hosts."""

    alerts: list[DeviationAlert]
    open: int


class WatchRequest(TypedDict):
    """Give a `host` or a `set`. No reasons switch its alerts off."""

    host: NotRequired[str]
    set: NotRequired[int]
    reasons: list[Reason]


class DeviationAcknowledgement(TypedDict):
    alerts: list[int]
    reason: str
