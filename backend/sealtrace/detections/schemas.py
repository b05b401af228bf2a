from typing import Literal, NotRequired

from typing_extensions import TypedDict

from sealtrace.rule_levels import Level

Judgement = Literal["open", "confirmed", "dismissed"]
HitStatus = Literal["open", "confirmed", "dismissed", "excepted"]
StatusFilter = Literal["open", "confirmed", "dismissed", "excepted", "all"]
RuleAction = Literal["enable", "disable", "remove"]
Origin = Literal["shipped", "installed"]

DEFAULT_LIMIT = 100
MAX_PAGE_SIZE = 1000
#: So many hits are kept of one rule on one host and day, and as many again for each exception.
MOST_A_DAY = 200
DAY_MILLIS = 86_400_000


class Mark(TypedDict):
    """A rule's first hit on a node of the graph."""

    rule: str
    title: str
    level: Level
    event: str
    time: str
    tactics: list[str]


class Technique(TypedDict):
    id: str
    name: str | None


class Triage(TypedDict):
    by: str
    at: str
    note: str


class Hit(Mark):
    """A `reconstructed` hit stands for `count` events, at some time from `time` to `end`.

    `message` is null if the event cannot be read. `exception` is the one that covers the hit.
    """

    techniques: list[Technique]
    host: str
    user: str | None
    executable: str | None
    message: str | None
    reconstructed: bool
    end: str
    count: int
    status: HitStatus
    triage: Triage | None
    exception: int | None


class Currency(TypedDict):
    """While `catching_up`, some events have not met every rule yet, and a warning says so."""

    catching_up: bool
    warnings: list[str]


class HitPage(Currency):
    hits: list[Hit]
    total: int


class RuleHits(TypedDict):
    rule: str
    title: str
    level: Level
    tactics: list[str]
    hits: int
    hosts: int
    first: str
    last: str


class Incident(TypedDict):
    """Hits that belong together. Its `rules` are in order of time, and its title is the worst's.

    `event` is the best start for its attack graph. `id` is the event of its first hit.
    """

    id: str
    title: str
    level: Level
    host: str
    user: str | None
    first: str
    last: str
    hits: int
    rules: list[RuleHits]
    tactics: list[str]
    event: str


class TacticHits(TypedDict):
    """An ATT&CK tactic, how many running rules look for it, and the worst level of its hits."""

    id: str
    name: str
    rules: int
    hits: int
    level: Level | None


class DetectionSummary(Currency):
    """`levels`, `tactics`, `statuses` and `hosts` each count hits without their own filter.

    `incidents` are the worst of `incident_count`. `running` counts the rules that run.
    `newest` is for the `seen` of a triage.
    """

    hits: int
    levels: dict[str, int]
    statuses: dict[str, int]
    hosts: dict[str, int]
    tactics: list[TacticHits]
    rules: list[RuleHits]
    incidents: list[Incident]
    incident_count: int
    running: int
    newest: int


class HitFilter(TypedDict, total=False):
    """`level` is the lowest. `incident` is the event of any of an incident's hits."""

    rule: str | None
    host: str | None
    level: Level | None
    tactic: str | None
    status: StatusFilter
    event: str | None
    incident: str | None
    start: str | None
    end: str | None


class TriageRequest(TypedDict):
    """`hits` must name an event, an incident or a rule. Hits newer than `seen` are left alone."""

    hits: HitFilter
    status: Judgement
    note: NotRequired[str]
    seen: NotRequired[int | None]


class Triaged(TypedDict):
    hits: int


class RuleSummary(TypedDict):
    """`failure` is why it last failed to run. A `noisy` rule had more hits than are kept."""

    id: str
    title: str
    level: Level
    origin: Origin
    enabled: bool
    log_source: str
    tags: list[str]
    tactics: list[str]
    techniques: list[Technique]
    hits: int
    excepted: int
    noisy: bool
    failure: str | None


class RuleDetail(RuleSummary):
    description: str
    false_positives: list[str]
    caveats: list[str]
    references: list[str]
    author: str | None
    path: str
    text: str


class UnsupportedRule(TypedDict):
    id: str
    title: str
    path: str
    reason: str


class RuleList(Currency):
    rules: list[RuleSummary]
    unsupported: list[UnsupportedRule]


class RuleFiles(TypedDict):
    """The text of each Sigma file, by its name."""

    files: dict[str, str]


class Installed(TypedDict):
    added: int
    changed: int
    unchanged: int
    unsupported: list[UnsupportedRule]


class RuleChange(TypedDict):
    """`remove` is for installed rules, whether they can run or not."""

    rules: list[str]
    action: RuleAction


class RulesChanged(TypedDict):
    rules: int


class DetectRequest(TypedDict, total=False):
    """Without `files`, the enabled rules run."""

    files: dict[str, str] | None


class Detected(TypedDict):
    rule: str
    event: str
    title: str
    level: Level
    time: str
    host: str
    reconstructed: bool
    count: int


class DetectResult(TypedDict):
    """`rules` counts those that ran. `excepted` counts the hits that exceptions took out."""

    rules: int
    unsupported: list[UnsupportedRule]
    hits: list[Detected]
    excepted: int
    truncated: bool
    warnings: list[str]


class ExceptionDraft(TypedDict):
    """Without a `rule`, it is for all. It covers no event that is later than `expires`."""

    query: str
    rule: NotRequired[str | None]
    expires: NotRequired[str | None]


class NewException(ExceptionDraft):
    reason: str


class RuleException(TypedDict):
    """If `masked`, its author could not see secrets, and so neither can its query.

    `query` is null if it could hold a secret that the caller may not see.
    If `has_more`, it covers more than the `hits` that are kept.
    """

    id: int
    rule: str | None
    title: str | None
    query: str | None
    reason: str
    expires: str | None
    expired: bool
    masked: bool
    created_at: str
    created_by: str
    hits: int
    has_more: bool


class ExceptionList(TypedDict):
    exceptions: list[RuleException]


class ExceptionPreview(TypedDict):
    """It would cover `hits` of the `total` that are not excepted yet, on `hosts` hosts."""

    hits: int
    total: int
    hosts: int
    warnings: list[str]
