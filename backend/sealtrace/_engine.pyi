"""The Rust extension. Logs are named by their id in hex, and heads and reports are JSON text."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

from sealtrace.evidence.models import Log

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
def recover_log(evidence: Path, log: str, head: str) -> str: ...
def accept_block(
    evidence: Path, log: str, head: str, block: bytes
) -> tuple[Literal["stored", "duplicate", "ahead", "conflict", "refused"], str | None, str]: ...
def verify_log(
    evidence: Path, log: str, head: str, on_progress: Callable[[int], object]
) -> str: ...
def cite_records(evidence: Path, log: str, head: str, indexes: list[int]) -> list[CitedBlock]: ...
def measure_blocks(upload: bytes) -> list[tuple[int, int, int]]: ...
def seal_import(
    evidence: Path,
    offers: Iterator[tuple[str, str | Callable[[int], bytes]]],
    host: str | None,
    timezone: str | None,
    date_order: str | None,
) -> tuple[str, str, bytes]: ...
def read_manifest(evidence: Path, log: str, head: str) -> bytes: ...

class Original:
    path: str
    size: int
    @staticmethod
    def open(evidence: Path, log: str, head: str, number: int) -> Original | None: ...
    def __iter__(self) -> Original: ...
    def __next__(self) -> bytes: ...

INDEX_VERSION: int

class Batch:
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...

class IndexChanges:
    state: list[tuple[str, bytes]]
    dropped_boots: list[int]
    boots: list[tuple[int, str, bool, str]]
    open_edges: list[Batch]

class Indexer:
    def __init__(self, state: list[bytes]) -> None: ...
    def advance(
        self,
        evidence: Path,
        logs: list[Log],
        insert: Callable[[str, Batch], object],
        on_progress: Callable[[int, int], object],
    ) -> IndexChanges: ...

def render_events(
    evidence: Path, logs: list[Log], rows: list[tuple[object, ...]]
) -> list[bytes]: ...
def record_texts(evidence: Path, log: Log, records: list[int], longest: int) -> list[bytes]: ...
def cited_records(log: int, record: int, more_records: bytes) -> list[tuple[int, int]]: ...
