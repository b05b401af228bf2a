"""What is known to belong to one intrusion."""

from dataclasses import dataclass, field

from sealtrace.traces.traversal import Crossing


@dataclass
class Scope:
    links: dict[tuple[int, int, str, bool], Crossing] = field(default_factory=dict)
    #: Of each process that acted for the intruder: how sure that is, up to 1.
    weights: dict[int, float] = field(default_factory=dict)
    #: Those of them that only passed on what the intruder had made.
    carriers: set[int] = field(default_factory=set)
    #: The connections by which sessions came in from where the logs do not see, with weights.
    entries: dict[int, float] = field(default_factory=dict)
    #: The eldest process of the start's own session.
    root: int | None = None
    limit: str | None = None
