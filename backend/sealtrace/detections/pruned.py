"""An index that is pruned in place is not run from the start, so its hits are pruned too."""

from sealtrace.detections.repository import among, hits
from sealtrace.detections.worker import Worker
from sealtrace.evidence.pruned_records import Records
from sealtrace.folder import DataFolder


def forget_hits(folder: DataFolder, pruned: Records, orphans: dict[int, list[int]]) -> None:
    """Once the index hides these records. A pass that still sees them ends first."""
    with folder.shared(Worker).lock, folder.transaction() as connection:
        for log, spans in pruned.items():
            for span in spans:
                is_pruned = hits.c.record.between(span.start, span.stop - 1)
                connection.execute(hits.delete().filter_by(log=log).where(is_pruned))
        for log, records in orphans.items():
            connection.execute(
                hits.delete().filter_by(log=log).where(among(hits.c.record, records))
            )
