"""An import's report: what its manifest says was received, and what the index made of it."""

from typing import cast

from sealtrace.clock import iso_time
from sealtrace.elastic.failures import ClusterFailure
from sealtrace.evidence.models import Log
from sealtrace.evidence.pruned_spans import pruned_logs
from sealtrace.folder import DataFolder
from sealtrace.imports import manifests
from sealtrace.imports.originals import file_id, find_import, import_logs
from sealtrace.imports.schemas import ImportList, ImportReport, ImportSummary, UnparsedPage
from sealtrace.index.schemas import LogSummary, UnparsedLine
from sealtrace.index.service import catch_up
from sealtrace.index.summaries import summary, unparsed_lines

_UNPARSED_IN_REPORT = 100


def report(folder: DataFolder, import_id: str) -> ImportReport:
    log = find_import(folder, import_id)
    try:
        catch_up(folder)
        indexed = summary(folder, log.id)
    except ClusterFailure as failure:
        sealed = "The files are sealed, but not yet indexed or counted."
        raise ClusterFailure(f"{sealed} {failure.message}") from None
    return _report(folder, log, indexed, unparsed_lines(folder, log.id, 0, _UNPARSED_IN_REPORT))


def pending(folder: DataFolder, import_id: str, reason: str) -> ImportReport:
    nothing = LogSummary(
        events=0, reconstructed=0, duplicates=0, unparsed=0, first=None, last=None, hosts=[]
    )
    sealed = _report(folder, find_import(folder, import_id), nothing, [])
    sealed["pending"] = reason
    return sealed


def _report(
    folder: DataFolder, log: Log, indexed: LogSummary, lines: list[UnparsedLine]
) -> ImportReport:
    manifest = manifests.read(folder, log)
    whole = {
        **_overview(log, manifest, indexed),
        "skipped": manifest["skipped"],
        "assumptions": manifests.assumptions(manifest),
        "first": indexed["first"],
        "last": indexed["last"],
        "hosts": indexed["hosts"],
        "unparsed_lines": lines,
    }
    return cast(ImportReport, whole)


def list_imports(folder: DataFolder) -> ImportList:
    with folder.reading() as connection:
        pruned = pruned_logs(connection)
    logs = [log for log in import_logs(folder) if log.id not in pruned]
    catch_up(folder)
    return {
        "imports": [
            _overview(log, manifests.read(folder, log), summary(folder, log.id))
            for log in reversed(logs)
        ]
    }


def unparsed_page(folder: DataFolder, import_id: str, offset: int, limit: int) -> UnparsedPage:
    log = find_import(folder, import_id)
    catch_up(folder)
    return {
        "lines": unparsed_lines(folder, log.id, offset, limit),
        "total": summary(folder, log.id)["unparsed"],
    }


def _overview(log: Log, manifest: manifests.Manifest, indexed: LogSummary) -> ImportSummary:
    return {
        "id": log.id,
        "imported_at": iso_time(log.created_at * 1_000_000) or "",
        "events": indexed["events"],
        "reconstructed": indexed["reconstructed"],
        "unparsed": indexed["unparsed"],
        "duplicates": indexed["duplicates"],
        "files": [
            {
                "id": file_id(log, number),
                "path": file["path"],
                "sha256": file["sha256"],
                "size": file["size"],
            }
            for number, file in enumerate(manifest["files"])
        ],
    }
