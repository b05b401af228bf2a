"""Scores each node of an answer, so that a picture can show the story first."""

import math
from collections.abc import Mapping

from sealtrace.traces.noise import noise_of
from sealtrace.traces.repository import StoredNode
from sealtrace.traces.schemas import Noise
from sealtrace.traces.traversal import Walk


def classify(walk: Walk, nodes: Mapping[int, StoredNode]) -> dict[int, Noise | None]:
    """Each node's kind of noise. A file that a command names was not opened out of routine."""
    noise = {node.id: None if node.id in walk.starts else noise_of(node) for node in nodes.values()}
    for crossing in walk.crossings.values():
        ends = (nodes[crossing.near], nodes[crossing.far])
        for file, process in (ends, ends[::-1]):
            if noise[file.id] and crossing.action != "load" and _names(process, file):
                noise[file.id] = None
    return noise


def _names(process: StoredNode, file: StoredNode) -> bool:
    return any(argument in file.names for argument in (process.command or "").split(" ")[1:])


def score(
    walk: Walk, nodes: Mapping[int, StoredNode], noise: Mapping[int, Noise | None]
) -> dict[int, float]:
    """A node matters as much as the most that is reached through it, so no path is left broken."""
    scores = {node.id: _own_score(node, noise[node.id]) for node in nodes.values()}
    scores.update(dict.fromkeys(walk.starts, 1.0))
    for node in sorted(scores, key=scores.__getitem__, reverse=True):
        step = walk.via.get(node)
        while step is not None and scores[step] < scores[node]:
            scores[step] = scores[node]
            step = walk.via.get(step)
    return scores


def _own_score(node: StoredNode, noise: Noise | None) -> float:
    if noise:
        return 0.05
    if node.kind == "socket":
        return 0.95 if is_remote(node) else 0.3
    if node.kind == "file":
        # The more processes read a file, the less it says about any one of them.
        rarity = 1 / (1 + math.log10(max(node.readers, 1)))
        return round((0.6 if node.was_written else 0.2) + 0.25 * rarity, 2)
    return 0.3 if node.kind == "process" else 0.2


def is_remote(node: StoredNode) -> bool:
    """Whether it is a socket whose peer may be another machine."""
    remote = node.remote or ""
    if not remote and node.variety == "accepted":
        # The server did not ask for its peer's address, so only its own can rule that out.
        if node.local is None:
            return True
        remote = node.local
    return remote[:1] in tuple("0123456789[") and not remote.startswith(("127.", "[::1]"))
