"""Phrases that the terminal and the exports share."""

from sealtrace.cases.hold_schemas import CaseHold
from sealtrace.cases.schemas import TimelineEntry
from sealtrace.evidence.wording import counted


def describe_hold(hold: CaseHold) -> str:
    if released := hold["released"]:
        return f"released {released['at']} by {released['by']}: {released['reason']}"
    if not hold["blocks"]:
        return "nothing is held yet"
    return f"{counted(hold['blocks'], 'block')} of {counted(hold['logs'], 'log')} held"


def name_time(entry: TimelineEntry) -> str:
    return f"{entry['time']} to {entry['end']}" if entry["end"] else entry["time"]


def name_records(entry: TimelineEntry) -> str:
    return "; ".join(
        f"log {cited['log']}, block {cited['block']}, "
        f"record{'s' if cited['records'][1:] else ''} {' '.join(map(str, cited['records']))}"
        for cited in entry["cites"]
    )


def name_seal(entry: TimelineEntry) -> str:
    """The worst that is true of any of its blocks."""
    seals = entry["seals"]
    if problems := [seal["problem"] or "" for seal in seals if not seal["verified"]]:
        return f"NOT VERIFIED. {problems[0]}"
    if len(seals) < len(entry["cites"]):
        return "not checked"
    sealers = sorted({f"{seal['sealed_by']} ({seal['assurance']})" for seal in seals})
    return f"verified, sealed by {' and '.join(sealers)}"
