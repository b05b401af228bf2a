from typing import Literal, NotRequired

from typing_extensions import TypedDict

Timing = Literal["maximum", "deviations", "none"]
Omission = Literal[
    "unsafe-call",
    "too-long",
    "too-slow",
    "too-rare",
    "threaded",
    "over-budget",
    "over-limit",
    "unnamed",
]


class History(TypedDict):
    """What a host logged between two times, written as in a search. No time means no bound."""

    host: str
    start: NotRequired[str | None]
    end: NotRequired[str | None]


class LearnOptions(TypedDict, total=False):
    """`memory` is the budget in bytes, and `headroom` a percentage that is added to time limits.

    With `timing` set to `deviations`, a limit is the mean plus `deviations` standard deviations.
    """

    programs: list[str]
    memory: int
    min_instances: int
    timing: Timing
    deviations: float
    headroom: int


DEFAULT_OPTIONS = LearnOptions(
    programs=[], memory=256 << 10, min_instances=10, timing="maximum", deviations=4, headroom=100
)


class TemplateStep(TypedDict):
    """As in a template file. A wait has only `call`; a step without `size` takes any."""

    call: str
    fd: NotRequired[int]
    path: NotRequired[str]
    peer: NotRequired[str]
    object: NotRequired[Literal["pipe", "socket", "unknown"]]
    size: NotRequired[int]
    result: NotRequired[int | Literal["positive"]]


class TemplateDescription(TypedDict):
    """`steps` counts `sequence`, which ends with the wait. `memory` is its cost in the kernel.

    `probability`, `instances` and `bytes` (of one instance) are what learning saw, if it is known.
    """

    id: str
    program: str
    thread: str | None
    steps: int
    sequence: list[TemplateStep]
    duration_ns: int | None
    interval_ns: int | None
    memory: int
    probability: float | None
    instances: int | None
    bytes: int | None


class TemplateFile(TypedDict):
    templates: list[TemplateDescription]
    memory: int


class LeftOut(TypedDict):
    """Instances of a task that got no template. `detail` names the call or the limit."""

    reason: Omission
    detail: str | None
    instances: int
    events: int


class LearnedTask(TypedDict):
    """The threads that share a program and a name.

    In the Ellipsis paper's terms, `sequences` is N, `iterations` is I, and `other_events` is f.
    `templates` holds ids.
    """

    program: str
    thread: str
    sequences: int
    iterations: int
    other_events: int
    events: int
    templates: list[str]
    left_out: list[LeftOut]


class Prediction(TypedDict):
    """For the log that was learned from, by the paper's formulas.

    `events` is formula 1, `records` 2, `events_saved` 3, `bytes_saved` 4 and `records_merged` 6,
    the best that merging can do. `bytes` are those of audit text.
    """

    events: int
    records: int
    records_merged: int
    events_saved: int
    bytes: int
    bytes_saved: int


class Learning(TemplateFile):
    """`text` is the template file. If nothing could be learned, `warnings` says why."""

    text: str
    tasks: list[LearnedTask]
    predicted: Prediction
    warnings: list[str]


class TemplateHits(TypedDict):
    id: str
    instances: int


class Trial(TypedDict):
    """`records` counts the events that are logged in full, plus `matches`."""

    events: int
    records: int
    bytes_before: int
    bytes_after: int
    matches: int
    deviations: int
    templates: list[TemplateHits]
    warnings: list[str]
