"""What each question to the index begins with."""

from collections.abc import Iterator
from contextlib import contextmanager

from sealtrace.errors import Unavailable, explain
from sealtrace.folder import DataFolder
from sealtrace.index import indexing
from sealtrace.index.database import Cursor
from sealtrace.index.masked_views import masked_cursor
from sealtrace.index.needs import remote
from sealtrace.index.omissions import omission_warnings
from sealtrace.index.service import catch_up, name_logs
from sealtrace.ledger import service as ledger
from sealtrace.ledger.entries import JSON
from sealtrace.masking.service import for_viewer


@contextmanager
def asking(folder: DataFolder, *, graph: bool) -> Iterator[tuple[Cursor, list[str]]]:
    """A cursor on an index that has caught up if it can, and what its answers will lack.

    It shows no secret that the caller may not see.
    """
    warnings: list[str] = []
    with _warning(folder, warnings, "The newest events are missing, as indexing failed."):
        catch_up(folder, graph=graph)
    if warnings and not indexing.position(folder.index).can_answer:
        raise Unavailable(warnings[0])
    if damaged := indexing.position(folder.index).damaged:
        warnings.append(
            f"Events of {name_logs(folder, damaged)} are missing, as their evidence is damaged; "
            "run `sealtrace verify`, and `sealtrace reindex` once it is restored."
        )
    mask = for_viewer(folder)
    with masked_cursor(folder, mask) if mask else folder.index.cursor() as cursor:
        if reading := remote(cursor):
            warnings += reading.doubts(graph=graph)
        yield cursor, warnings + omission_warnings(folder, cursor)


def note_question(folder: DataFolder, kind: str, /, **details: JSON) -> list[str]:
    """A full disk must not stop an investigation, so a failure is only a warning."""
    warnings: list[str] = []
    with _warning(folder, warnings, "This question is not in the ledger."):
        ledger.note(folder, kind, **{key: it for key, it in details.items() if it is not None})
    return warnings


@contextmanager
def _warning(folder: DataFolder, warnings: list[str], consequence: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not (known := explain(error)) or folder.progress.cancelled:
            raise
        warnings.append(f"{consequence} {known.message}")
