from typing_extensions import TypedDict

from sealtrace.evidence.schemas import Verdict


class ScrubStatus(TypedDict):
    """The latest scrub that ran to its end, if any has."""

    finished_at: str | None
    verdict: Verdict | None
    running: bool
