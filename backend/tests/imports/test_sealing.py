from pathlib import Path

import pytest

from backend.tests.imports.packing import NO_OPTIONS
from sealtrace.errors import BadInput
from sealtrace.folder import DataFolder
from sealtrace.imports import sealing, service
from sealtrace.imports.offers import File
from sealtrace.imports.paths import Selection
from sealtrace.index.service import EarlyScans


def refuse(_: int) -> bytes:
    raise BadInput("Python was asked to read.")


def test_a_regular_file_is_read_without_python(
    folder: DataFolder, log: bytes, tmp_path: Path
) -> None:
    (path := tmp_path / "audit.log").write_bytes(log)
    offers = (
        File(it.path, refuse, it.descriptor)
        for it in Selection([str(path)]).offers()
        if isinstance(it, File)
    )
    report = service.import_files(folder, offers, NO_OPTIONS, None)
    assert (report["events"], report["files"][0]["size"]) == (493, len(log))
    assert not folder.shared(EarlyScans)


def test_python_words_an_error_in_reading(folder: DataFolder, tmp_path: Path) -> None:
    with (tmp_path / "audit.log").open("wb") as unreadable, pytest.raises(BadInput, match="Python"):
        sealing.stage(folder, [File("audit.log", refuse, unreadable.fileno())], NO_OPTIONS, None)
    assert not list(folder.evidence_path.iterdir())


def test_the_stores_are_opened_while_a_large_import_is_sealed(
    folder: DataFolder, log: bytes, tmp_path: Path
) -> None:
    (path := tmp_path / "audit.log").write_bytes(log)
    offers = Selection([str(path)]).offers()
    staged = sealing.stage(folder, offers, NO_OPTIONS, sealing.OVERLAP_BYTES + 1)
    assert list(folder.index_path.rglob("*.duckdb"))
    assert service.complete(folder, staged, None)["events"] == 493
