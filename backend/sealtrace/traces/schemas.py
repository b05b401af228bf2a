from typing import Literal, NotRequired

from typing_extensions import TypedDict

Direction = Literal["backward", "forward"]
View = Literal["ever", "current"]
NodeKind = Literal["process", "file", "socket", "pipe"]
Noise = Literal["library", "locale", "system", "terminal", "lookup"]


class Node(TypedDict):
    """`via` is the next node on the way to a start. `score` is how much it matters to the story.

    `noise` is why a picture may fold it away. `ended` is when a process exited or became another
    program, or when a file was deleted or emptied.
    """

    id: str
    host: str
    kind: NodeKind
    label: str
    start: bool
    noise: Noise | None
    score: float
    via: str | None
    first: str
    ended: str | None
    pid: NotRequired[int]
    executable: NotRequired[str | None]
    command: NotRequired[str | None]
    user: NotRequired[str | None]
    container: NotRequired[str]
    paths: NotRequired[list[str]]
    remote: NotRequired[str | None]
    local: NotRequired[str | None]


class Edge(TypedDict):
    """Points the way that information flowed. `inferred`: no logged call shows it for certain.

    `reconstructed`: its calls come from a template, and lie somewhere from `first` to `last`.
    Observed calls between the same nodes are another edge.
    """

    source: str
    target: str
    action: str
    first: str
    last: str
    count: int
    reconstructed: bool
    inferred: bool


class Graph(TypedDict):
    """`notes` say what the log could not show, and which limit cut a `truncated` answer."""

    nodes: list[Node]
    edges: list[Edge]
    truncated: bool
    notes: list[str]


class EdgeEvents(TypedDict):
    events: list[str]
    total: int


class Lead(TypedDict):
    """A node that is worth tracing, and why."""

    title: str
    reason: str
    node: str
    label: str
    host: str
    time: str
    direction: Direction


class HostOverview(TypedDict):
    name: str
    events: int
    first: str
    last: str
    assurance: list[str]


class Overview(TypedDict):
    events: int
    first: str | None
    last: str | None
    hosts: list[HostOverview]
    leads: list[Lead]
