"""Checks the ledger against its own hashes, its checkpoints and the server's key."""

from collections.abc import Callable, Iterator, Sequence

import sqlalchemy as sa

from sealtrace.checkpoints import findings
from sealtrace.checkpoints import service as checkpoints
from sealtrace.evidence.schemas import Finding
from sealtrace.folder import DataFolder
from sealtrace.ledger import anchor, merkle, notes, repository
from sealtrace.ledger.ed25519 import PublicKey
from sealtrace.ledger.entries import decode
from sealtrace.ledger.key import KeyUnusable, read_key

PAGE_ROWS = 1000


def check(folder: DataFolder) -> list[Finding]:
    """Hash every entry again, in bounded memory. At most one finding of each kind."""
    found = check_ends(folder) + check_entries(folder)
    return list({finding["kind"]: finding for finding in found}.values())


def check_entries(folder: DataFolder) -> list[Finding]:
    """The slow part: the database's ledger against itself."""
    try:
        key = read_key(folder)
    except KeyUnusable:
        key = None
    with folder.reading() as connection:
        size = repository.size(connection)
        newest = repository.checkpoint_rows(connection, limit=1, newest=True)
    stored = _paged(folder, repository.checkpoint_rows, newest[0].number if newest else 0)
    with folder.progress.task("Checking the ledger", size, "entries") as task:
        replay = _Replay(_paged(folder, repository.rows, size - 1), task.update)
        for row in stored:
            replay.compare(row, key, size)
        replay.advance(size)
    return replay.findings()


def check_ends(folder: DataFolder) -> list[Finding]:
    """The quick part: the key, and the newest checkpoint against the stored tree."""
    try:
        key = read_key(folder)
    except KeyUnusable as error:
        return [findings.key_unusable(error)]
    if key is None:
        return []
    anchored = anchor.read(folder)
    with folder.reading() as connection:
        found = checkpoints.anchor_findings(connection, anchored, key)
    # The first two checkpoints may both have been signed since the anchor was read.
    return [] if anchored is None and anchor.read(folder) else found


class _Replay:
    """Builds the tree again from the entries' bytes, stopping at each checkpoint."""

    def __init__(self, rows: Iterator[repository.Row], on_progress: Callable[[int], None]) -> None:
        self._rows = rows
        self._on_progress = on_progress
        self._tree = merkle.Frontier()
        self._next = 0
        self._first_altered: int | None = None
        self._altered = 0
        self._of_checkpoints: dict[str, Finding] = {}

    def advance(self, size: int) -> None:
        while self._next < size and (row := next(self._rows, None)):
            self._on_progress(row.number)
            if row.number != self._next:
                self._mark(self._next, row.number - self._next)
            hashes = b"".join(self._tree.append(row.entry))
            # After a fault, every hash above a leaf may differ without being at fault itself.
            compared = merkle.HASH_BYTES if self._altered else None
            if hashes[:compared] != row.hashes[:compared] or not _columns_agree(row):
                self._mark(row.number, 1)
            self._next = row.number + 1

    def compare(self, row: repository.Row, key: PublicKey | None, size: int) -> None:
        checkpoint = notes.parse(row.note)
        if (
            checkpoint is None
            or (checkpoint.epoch, checkpoint.size) != (row.epoch, row.size)
            or (key and not checkpoint.is_signed_by(key))
        ):
            finding = findings.bad_checkpoint()
        else:
            self.advance(checkpoint.size)
            if self._altered or self._tree.root() == checkpoint.root:
                return
            finding = findings.rolled_back(checkpoint, size)
        self._of_checkpoints.setdefault(finding["kind"], finding)

    def findings(self) -> list[Finding]:
        first = self._first_altered
        altered = [] if first is None else [findings.altered(first, self._altered)]
        return [*altered, *self._of_checkpoints.values()]

    def _mark(self, number: int, count: int) -> None:
        if self._first_altered is None:
            self._first_altered = number
        self._altered += max(count, 1)


def _columns_agree(row: repository.Row) -> bool:
    entry = decode(row.entry)
    return entry is not None and (entry.time, entry.kind, entry.actor, entry.log) == row[1:5]


def _paged(
    folder: DataFolder, read: Callable[..., Sequence[repository.Row]], last: int
) -> Iterator[repository.Row]:
    """A transaction a page, since a long one would keep SQLite's write-ahead log growing."""
    number = sa.column("number", sa.Integer)
    where = [number <= last]
    while True:
        with folder.reading() as connection:
            page = read(connection, *where, limit=PAGE_ROWS)
        if not page:
            return
        yield from page
        where = [number <= last, number > page[-1].number]
