"""What is offered to an import, from the disk or from an upload."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from sealtrace.progress import Task


class File(NamedTuple):
    """Readable until the next offer is asked for."""

    #: Stored text, so any name fits.
    path: str
    #: Returns up to so many bytes, and none at the end.
    read: Callable[[int], bytes]


class Passed(NamedTuple):
    """Something in a folder that could not be offered."""

    path: str
    #: Continues a sentence that starts with the path.
    reason: str


Offer = File | Passed


def counted(offers: Iterable[Offer], task: Task) -> Iterator[Offer]:
    def read(file: File, size: int) -> bytes:
        piece = file.read(size)
        task.advance(len(piece))
        return piece

    for offer in offers:
        yield File(offer.path, partial(read, offer)) if isinstance(offer, File) else offer
