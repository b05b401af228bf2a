"""What is offered to an import, from the disk or from an upload."""

from collections.abc import Callable
from typing import NamedTuple


class File(NamedTuple):
    """Readable until the next offer is asked for."""

    #: Stored text, so any name fits.
    path: str
    #: Returns up to so many bytes, and none at the end.
    read: Callable[[int], bytes]
    #: Of a regular file, which the engine then reads itself.
    descriptor: int | None = None


class Passed(NamedTuple):
    """Something in a folder that could not be offered."""

    path: str
    #: Continues a sentence that starts with the path.
    reason: str


Offer = File | Passed
