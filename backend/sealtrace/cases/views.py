"""What a page shows at the moment at which it is pinned."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from json import loads
from typing import cast, get_args

from sealtrace.cases.addresses import Address
from sealtrace.cases.schemas import MOST_KEPT
from sealtrace.clock import moment
from sealtrace.errors import BadInput
from sealtrace.folder import DataFolder
from sealtrace.index.boots import iso_millis
from sealtrace.logins import service as logins
from sealtrace.search import service as search
from sealtrace.search.criteria import now_millis
from sealtrace.search.parameters import criteria_of
from sealtrace.traces import service as traces
from sealtrace.traces.schemas import Direction, Graph, Sentence
from sealtrace.traces.starts import Subject


@dataclass
class Shown:
    address: Address
    title: str
    #: The most telling first.
    events: list[str] = field(default_factory=list)
    #: How many there are, if more than are listed.
    total: int = 0
    #: The stretch of each host's log that it spans.
    periods: dict[str, tuple[int, int]] = field(default_factory=dict)
    caveats: list[str] = field(default_factory=list)
    #: Whether it was asked about a time that is counted from now.
    is_moving: bool = False
    #: Of a graph.
    story: list[Sentence] = field(default_factory=list)

    def widen(self, hosts: Iterable[str], first: str, last: str) -> None:
        start, end = round(moment(first) * 1000), round(moment(last) * 1000)
        for host in hosts:
            low, high = self.periods.get(host, (start, end))
            self.periods[host] = min(low, start), max(high, end)


def shown_at(folder: DataFolder, address: Address, named: list[str]) -> Shown:
    """Only the page knows which part of a graph is unfolded, so the events that it `named` lead."""
    if address.kind == "search":
        return _search(folder, address)
    shown = (_graph if address.kind == "graph" else _session)(folder, address)
    shown.events = list(dict.fromkeys([*named, *shown.events]))
    return shown


def _search(folder: DataFolder, address: Address) -> Shown:
    """Times that are counted from now are fixed, so that the address goes on meaning the same."""
    asked = criteria_of(address.parameters)
    bounds = zip(("from", "to"), (asked.start, asked.end), asked.period(now_millis()), strict=True)
    fixed = {name: iso_millis(at) for name, text, at in bounds if at and "now" in (text or "")}
    if fixed and not asked.end:
        fixed["to"] = iso_millis(now_millis())
    address = address.amended({**fixed, "tail": ""})
    is_newest = address.parameters.get("order") == "newest"
    criteria = criteria_of(address.parameters)
    page = search.find_events(
        folder, criteria, MOST_KEPT, order="newest" if is_newest else "oldest"
    )
    return Shown(
        address,
        title=criteria.query or "Every event",
        events=[loads(document)["event"]["id"] for document in page.documents],
        total=page.total,
        caveats=page.warnings,
        is_moving=bool(fixed),
    )


def _session(folder: DataFolder, address: Address) -> Shown:
    given = address.parameters.get
    if not (event := given("session") or given("event")):
        raise BadInput("The address names no session; add the `event` of one to it.")
    transcript = logins.show_session(folder, event, given("start"))
    session, caveats = transcript["session"], transcript["warnings"]
    if transcript["start"] or transcript["next"]:
        caveats = ["It keeps the commands of only one part of this long session.", *caveats]
    lines = [it["event"] for it in transcript["entries"]]
    events = [session["id"], *lines, *(it["event"] for it in transcript["failures"])]
    title = f"Session of {session['user'] or session['user_id']} on {session['host']}"
    shown = Shown(address, title, events, caveats=caveats)
    shown.widen([session["host"]], session["first"], session["last"])
    return shown


def _graph(folder: DataFolder, address: Address) -> Shown:
    title, graph = _ask(folder, address)
    nodes = {node["id"]: node for node in graph["nodes"]}
    edges = sorted(
        graph["edges"], key=lambda it: -min(nodes[it[end]]["score"] for end in ("source", "target"))
    )
    told = [event for sentence in graph["story"] for event in sentence["events"]]
    marked = [mark["event"] for node in graph["nodes"] for mark in node["detections"]]
    witnesses = [edge["event"] for edge in edges if edge["event"]]
    shown = Shown(address, title, [*told, *marked, *witnesses], caveats=list(graph["notes"]))
    shown.story = graph["story"]
    for edge in edges:
        hosts = {nodes[edge["source"]]["host"], nodes[edge["target"]]["host"]}
        shown.widen(hosts, edge["first"], edge["last"])
    for node in graph["nodes"]:
        if node["host"] not in shown.periods:
            shown.widen([node["host"]], node["first"], node["first"])
    return shown


def _ask(folder: DataFolder, address: Address) -> tuple[str, Graph]:
    given = address.parameters.get
    if address.path == "/diffusion":
        if not (path := given("path")):
            raise BadInput("The address names no file; add `path` to it.")
        is_current = given("view") == "current"
        graph = traces.diffusion(folder, path, "current" if is_current else "ever", given("host"))
        return f"Diffusion of {path}", graph
    if (direction := given("direction")) not in get_args(Direction):
        raise BadInput("The address's `direction` is not backward, forward or both; correct it.")
    if (pid := given("pid")) and not (pid.isdecimal() and len(pid) <= len("4194304")):
        raise BadInput("The address's `pid` is not a process id; correct it.")
    file, socket, event, node = map(given, ("file", "socket", "event", "node"))
    subject = Subject(file, int(pid) if pid else None, socket, event, node, given("host"))
    title = "Attack graph" if direction == "both" else f"Trace {direction}"
    graph = traces.trace(folder, subject, cast(Direction, direction))
    start = next((it["label"] for it in graph["nodes"] if it["start"]), event or node)
    return f"{title} from {file or socket or start}", graph
