"""Turns what was gathered into a tree around the starts."""

import heapq
from collections import defaultdict
from collections.abc import Mapping

from sealtrace.index.database import Cursor
from sealtrace.traces import habits, repository
from sealtrace.traces.attack.gathering import MOST_STARTS, Gatherer
from sealtrace.traces.attack.scope import Scope
from sealtrace.traces.attack.surroundings import DESCENT, MarksOn, Surroundings
from sealtrace.traces.connections import Connections
from sealtrace.traces.picture import Picture
from sealtrace.traces.remote.edges import CUT_OFF
from sealtrace.traces.repository import StoredNode
from sealtrace.traces.traversal import MAX_NODES, Crossing, Walk


def attack_graph(
    cursor: Cursor, starts: Mapping[int, int], marks_on: MarksOn
) -> tuple[Picture, Walk]:
    """`starts` has arrivals as for a walk backward."""
    around, connections = Surroundings(cursor, marks_on), Connections(cursor)
    around.learn(starts)
    chosen = sorted(starts, key=lambda start: not around.is_marked(start))[:MOST_STARTS]
    scope = Gatherer(around, connections).gather({start: -starts[start] for start in chosen})
    around.learn_ends(scope.links.values())
    via = _tree(chosen, scope, around.nodes)
    walk = Walk(set(chosen), via, limit=scope.limit, notes=connections.notes)
    if len(starts) > MOST_STARTS:
        walk.limit = f"{MOST_STARTS} starts for an attack graph"
    elif len(walk.nodes) == MAX_NODES:
        walk.limit = f"{MAX_NODES:,} nodes"
    elif not (around.is_whole or walk.limit):
        walk.limit = CUT_OFF
    nodes = {node: around.nodes[node] for node in sorted(walk.nodes)}
    repository.add_fates(cursor, nodes)
    links = [link for link in scope.links.values() if link.near in nodes and link.far in nodes]
    walk.crossings = {link.key: link for link in links}
    return Picture(nodes, links, walk.starts, via, around.marks, scope), walk


def _tree(starts: list[int], scope: Scope, nodes: Mapping[int, StoredNode]) -> dict[int, int]:
    """Each node's neighbour on the most telling way to a start."""
    written = {link.far for link in scope.links.values() if link.carries_data}
    neighbours: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    for link in scope.links.values():
        length = _length(link, nodes, written)
        neighbours[link.near].append((link.far, length))
        neighbours[link.far].append((link.near, length))
    via: dict[int, int] = {}
    reached: set[int] = set()
    pending = [(0, start, start) for start in sorted(starts)]
    while pending and len(reached) < MAX_NODES:
        distance, node, previous = heapq.heappop(pending)
        if node not in reached:
            reached.add(node)
            if node != previous:
                via[node] = previous
            for neighbour, length in neighbours[node]:
                if neighbour not in reached:
                    heapq.heappush(pending, (distance + length, neighbour, node))
    return via


def _length(link: Crossing, nodes: Mapping[int, StoredNode], written: set[int]) -> int:
    """Who started whom explains most. That two processes used the same file explains nothing."""
    if link.action in DESCENT:
        return 1
    other = nodes[link.far if nodes[link.near].kind == "process" else link.near]
    is_shared = other.id not in written or other.variety in ("device", "unknown")
    if other.kind == "file" and (is_shared or habits.is_record(other)):
        return 10_000
    return 20 + link.inferred + (not link.carries_data)
