"""Packs logs with Python's libraries, which share no code with the importer's readers."""

import io
import tarfile
import zipfile
from collections.abc import Mapping
from typing import Any

from sealtrace.folder import DataFolder
from sealtrace.imports import service
from sealtrace.imports.offers import File
from sealtrace.imports.originals import open_original
from sealtrace.imports.schemas import ImportOptions, ImportReport

NO_OPTIONS = ImportOptions(host=None, timezone=None, date_order=None)


def tar(members: Mapping[str, bytes], *extra: tarfile.TarInfo, **options: Any) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", **options) as archive:
        for member in extra:
            archive.addfile(member)
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


class _Pipe(io.BytesIO):
    """Makes `zipfile` write data descriptors."""

    def seek(self, *_: int) -> int:
        raise OSError


def zipped(
    members: Mapping[str, bytes],
    method: int = zipfile.ZIP_DEFLATED,
    *,
    streamed: bool = False,
    zip64: bool = False,
) -> bytes:
    packed = _Pipe() if streamed else io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in members.items():
            with archive.open(name, "w", force_zip64=zip64) as member:
                member.write(content)
    return packed.getvalue()


def offers(files: Mapping[str, bytes]) -> list[File]:
    return [File(path, io.BytesIO(content).read) for path, content in files.items()]


def load(folder: DataFolder, files: Mapping[str, bytes]) -> ImportReport:
    """Import files. Each one that is sealed must export byte for byte."""
    report = service.import_files(folder, offers(files), NO_OPTIONS, None)
    for file in report["files"]:
        assert b"".join(open_original(folder, file["id"])) == files[file["path"]]
    return report
