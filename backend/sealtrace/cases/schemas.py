from typing import Literal, NotRequired

from typing_extensions import TypedDict

from sealtrace.cases.hold_schemas import CaseHold
from sealtrace.evidence.models import Origin
from sealtrace.evidence.schemas import BlockSpan, SealState
from sealtrace.ledger.schemas import LedgerEntry

CaseStatus = Literal["open", "monitoring", "closed"]
PinKind = Literal["event", "graph", "search", "session"]
#: `pinned` is the events that were pinned singly; `all` adds those that the other pins keep.
TimelineScope = Literal["pinned", "all"]
CaseFormat = Literal["markdown", "csv"]

STATUSES: tuple[CaseStatus, ...] = ("open", "monitoring", "closed")
#: The most events that one graph, search or session keeps.
MOST_KEPT = 500
MAX_PAGE = 1000


class NewCase(TypedDict):
    title: str
    summary: NotRequired[str]
    tags: NotRequired[list[str]]


class TextChange(TypedDict):
    """Refused with 409 unless the stored text is still `old`. The problem has it as `current`."""

    old: str
    new: str


class TagChange(TypedDict, total=False):
    add_tags: list[str]
    remove_tags: list[str]


class CaseChange(TagChange, total=False):
    title: TextChange
    summary: TextChange
    status: CaseStatus


class CaseName(TypedDict):
    id: int
    title: str


class Case(CaseName):
    """`revision` grows with each act in the case."""

    summary: str
    status: CaseStatus
    tags: list[str]
    pin_count: int
    note_count: int
    holds_evidence: bool
    created_at: str
    created_by: str
    updated_at: str
    updated_by: str
    revision: int


class CaseList(TypedDict):
    """The most recently changed first. `total` match the filters; `tags` are those of any case."""

    cases: list[Case]
    total: int
    tags: list[str]


class NewPin(TypedDict):
    """An `event`; or the `address` of a page of the app, which is a path with its query.

    The server works out what the page shows. Of a graph or a session, `events` are kept first.
    """

    kind: PinKind
    event: NotRequired[str]
    address: NotRequired[str]
    title: NotRequired[str]
    events: NotRequired[list[str]]
    tags: NotRequired[list[str]]


class Pin(TypedDict):
    """It keeps `kept` of the `total` events that it showed. `caveats` say what it lacked then."""

    id: int
    kind: PinKind
    event: str | None
    address: str | None
    title: str
    tags: list[str]
    hosts: list[str]
    first: str | None
    last: str | None
    kept: int
    total: int
    caveats: list[str]
    pinned_at: str
    pinned_by: str


class NewNote(TypedDict):
    text: str
    pin: NotRequired[int | None]


class Note(TypedDict):
    """On a pin, or without one, on the case."""

    id: int
    pin: int | None
    text: str
    written_at: str
    written_by: str
    edited_at: str | None
    edited_by: str | None


class CaseDetail(Case):
    pins: list[Pin]
    notes: list[Note]
    hold: CaseHold


class PinLookup(TypedDict):
    """Event ids and addresses."""

    items: list[str]


class PinPlace(TypedDict):
    case: int
    title: str
    pin: int


class PinPlaces(TypedDict):
    """Where each item is pinned, and the cases that take pins."""

    pins: dict[str, list[PinPlace]]
    cases: list[CaseName]


class CitedRecords(TypedDict):
    log: str
    block: int
    records: list[int]


class TimelineEntry(TypedDict):
    """A `reconstructed` event began at some time from `time` to `end`.

    `seals` were checked for this request. With a `problem`, the event could not be read.
    """

    event: str
    time: str
    end: str | None
    reconstructed: bool
    host: str
    message: str | None
    user: str | None
    process: str | None
    pid: int | None
    in_graph: bool
    pins: list[int]
    cites: list[CitedRecords]
    seals: list[SealState]
    problem: str | None


class CaseTimeline(TypedDict):
    """Oldest first, each by the clock of its host."""

    entries: list[TimelineEntry]
    total: int


class CaseActivity(TypedDict):
    """The case's entries in the ledger, newest first."""

    entries: list[LedgerEntry]
    total: int


class CitedLog(TypedDict):
    """`records` are those of the pins' events. `blocks` adds the stretches that the pins span."""

    log: str
    origin: Origin
    host: str | None
    records: list[int]
    blocks: list[BlockSpan]
    pruned: list[BlockSpan]


class CaseEvidence(TypedDict):
    logs: list[CitedLog]
