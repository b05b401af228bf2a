"""The files that the commands read and write."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sealtrace.durable import PARTIAL_SUFFIX, sync_directory
from sealtrace.errors import BadInput

# More than the limit, so that the parser refuses a larger file, and names the limit.
_MOST_READ = (4 << 20) + 1


def read_templates(path: str) -> bytes:
    try:
        with Path(path).open("rb") as file:
            return file.read(_MOST_READ)
    except OSError as error:
        raise BadInput(
            f"Cannot read the template file '{path}' ({error.strerror}); check the path."
        ) from None


def check_output(name: str, inputs: Sequence[str]) -> None:
    """Refuses a name that cannot be written, before any work is done."""
    path = Path(os.path.realpath(name))
    if name == "-" or (path.exists() and not path.is_file()):
        raise BadInput(f"The output '{name}' is not a regular file; give a file's name.")
    if path.exists() and any(_holds(given, path) for given in inputs):
        raise BadInput(f"The output {name} is also an input; give another name.")
    if not path.parent.is_dir():
        raise BadInput(f"The folder of {name} does not exist; make it, or give another name.")


@contextmanager
def replacing(name: str) -> Iterator[Path]:
    """A private, empty file that takes the place of `name` if the block succeeds."""
    path = Path(os.path.realpath(name))
    try:
        descriptor, partial = tempfile.mkstemp(PARTIAL_SUFFIX, ".sealtrace-", path.parent)
    except OSError as error:
        raise BadInput(f"Cannot write {name} ({error.strerror}); check its folder.") from None
    try:
        yield Path(partial)
        os.fsync(descriptor)
        Path(partial).replace(path)
        sync_directory(path.parent)
    finally:
        os.close(descriptor)
        Path(partial).unlink(missing_ok=True)


def _holds(given: str, output: Path) -> bool:
    status = os.fstat(0) if given == "-" else Path(given).stat()
    return any(os.path.samestat(status, place.stat()) for place in (output, *output.parents))
