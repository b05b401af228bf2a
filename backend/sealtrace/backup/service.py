"""Streams a backup while the server works on.

The order makes it consistent: the newest checkpoint, then a snapshot of the database, then each
log up to the head in that snapshot. Logs only grow meanwhile, as pruning waits.
"""

import json
import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import IO

from sealtrace import __version__
from sealtrace.backup.archive import EVIDENCE_NAME, PIECE_BYTES, SMALL_FILES, Member, Writer
from sealtrace.checkpoints import service as checkpoints
from sealtrace.clock import iso_second
from sealtrace.durable import PARTIAL_SUFFIX
from sealtrace.errors import DiskFull, StorageFailure
from sealtrace.evidence.freezer import frozen
from sealtrace.folder import DATABASE_FILE, SNAPSHOT_PREFIX, DataFolder
from sealtrace.ledger.service import note

FINISHED_KIND = "backup.finish"


def stream(folder: DataFolder) -> Generator[bytes, None, None]:
    """What can be refused is refused before the first piece. Close it if you stop early."""
    with ExitStack() as stack:
        stack.enter_context(frozen(folder))
        _check_room(folder)
        # Recorded first, since even a backup that is broken off has handed out the keys.
        note(folder, "backup")
        checkpoints.publish(folder)
        small = _small_files(folder)
        now = int(time.time())
        database, heads = _snapshot(folder, stack)
        writer = Writer(stack.enter_context(tempfile.TemporaryFile(dir=folder.path)), now)
        members = _members(folder, small, database, heads)
        with folder.progress.task("Backing up", None, "bytes") as task:
            yield from writer.start({"taken_at": iso_second(now), "sealtrace": __version__})
            for member in members:
                for piece in writer.add(member):
                    task.advance(len(piece))
                    yield piece
        note(folder, FINISHED_KIND, taken_at=iso_second(now), digest=writer.digest)
        yield from writer.finish()


def _check_room(folder: DataFolder) -> None:
    needed = (folder.path / DATABASE_FILE).stat().st_size
    if shutil.disk_usage(folder.path).free < 2 * needed:
        raise DiskFull(
            f"A backup needs {2 * needed >> 20:,} MiB free in the data folder, for a snapshot of "
            "its database; free some space, or stop the server and copy the folder."
        )


def _small_files(folder: DataFolder) -> list[Member]:
    members = []
    for name in SMALL_FILES:
        with suppress(FileNotFoundError):
            content = (folder.path / name).read_bytes()
            members.append(Member(name, len(content), [content]))
    return members


def _snapshot(folder: DataFolder, stack: ExitStack) -> tuple[IO[bytes], list[tuple[str, str]]]:
    """An open copy of the database that has no name any more, and the heads in it."""
    with tempfile.TemporaryDirectory(prefix=SNAPSHOT_PREFIX, dir=folder.path) as scratch:
        path = Path(scratch) / DATABASE_FILE
        with closing(sqlite3.connect(path)) as copy, folder.reading() as connection:
            source = connection.connection.driver_connection
            assert isinstance(source, sqlite3.Connection)
            copy.execute("PRAGMA synchronous = OFF")
            source.backup(copy)
            heads = copy.execute("SELECT id, head FROM logs ORDER BY number").fetchall()
        return stack.enter_context(path.open("rb")), heads


def _members(
    folder: DataFolder, small: list[Member], database: IO[bytes], heads: list[tuple[str, str]]
) -> Iterator[Member]:
    yield from small
    yield _member(DATABASE_FILE, database, None)
    for log_id, head in heads:
        for path, limit in _log_files(folder.evidence_path / log_id, head):
            name = path.relative_to(folder.path).as_posix()
            if EVIDENCE_NAME.fullmatch(name) and not name.endswith(PARTIAL_SUFFIX):
                with path.open("rb") as file:
                    yield _member(name, file, limit)


def _log_files(log_path: Path, head: str) -> Iterator[tuple[Path, int | None]]:
    """A log's files, each with how much of it the head covers, if not all."""
    try:
        end = json.loads(head)
        blocks, last, length = (int(end[name]) for name in ("blocks", "segment", "segment_length"))
    except (ValueError, KeyError, TypeError, OverflowError):
        blocks = last = length = 1 << 64  # With a damaged head, keep all that there is.
    for path in _files_under(log_path):
        # Segments and holes are named after their first block.
        if not (path.parent == log_path and path.stem.isascii() and path.stem.isdigit()):
            yield path, None
        elif int(path.stem) < blocks:
            yield path, length if (int(path.stem), path.suffix) == (last, ".seg") else None


def _files_under(path: Path) -> Iterator[Path]:
    """Unlike a glob, this fails on a folder that cannot be read."""
    if path.is_dir():
        for child in sorted(path.iterdir()):
            yield from _files_under(child)
    elif path.is_file():
        yield path


def _member(name: str, file: IO[bytes], limit: int | None) -> Member:
    whole = os.fstat(file.fileno()).st_size
    size = whole if limit is None else min(whole, limit)

    def pieces() -> Iterator[bytes]:
        for start in range(0, size, PIECE_BYTES):
            wanted = min(PIECE_BYTES, size - start)
            if len(piece := file.read(wanted)) < wanted:
                raise StorageFailure(f"{name} shrank during the backup; run `sealtrace verify`.")
            yield piece

    return Member(name, size, pieces())
