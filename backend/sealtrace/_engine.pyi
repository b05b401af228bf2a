"""The Rust extension. Logs are named by their id in hex, and heads and reports are JSON text."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from sealtrace.evidence.models import Log
from sealtrace.exhibits.schemas import Withholding

class CitedBlock:
    number: int
    problem: str | None
    time_micros: int | None
    signer: str | None
    records: list[tuple[int, bytes]]

def empty_head(log: str) -> str: ...
def staged_logs(evidence: Path) -> list[str]: ...
def publish_log(evidence: Path, log: str) -> None: ...
def discard_log(evidence: Path, log: str) -> None: ...

class Taken:
    outcome: Literal["stored", "duplicate", "ahead", "conflict", "forged", "refused"]
    block: int | None
    reason: str | None
    head: str
    blocks: list[tuple[int, int, str, int, int, list[tuple[int, bytes]], bytes | None, int]]
    trouble: str | None

def recover_log(evidence: Path, log: str, head: str) -> Taken: ...
def accept_blocks(
    evidence: Path,
    log: str,
    head: str,
    body: bytes,
    lacks_from: int | None,
    bridge: bytes,
    by_server: bool = False,
) -> Taken: ...
def verify_log(
    evidence: Path,
    log: str,
    head: str,
    recorded: str,
    on_progress: Callable[[int, list[tuple[int, bytes]]], object],
    on_anchors: Callable[[list[tuple[int, int, bytes]]], object] | None = None,
) -> str: ...
def segment_spans(evidence: Path, log: str, head: str) -> list[tuple[int, int]]: ...
def is_foldable(call: str) -> bool: ...
def is_wait(call: str, operation: int) -> bool: ...
def keep_templates(text: str, ids: set[str]) -> str: ...
def finish_pruning(evidence: Path, log: str, recorded: set[str]) -> None: ...

class Pruning:
    def __init__(self, evidence: Path, log: str, head: str, start: int, end: int) -> None: ...
    def describe(self) -> str: ...
    def carry_out(self) -> None: ...

class TestSealer:
    log_id: str
    key_record: bytes
    blocks: int
    def seal(
        self,
        records: Sequence[bytes | tuple[int, bytes]],
        settled: bool = True,
        time_micros: int | None = None,
    ) -> bytes: ...
    def forge(self, number: int) -> bytes: ...
    def clone(self) -> TestSealer: ...

MAX_ROSTER_MEMBERS: int
MAX_PEER_FRAME_BYTES: int

def sign_roster(
    version: int,
    settings: tuple[int, int, int, int],
    recovery_key: bytes,
    members: list[tuple[str, bytes, str]],
    sign: Callable[[bytes], bytes],
) -> tuple[bytes, bytes]: ...
def is_peer_address(address: str) -> bool: ...

class PeerExchange:
    request: bytes
    dropped: int | None
    def __init__(
        self,
        greeting: bytes,
        holder: str,
        log: str,
        blocks: tuple[int, int] | None,
        nonce: bytes,
        sign: Callable[[bytes], bytes],
    ) -> None: ...
    def read(
        self, frame: bytes, holder_keys: list[bytes]
    ) -> tuple[list[tuple[int, int]], bytes | None] | None: ...

class AuditReader:
    def __init__(self, evidence: Path, log: str) -> None: ...
    def read(
        self, head: str, first: int
    ) -> tuple[int, list[tuple[int, bool, bytes | None, list[tuple[int, bytes]]]]]: ...
    def header(self, head: str, number: int) -> tuple[bytes, int] | None: ...

class JudgedAudit:
    kind: str
    head: tuple[int, bytes] | None
    kept: list[tuple[int, int]]
    faults: list[tuple[str, int, int]]
    departure: tuple[bool, int] | None

class SealedAudit:
    audited: str
    roster: tuple[int, bytes]
    round: tuple[int, int]
    time_millis: int
    @staticmethod
    def read(record: bytes) -> SealedAudit | None: ...
    def judge(self, auditor: str, peer_keys: list[bytes]) -> JudgedAudit: ...

class OpenedReplica:
    signed_for: int
    covered: list[int]
    blocks: list[tuple[int, bytes]]
    problem: str | None

class RecoveryKey:
    public: bytes
    def __init__(self, signing_seed: bytes) -> None: ...
    def open(self, replica: bytes, log: str, peer_keys: list[bytes]) -> OpenedReplica: ...

class Mender:
    def __init__(self, evidence: Path, log: str, scratch: Path) -> None: ...
    def offer(self, block: bytes) -> bool: ...
    def wanted(self, head: str, harm: str) -> str: ...
    def remainders(self, head: str, harm: str) -> str: ...
    def carry_out(self, head: str, harm: str) -> str: ...

class TestPeer:
    log_id: str
    key_record: bytes
    peer_key: bytes
    def sign_as_peer(self, message: bytes) -> bytes: ...
    def clone(self) -> TestPeer: ...
    def seal(self, records: Sequence[bytes | tuple[int, bytes]], time_micros: int) -> bytes: ...
    def result(
        self,
        audited: str,
        roster: tuple[int, bytes],
        round: int,
        time_millis: int,
        answer: object | None,
        abandoned: bool = False,
    ) -> bytes: ...
    def replica(self, blocks: Sequence[bytes], to: bytes) -> bytes: ...

def cite_records(evidence: Path, log: str, head: str, indexes: list[int]) -> list[CitedBlock]: ...

class EarlyScan: ...

def seal_import(
    evidence: Path,
    offers: Iterator[tuple[str, str] | tuple[str, Callable[[int], bytes], int | None]],
    host: str | None,
    timezone: str | None,
    date_order: str | None,
    advance: Callable[[int], object],
) -> tuple[str, str, bytes, EarlyScan]: ...
def read_manifest(evidence: Path, log: str, head: str) -> bytes: ...

class Original:
    path: str
    size: int
    @staticmethod
    def open(evidence: Path, log: str, head: str, number: int) -> Original | None: ...
    def __iter__(self) -> Original: ...
    def __next__(self) -> bytes: ...

def assess_run(
    statement: bytes | None, quote: bytes | None, collateral: str | None, policy: str, second: int
) -> str: ...
def describe_collateral(text: str) -> str: ...
def stored_notes(
    evidence: Path, log: str, head: str, first: int, end: int
) -> list[tuple[int, int, str, int, int, list[tuple[int, bytes]], bytes | None, int]]: ...
def countersigners(
    evidence: Path, log: str, head: str, blocks: Sequence[int]
) -> list[tuple[int, int, bytes | None]]: ...

INDEX_VERSION: int

class Batch:
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...

class IndexChanges:
    dropped_boots: list[int]
    rewound_boots: list[tuple[int, int]]
    must_save: bool
    boots: list[tuple[int, str, bool, str]]
    fields: list[str]

class Layout:
    def __init__(self, terms: list[str], mixed: list[str]) -> None: ...

# The count of hits, the last one's sort values in JSON, whether it timed out, its point in time.
_Page = tuple[int, str, bool, str | None]
# The layout; the write, the round and the documents so far; what takes each chunk.
_Destination = tuple[
    Layout, tuple[int, int, int], Callable[[bool, tuple[int, int] | None, int, bytes], object]
]

class Gatherer:
    documents: int
    def __init__(self, layout: Layout) -> None: ...
    def add(self, body: bytes, most: int) -> _Page: ...
    def take(self) -> list[tuple[str, Batch]]: ...
    def forget(self) -> None: ...

class Digests:
    def __init__(self, salt: bytes) -> None: ...
    def add_lines(self, body: bytes) -> None: ...
    def add_hits(self, body: bytes) -> _Page: ...
    def take(self) -> list[tuple[tuple[int | None, str | None, int | None], tuple[int, int]]]: ...

class FeedBatch:
    held_bytes: int
    def __init__(self, body: bytes, server_id: str) -> None: ...

class Frames:
    is_idle: bool
    held_bytes: int
    def __init__(self, server_id: str) -> None: ...
    def read(self, data: bytes, /) -> tuple[FeedBatch, int] | None: ...

class FeedSealer:
    log_id: str
    def __init__(self, evidence: Path, earlier: list[tuple[str, str]]) -> None: ...
    def begin_next_log(self) -> None: ...
    def seal(self, batches: list[FeedBatch]) -> tuple[list[bytes], list[tuple[int, int, int]]]: ...

class Indexer:
    rounds: int
    boots: int
    def __init__(self, state: list[bytes]) -> None: ...
    def adopt(self, log: int, scan: EarlyScan) -> None: ...
    def twin(self) -> Indexer: ...
    def folded_below(self) -> dict[int, int]: ...
    def reaches(self) -> list[tuple[int, int, bool, bool]]: ...
    def take_open_edges(self) -> tuple[list[int], list[Batch]]: ...
    def send_open_edges(self, destination: _Destination) -> list[int]: ...
    def take_state(self) -> list[tuple[str, bytes]]: ...
    def advance(
        self,
        evidence: Path,
        logs: list[Log],
        quiet: set[int],
        insert: Callable[[str, Batch], object],
        on_progress: Callable[[int, int], object],
        destination: _Destination | None = None,
    ) -> IndexChanges: ...

def render_events(
    evidence: Path, logs: list[Log], rows: list[tuple[object, ...]]
) -> list[bytes | None]: ...
def arch_name(arch: int) -> str | None: ...
def errno_name(number: int) -> str | None: ...
def syscall_names(number: int) -> dict[str, str]: ...
def record_texts(evidence: Path, log: Log, records: list[int], longest: int) -> list[bytes]: ...
def monitor_news(evidence: Path, log: str, head: str, blocks: list[int]) -> str: ...
def binary_records(evidence: Path, log: Log, records: list[int]) -> list[tuple[int, bytes]]: ...
def cited_records(log: int, record: int, more_records: bytes) -> list[tuple[int, int]]: ...
def describe_templates(content: bytes, name: str) -> str: ...
def learn_templates(
    source: object, options: str, on_progress: Callable[[int], object]
) -> tuple[str, str, list[str]]: ...
def try_templates(
    source: object,
    templates: bytes,
    merge: bool,
    reduced: Path | None,
    on_progress: Callable[[int], object],
) -> tuple[str, list[str]]: ...

MAX_ANCHOR_BYTES: int

class AnchorReading:
    key: bytes
    blocks: int
    last_id: str
    counter: int
    counter_index: str
    pcrs: dict[int, bytes]
    def files(self) -> dict[str, bytes]: ...
    def misfit(
        self, evidence: Path, log: str, head: str, block: int, previous_block: int | None
    ) -> str | None: ...
    def break_after(self, earlier: AnchorReading) -> str | None: ...

class AnchorRecord:
    interval_seconds: int | None
    failure: str | None
    flaw: str | None
    reading: AnchorReading | None

def read_anchor(bytes: bytes) -> AnchorRecord: ...
def stored_anchors(
    evidence: Path, log: str, head: str, first: int, most_blocks: int
) -> tuple[int, int, list[bytes]] | None: ...

class CheckedStamp:
    status: Literal["valid", "unknown-authority", "invalid"]
    reason: str | None
    time_micros: int | None
    accuracy_micros: int
    authority: str | None
    nonce: bytes | None
    chain: list[bytes]

def check_stamp(
    token: bytes, certificates: list[bytes], roots: list[bytes], imprint: bytes
) -> CheckedStamp: ...
def verify_exhibit(path: Path, trust: bytes | None) -> str: ...
def read_exhibit_parts(
    folder: Path, server_key: bytes, claims: str, trust: bytes, room: str
) -> str: ...
def stored_records(evidence: Path, log: Log) -> list[tuple[int, int]]: ...
def records_before(evidence: Path, log: Log, block: int) -> int: ...

class LogDraft:
    supporting: int
    unread: int
    def __init__(
        self,
        evidence: Path,
        log: Log,
        records: Sequence[int],
        span: tuple[int, int] | None,
        supporting: Sequence[int],
        withheld: Sequence[int],
        on_progress: Callable[[int], object],
    ) -> None: ...
    def blocks(self) -> list[tuple[int, int]]: ...
    def count(self, withheld: Withholding | None) -> int: ...
    def lacks(self, records: Sequence[int]) -> list[int]: ...
    def read(
        self, block: int
    ) -> list[tuple[int, str, bool, Withholding | None, str, int | None]]: ...
    def support(self, block: int, index: int, is_withheld: bool) -> None: ...
    def mask(self, block: int, records: Sequence[int]) -> None: ...
    def withhold_positions(self, span: tuple[int, int]) -> None: ...
    def write(
        self,
        path: Path,
        log: Log,
        heads: Sequence[int],
        room: int,
        on_progress: Callable[[int], object],
    ) -> list[bytes]: ...
