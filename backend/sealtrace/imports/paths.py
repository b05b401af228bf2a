"""Turns the paths on a command line into offers."""

import os
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sealtrace.errors import BadInput
from sealtrace.folder import FORMAT_FILE
from sealtrace.imports.offers import File, Offer, Passed
from sealtrace.text import display, lossless

STDIN = "-"
STDIN_NAME = "(standard input)"
# /var/log/lastlog can be a terabyte of holes, which would take an hour to read.
_HUGE_BYTES = 1 << 30

_NOT_FILES = {
    stat.S_IFIFO: "is a named pipe",
    stat.S_IFSOCK: "is a socket",
    stat.S_IFCHR: "is a device",
    stat.S_IFBLK: "is a device",
    # In a copy of another machine's /var/log, a link may lead to this machine's logs.
    stat.S_IFLNK: "is a symbolic link; name it directly to import what it leads to",
}


@dataclass(frozen=True)
class _Found:
    path: str
    #: Unknown for a pipe.
    size: int | None
    #: Whether the user named it, so that it must be readable.
    named: bool


class Selection:
    """Lists every file at once, so that a bad path is refused before any work is done."""

    def __init__(self, paths: Sequence[str]) -> None:
        if paths.count(STDIN) > 1:
            raise BadInput("Standard input can be read only once; give - once.")
        self._entries = [entry for path in paths for entry in _expand(path)]

    @property
    def total_bytes(self) -> int | None:
        sizes = [entry.size for entry in self._entries if isinstance(entry, _Found)]
        return None if None in sizes else sum(filter(None, sizes))

    def offers(self) -> Iterator[Offer]:
        for entry in self._entries:
            if isinstance(entry, Passed):
                yield entry
            elif entry.path == STDIN:
                yield File(STDIN_NAME, partial(_read, STDIN_NAME, 0))
            else:
                yield from _opened(entry)


def _expand(path: str) -> Iterator[_Found | Passed]:
    if path == STDIN:
        yield _Found(path, None, named=True)
        return
    try:
        status = os.stat(path)  # noqa: PTH116 (Path would take "" for ".")
    except FileNotFoundError:
        raise BadInput(f"There is no file or folder '{_shown(path)}'; check the path.") from None
    except OSError as error:
        raise _unreadable(path, error) from None
    kind = stat.S_IFMT(status.st_mode)
    if kind == stat.S_IFDIR:
        yield from _walk(path)
    elif kind in (stat.S_IFREG, stat.S_IFIFO):
        yield _Found(path, status.st_size if kind == stat.S_IFREG else None, named=True)
    else:
        raise BadInput(
            f"The path {_shown(path)} {_NOT_FILES[kind]}; "
            "give a file, a folder, or - for standard input."
        )


def _walk(top: str) -> Iterator[_Found | Passed]:
    """Depth first, in the order of the names' bytes."""
    pending = [top]
    while pending:
        path = pending.pop()
        try:
            status = Path(path).stat(follow_symlinks=path == top)
            if not stat.S_ISDIR(status.st_mode):
                yield _judge(path, status)
                continue
            with os.scandir(path) as listing:
                children = {child.name: child.path for child in listing}
        except OSError as error:
            if path == top:
                raise _unreadable(path, error) from None
            yield _passed_as_unreadable(path, error)
            continue
        if FORMAT_FILE in children:
            yield Passed(_stored(path), "is a Sealtrace data folder")
        else:
            pending += sorted(children.values(), key=os.fsencode, reverse=True)


def _judge(path: str, status: os.stat_result) -> _Found | Passed:
    if reason := _NOT_FILES.get(stat.S_IFMT(status.st_mode)):
        return Passed(_stored(path), reason)
    if status.st_size > max(_HUGE_BYTES, 1000 * 512 * status.st_blocks):
        return Passed(_stored(path), "is huge and nearly all holes; name it directly to import it")
    return _Found(path, status.st_size, named=False)


def _opened(found: _Found) -> Iterator[Offer]:
    try:
        descriptor = os.open(found.path, os.O_RDONLY | (0 if found.named else os.O_NOFOLLOW))
    except OSError as error:
        if found.named:
            raise _unreadable(found.path, error) from None
        yield _passed_as_unreadable(found.path, error)
        return
    try:
        read = partial(_read, found.path, descriptor)
        yield File(_stored(found.path), read, None if found.size is None else descriptor)
    finally:
        os.close(descriptor)


def _read(path: str, descriptor: int, size: int) -> bytes:
    try:
        return os.read(descriptor, size)
    except OSError as error:
        raise _unreadable(path, error) from None


def _unreadable(path: str, error: OSError) -> BadInput:
    return BadInput(
        f"Cannot read {_shown(path)} ({error.strerror}); check the path and its permissions."
    )


def _passed_as_unreadable(path: str, error: OSError) -> Passed:
    return Passed(_stored(path), f"cannot be read ({error.strerror}); check its permissions")


def _stored(path: str) -> str:
    return lossless(os.fsencode(path))


def _shown(path: str) -> str:
    return display(_stored(path))
