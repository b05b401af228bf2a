"""Keeps the index level with the evidence."""

from sealtrace.evidence.models import Log
from sealtrace.evidence.service import list_logs
from sealtrace.folder import DataFolder
from sealtrace.index import indexing
from sealtrace.index.schemas import Reindexed


def catch_up(folder: DataFolder) -> None:
    """On return, everything that was sealed before the call is in the index."""
    index = folder.index
    if indexing.position(index) == _heads(list_logs(folder)):
        return
    with index.writing:
        logs = list_logs(folder)
        indexed, heads = indexing.position(index), _heads(logs)
        if any(_is_ahead(done, heads.get(number)) for number, done in indexed.items()):
            _rebuild(folder, logs)
        elif indexed != heads:
            indexing.advance(index, folder.evidence_path, logs, folder.progress)


def reindex(folder: DataFolder) -> Reindexed:
    """Build the index anew. The old one is not read, and it stays if this fails."""
    with folder.index.writing:
        logs = list_logs(folder)
        _rebuild(folder, logs)
    with folder.index.cursor() as cursor:
        ((events,),) = cursor.execute("SELECT count(*) FROM events").fetchall()
    return {"events": events, "blocks": sum(log.blocks for log in logs)}


def _rebuild(folder: DataFolder, logs: list[Log]) -> None:
    with folder.index.replacement() as fresh:
        indexing.advance(fresh, folder.evidence_path, logs, folder.progress)


def _heads(logs: list[Log]) -> indexing.Position:
    return {log.number: (log.id, log.blocks) for log in logs}


def _is_ahead(indexed: tuple[str, int], head: tuple[str, int] | None) -> bool:
    """True after the evidence was restored from a backup that is older than the index."""
    return head is None or head[0] != indexed[0] or head[1] < indexed[1]
