"""Makes a data folder from a backup.

All of it is unpacked, checked and declared in a folder inside the new one, and then moved up. The
format file moves last, and until then no command takes the place for a data folder.
"""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from sealtrace.backup import declaring
from sealtrace.backup.archive import SMALL_FILES, Reader
from sealtrace.backup.schemas import Restore
from sealtrace.checkpoints import audit
from sealtrace.database.health import database_fault
from sealtrace.durable import sync_directory
from sealtrace.elastic.placement import settle_restored
from sealtrace.errors import BadInput, Conflict
from sealtrace.folder import (
    DATABASE_FILE,
    FORMAT_FILE,
    LOCK_FILE,
    RESTORE_STAGE,
    DataFolder,
    lock_folder,
)
from sealtrace.ledger.key import KEY_FILE
from sealtrace.progress import Progress

# In the order in which they move.
_MOVED = ("evidence", DATABASE_FILE, *(n for n in SMALL_FILES if n != FORMAT_FILE), FORMAT_FILE)
_LEFT_ALONE = {LOCK_FILE, "lost+found"}


def restore(
    backup: IO[bytes],
    name: str,
    path: Path,
    progress: Progress,
    *,
    digest: str | None = None,
    reason: str | None = None,
    accept_tampered: bool = False,
) -> Restore:
    path = path.absolute()
    with _staging(path) as stage:
        with (
            tempfile.TemporaryFile(dir=stage) as scratch,
            progress.task("Unpacking", os.fstat(backup.fileno()).st_size or None, "bytes") as task,
        ):
            reader = Reader(backup.read, scratch, name)
            _unpack(reader, stage, task.update)
        if digest is not None and digest.lower() != reader.digest:
            raise BadInput(
                f"The backup {name} has the digest {reader.digest}, not the one given; "
                "check that it is the right file."
            )
        if fault := database_fault(stage / DATABASE_FILE):
            raise _unsound(name, f"Its database is damaged ({fault}).")
        with DataFolder(stage) as folder:
            folder.progress = progress
            for finding in audit.check(folder):
                raise _unsound(name, finding["message"])
            result = declaring.declare_unpacked(folder, reader.taken_at, reader.digest, reason)
        if result["verdict"] == "tampered" and not accept_tampered:
            raise Conflict(
                f"The evidence in {name} is tampered or damaged, so nothing was restored; use an "
                "older backup, or add --accept-tampered and then run `sealtrace verify`."
            )
        settle_restored(stage)
    result["path"] = str(path)
    return result


def _unsound(name: str, sentence: str) -> BadInput:
    cause = sentence[0].lower() + sentence[1:].removesuffix(".")
    return BadInput(f"The backup {name} was not restored, as {cause}; use an older one.")


def _unpack(reader: Reader, stage: Path, on_progress: Callable[[int], None]) -> None:
    for member in reader.members():
        path = stage / member.name
        try:
            for parent in reversed(Path(member.name).parents):
                (stage / parent).mkdir(mode=0o700, exist_ok=True)
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        except FileExistsError:
            raise reader.damaged(f"it holds {member.name} twice") from None
        with os.fdopen(descriptor, "wb") as file:
            for piece in member.pieces:
                file.write(piece)
                on_progress(reader.bytes)
            file.flush()
            os.fsync(descriptor)
    for needed in (FORMAT_FILE, KEY_FILE, DATABASE_FILE):
        if not (stage / needed).exists():
            raise reader.damaged(f"it lacks {needed}")
    for directory, _, _ in os.walk(stage):
        sync_directory(Path(directory))


@contextmanager
def _staging(path: Path) -> Iterator[Path]:
    _refuse_used(path)
    is_new = not path.exists()
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock, stage = lock_folder(path), path / RESTORE_STAGE
    try:
        _refuse_used(path)
        _clear(path)
        path.chmod(0o700)
        stage.mkdir(mode=0o700)
        try:
            yield stage
            _move_up(stage, path)
        except BaseException:
            with suppress(OSError):
                _clear(path)
                if is_new:
                    (path / LOCK_FILE).unlink()
                    path.rmdir()
            raise
        shutil.rmtree(stage)
    finally:
        os.close(lock)


def _move_up(stage: Path, path: Path) -> None:
    for name in _MOVED:
        sync_directory(path)
        with suppress(FileNotFoundError):
            (stage / name).rename(path / name)
    sync_directory(path)
    sync_directory(path.parent)


def _refuse_used(path: Path) -> None:
    if not path.exists():
        return
    if not path.is_dir():
        raise BadInput(f"{path} is not a folder; give --data a new or empty folder.")
    names = {entry.name for entry in path.iterdir()} - _LEFT_ALONE
    if RESTORE_STAGE in names and FORMAT_FILE not in names:
        names -= {RESTORE_STAGE, *_MOVED}
    if names:
        raise Conflict(
            f"{path} is not empty, and a restore never overwrites; "
            "move it aside, or give --data a new folder."
        )


def _clear(path: Path) -> None:
    """Remove what an unfinished restore left. Its stage goes last, as that marks it."""
    for name in (*reversed(_MOVED), RESTORE_STAGE):
        if (path / name).is_dir():
            shutil.rmtree(path / name)
        else:
            (path / name).unlink(missing_ok=True)
