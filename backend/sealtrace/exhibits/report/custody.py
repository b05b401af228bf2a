"""The chain of custody: the ledger's entries that the exhibit proves."""

import json

from sealtrace.clock import iso_time
from sealtrace.exhibits.report.blocks import (
    BREAK,
    Block,
    Row,
    Text,
    joined,
    logged,
    paragraph,
    section,
    strong,
    table,
)
from sealtrace.exhibits.report.facts import Entry, Facts, details
from sealtrace.exhibits.report.phrases import MOST_ROWS, exact_time, rest

_MOST_DETAILS = 8
_ACTS = {
    "alert.acknowledge": "Acknowledged an alert",
    "alert.clear": "Cleared an alert",
    "alert.raise": "Raised an alert",
    "attestation.policy": "Chose which enclaves are accepted",
    "authority.remove": "Removed the time-stamp authority",
    "authority.set": "Chose the time-stamp authority",
    "backup": "Began a backup",
    "backup.finish": "Finished a backup",
    "case.create": "Opened a case",
    "case.export": "Exported a case",
    "case.hold": "Held a case's evidence",
    "case.pin": "Added evidence to a case",
    "case.release": "Released a case's evidence",
    "case.unpin": "Removed evidence from a case",
    "exhibit.create": "Made an exhibit",
    "export": "Downloaded an imported file",
    "hold.add": "Added a legal hold",
    "hold.release": "Released a legal hold",
    "host.challenge": "Challenged a host to seal its log",
    "host.enrol": "Enrolled a host",
    "host.tpm": "Pinned the key of a host's TPM",
    "host.witness": "Kept a host's proof against the server's history",
    "host.retire": "Retired a host",
    "host.revoke": "Revoked a host's keys",
    "import": "Imported log files",
    "keys.export": "Exported the trust file",
    "ledger.key": "Recorded the server's key",
    "log.conflict": "Kept proof that a host signed two blocks with one number",
    "log.forged": "Kept a block that was signed with the wrong key",
    "log.lost": "Recorded that blocks never arrived",
    "log.prune": "Deleted old blocks",
    "log.restored-away": "Recorded that a restore dropped blocks",
    "restore": "Restored the server from a backup",
    "scrub": "Checked the stored evidence and its index",
    "verify": "Checked the stored evidence",
}
_INCIDENTS = (
    *("alert.raise", "host.revoke", "host.witness", "restore"),
    *("log.conflict", "log.forged", "log.lost", "log.restored-away"),
)


def count_incidents(facts: Facts) -> int:
    """The entries that page one must not pass over, though the exhibit verifies."""
    return sum(entry["kind"] in _INCIDENTS for entry in facts["custody"])


def write(facts: Facts) -> list[Block]:
    entries = facts["custody"]
    positions = {log["id"]: position for position, log in enumerate(facts["logs"])}
    listed = _weightiest(entries)
    return [
        section("Chain of custody"),
        paragraph(
            f"The exhibit proves that these entries are in the server's ledger, which had "
            f"{facts['ledger_size']:,} in all. Their times, actors and details are the server's "
            "word, and the operator's system chose which to show. Entries that only date records "
            "are not listed. The making of this exhibit is recorded after it, with its hash."
        ),
        table(
            {"Entry": 40, "Time": 58, "Actor": 104, "Act": 0},
            [_row(entry, positions) for entry in listed],
        ),
        *rest(len(entries), len(listed), "act"),
    ]


def _weightiest(entries: list[Entry]) -> list[Entry]:
    """Incidents, then those nearest either end: how the evidence came, and what was last done."""

    def rank(at: int) -> tuple[bool, int]:
        return entries[at]["kind"] not in _INCIDENTS, min(at, len(entries) - 1 - at)

    return [entries[at] for at in sorted(sorted(range(len(entries)), key=rank)[:MOST_ROWS])]


def _row(entry: Entry, positions: dict[str, int]) -> Row:
    stated = details(entry)
    act: list[Text] = [
        strong(_ACTS[entry["kind"]]) if entry["kind"] in _ACTS else logged(entry["kind"], 60)
    ]
    if entry["kind"] == "import" and "feed" in stated:
        act = [strong("Began a log of a feed")]
    if (position := positions.get(str(stated.get("log")))) is not None:
        act.append(f" (log {position})")
        del stated["log"]
    lines = [_detail(name, value) for name, value in stated.items() if value not in (None, "", [])]
    if lines[_MOST_DETAILS:]:
        lines[_MOST_DETAILS:] = [f"and {len(lines) - _MOST_DETAILS:,} more details"]
    time = exact_time(iso_time(entry["time"]))
    return [str(entry["number"]), time, logged(entry["actor"], 60), joined([act, *lines], BREAK)]


def _detail(name: str, value: object) -> Text:
    return logged(f"{name[:40]}: {_in_words(value)}", 200)


def _in_words(value: object) -> str:
    if isinstance(value, list):
        return "; ".join(map(_in_words, value))
    if isinstance(value, dict):
        return ", ".join(f"{name} {_in_words(item)}" for name, item in value.items())
    return value if isinstance(value, str) else json.dumps(value)
