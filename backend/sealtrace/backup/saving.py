"""Puts a streamed backup where it was asked for, checking its hashes on the way."""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from sealtrace.backup.archive import Reader
from sealtrace.backup.schemas import Backup
from sealtrace.durable import PARTIAL_SUFFIX, sync_directory
from sealtrace.errors import BadInput, Conflict

STANDARD_STREAM = "-"


def destination(out: str, data: Path | None) -> Path | None:
    """The file to write, or `None` for standard output."""
    if out == STANDARD_STREAM:
        if sys.stdout.isatty():
            raise BadInput("A backup is not for a terminal; pipe it, or give --out a file.")
        return None
    if not out:
        raise BadInput("--out is empty; give it a file or a folder.")
    path = Path(out).absolute()
    if path.is_dir() or out.endswith("/"):
        path /= time.strftime("sealtrace-%Y%m%dT%H%M%SZ.tar", time.gmtime())
    if not path.parent.is_dir():
        raise BadInput(f"There is no folder {path.parent}; make it, or check --out.")
    if data and path.resolve().is_relative_to(data.resolve()):
        raise BadInput(f"{path} is inside the data folder; give --out a place on another disk.")
    _refuse_existing(path)
    return path


def save(pieces: Iterator[bytes], path: Path | None) -> Backup:
    """The file gets its name only once it is whole and on disk."""
    if path is None:
        return _copy(pieces, sys.stdout.buffer, STANDARD_STREAM, None)
    descriptor, partial = tempfile.mkstemp(PARTIAL_SUFFIX, f"{path.name}.", path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            backup = _copy(pieces, file, str(path), path.parent)
            file.flush()
            os.fsync(descriptor)
        _refuse_existing(path)
        Path(partial).rename(path)
    finally:
        Path(partial).unlink(missing_ok=True)
    sync_directory(path.parent)
    return backup


def _refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise Conflict(f"{path} exists already; give --out a new name, or a folder.")


def _copy(pieces: Iterator[bytes], file: IO[bytes], name: str, scratch_in: Path | None) -> Backup:
    waiting = bytearray()

    def read(size: int) -> bytes:
        while len(waiting) < size and (piece := next(pieces, None)) is not None:
            file.write(piece)
            waiting.extend(piece)
        taken = bytes(waiting[:size])
        del waiting[:size]
        return taken

    with tempfile.TemporaryFile(dir=scratch_in) as scratch:
        reader = Reader(read, scratch, name)
        for _ in reader.members():
            pass
    return Backup(
        path=name,
        taken_at=reader.taken_at,
        files=reader.files,
        bytes=reader.bytes,
        digest=reader.digest,
    )
