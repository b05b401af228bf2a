"""What the verifier derives from an exhibit's parts. Logged text is in its stored form."""

import json
from bisect import bisect_left
from dataclasses import asdict
from pathlib import Path
from typing import Literal, TypedDict

from sealtrace import _engine
from sealtrace.assurance.schemas import Enclave
from sealtrace.evidence.models import Assurance
from sealtrace.exhibits.report.subject import LogClaim, Subject
from sealtrace.imports.manifests import Manifest

#: Over all logs. These keep the report's size and time the same for any exhibit.
ROOM = {"events": 500, "matches": 100, "records": 150, "settings": 20}

Source = Literal["authority", "unknown-authority", "server"]


class Bound(TypedDict):
    time: str
    by: Source


class Span(TypedDict):
    """Record indexes, both included."""

    first: int
    last: int


class Period(Span):
    earliest: Bound | None
    latest: Bound | None
    # The least and the greatest reading of the signer's clock.
    clock: list[str] | None


class Gap(TypedDict):
    record: int
    cause: str
    lost: int | None
    detail: str


class Observed(TypedDict):
    time: str | None
    node: str | None
    records: list[int]
    sentence: str


class Reconstructed(TypedDict):
    record: int
    template: str
    instances: int
    start: str | None
    end: str | None
    step_count: int
    steps: list[str]


class Verbatim(TypedDict):
    index: int
    # None if it is withheld.
    kind: int | None
    kind_name: str | None
    lifecycle: int | None
    size: int
    lines: list[str]


class ImportManifest(Manifest):
    options: dict[str, str | None]


class Quote(TypedDict):
    time: str
    time_by: Source | Literal["operator"] | None
    enclave: Enclave | None
    tcb_status: str | None
    advisories: list[str]


class Run(TypedDict):
    first_block: int
    last_block: int
    assurance: Assurance
    sentence: str | None
    quote: Quote | None


class Log(TypedDict):
    id: str
    host: str | None
    assurance: Assurance
    runs: list[Run]
    records: int
    range: Span | None
    withheld: list[Span]
    gaps: list[Gap]
    periods: list[Period]
    event_records: int
    unlisted_event_records: int
    match_records: int
    reconstructed_events: int
    first_time: str | None
    last_time: str | None
    events: list[Observed]
    matches: list[Reconstructed]
    first_records: list[Verbatim]
    settings: list[Verbatim]
    setting_count: int
    manifest: ImportManifest | None


class Stamp(TypedDict):
    size: int
    status: Literal["valid", "unknown-authority", "invalid"]
    time: str | None
    authority: str | None
    reason: str | None
    root_sha256: list[int] | None


class Entry(TypedDict):
    number: int
    time: int
    kind: str
    actor: str
    json: str


class Facts(TypedDict):
    logs: list[Log]
    stamps: list[Stamp]
    custody: list[Entry]
    ledger_size: int
    notes: list[str]


def read_facts(parts: Path, subject: Subject) -> Facts:
    claims = json.dumps([_as_in_manifest(claim) for claim in subject.logs])
    facts: Facts = json.loads(
        _engine.read_exhibit_parts(
            parts, subject.server_key, claims, subject.trust, json.dumps(ROOM)
        )
    )
    return facts


def _as_in_manifest(claim: LogClaim) -> dict[str, object]:
    span = claim.range and Span(first=claim.range[0], last=claim.range[1])
    return asdict(claim) | {"range": span}


def withheld_count(*logs: Log) -> int:
    return sum(span["last"] - span["first"] + 1 for log in logs for span in log["withheld"])


def withholds(log: Log, first: int, last: int) -> bool:
    """Whether any record from `first` to `last` is withheld."""
    runs = log["withheld"]
    at = bisect_left(runs, first, key=lambda run: run["last"])
    return at < len(runs) and runs[at]["first"] <= last


def shown_count(facts: Facts) -> int:
    return sum(log["records"] for log in facts["logs"])


def is_range(facts: Facts) -> bool:
    return facts["logs"][0]["range"] is not None


def sealer(log: Log) -> Literal["server", "host"]:
    return "server" if log["assurance"] == "server" else "host"


def sealers(facts: Facts) -> set[str]:
    return set(map(sealer, facts["logs"]))


def feeds(facts: Facts) -> dict[str, str]:
    """The name of the feed that sent each log, by the log's id, if one did."""
    begun = (details(entry) for entry in facts["custody"] if entry["kind"] == "import")
    return {str(it.get("log")): feed for it in begun if isinstance(feed := it.get("feed"), str)}


def ways_in(facts: Facts) -> set[str]:
    """Like `sealers`, but `server` means only imported files, and `feed` the others."""
    fed = feeds(facts)
    return {
        "feed" if sealer(log) == "server" and log["id"] in fed else sealer(log)
        for log in facts["logs"]
    }


def assurances(facts: Facts) -> set[str]:
    """Those of the logs, and of their runs."""
    runs = (run for log in facts["logs"] for run in log["runs"])
    return {log["assurance"] for log in facts["logs"]} | {run["assurance"] for run in runs}


def json_object(text: str) -> dict[str, object]:
    """Empty unless `text` is an object: a host is free to seal anything."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def is_guest(log: Log) -> bool:
    rules = ("".join(it["lines"]) for it in log["settings"] if it["kind_name"] == "RULES")
    return any(json_object(text).get("source") == "guest" for text in rules)


def details(entry: Entry) -> dict[str, object]:
    found = json_object(entry["json"]).get("details")
    return found if isinstance(found, dict) else {}
