import bz2
import gzip
import hashlib
import lzma
import tarfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from backend.tests.imports.events import events
from backend.tests.imports.packing import load, tar, zipped
from sealtrace.errors import BadInput
from sealtrace.folder import DataFolder


def zstd(content: bytes) -> bytes:
    """A frame of uncompressed blocks. The Rust tests cover compressed ones."""
    blocks = [content[at : at + 65536] for at in range(0, len(content), 65536)]
    framed = b"".join((len(block) << 3).to_bytes(3, "little") + block for block in blocks)
    return b"\x28\xb5\x2f\xfd\x00\x38" + framed + b"\x01\x00\x00"


FORMS: dict[str, Callable[[bytes], bytes]] = {
    "gzip": gzip.compress,
    "gzip in two members": lambda log: gzip.compress(log[:999]) + gzip.compress(log[999:]),
    "xz": lzma.compress,
    "zstd": zstd,
    "bzip2": bz2.compress,
    "tar": lambda log: tar({"audit.log": log}),
    "tar.xz of gzip": lambda log: lzma.compress(tar({"a.gz": gzip.compress(log), "b": b"hi\n"})),
    "zip": lambda log: zipped({"logs/": b"", "logs/audit.log": log}),
    "zip, stored": lambda log: zipped({"a": log}, zipfile.ZIP_STORED),
    "zip, bzip2": lambda log: zipped({"a": log}, zipfile.ZIP_BZIP2),
    "zip64": lambda log: zipped({"a": log}, zip64=True),
    "zip, streamed": lambda log: zipped({"empty": b"", "a": log}, streamed=True),
    "zip64, streamed and stored": lambda log: zipped(
        {"empty": b"", "a": log}, zipfile.ZIP_STORED, streamed=True, zip64=True
    ),
    "UTF-16 in zip": lambda log: zipped({"a": log.decode().encode("utf-16")}),
    "UTF-16LE": lambda log: log.decode().replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-16BE": lambda log: log.decode().encode("utf-16-be"),
    "UTF-8 mark": lambda log: b"\xef\xbb\xbf" + log,
    "CRLF": lambda log: log.replace(b"\n", b"\r\n"),
    "CR": lambda log: log.replace(b"\n", b"\r"),
    "no last line end": lambda log: log.rstrip(b"\n"),
    "NUL runs": lambda log: bytes(3 << 20) + log.replace(b"\n", b"\n" + bytes(700), 5) + bytes(99),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_events(
    folder: DataFolder, log: bytes, clean_events: list[Any], form: str
) -> None:
    content = FORMS[form](log)
    report = load(folder, {"misnamed.txt": content})
    assert (report["events"], report["unparsed"], report["duplicates"]) == (493, 0, 0)
    assert report["files"][0]["sha256"] == hashlib.sha256(content).hexdigest()
    assert events(folder) == clean_events
    if "zip" in form or "tar" in form:
        assert not any(note.startswith("The file") for note in report["assumptions"])


@pytest.mark.parametrize("dialect", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_long_member_names_are_kept(folder: DataFolder, log: bytes, dialect: int) -> None:
    name = "d" * 120 + "/caf\udce9.log"
    report = load(folder, {"a.tar": tar({name: b"junk\n" + log}, format=dialect)})
    path = "a.tar!/" + "d" * 120 + "/caf\\xe9.log"
    assert report["unparsed_lines"] == [{"path": path, "line": 1, "text": "junk"}]


def test_a_hostile_archive_touches_nothing(folder: DataFolder, log: bytes, tmp_path: Path) -> None:
    outside = tmp_path / "outside"
    outside.write_bytes(log.replace(b"audit(1", b"audit(2"))
    specials = []
    for kind in (tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.CHRTYPE, tarfile.FIFOTYPE):
        specials.append(special := tarfile.TarInfo(f"special{kind.decode()}"))
        special.type, special.linkname = kind, str(outside)
    names = ["../../escaped", str(tmp_path / "absolute"), "special2"]
    members = dict.fromkeys(names, log)
    report = load(folder, {"a.tar": tar(members, *specials), "b.zip": zipped(members)})
    assert report["events"] == 493
    assert [skipped["reason"] for skipped in report["skipped"]] == [
        "is a symbolic link",
        "is a hard link to another member",
        "is a device",
        "is a named pipe",
    ]
    assert {path.name for path in tmp_path.iterdir()} == {"data", "outside"}
    assert outside.read_bytes() != log


def test_members_that_cannot_be_read_are_listed(folder: DataFolder, log: bytes) -> None:
    encrypted = bytearray(zipped({"secret": log}))
    encrypted[6] |= 1
    files = {"a": log, "b": bytes(encrypted), "c": zipped({"packed": log}, zipfile.ZIP_LZMA)}
    report = load(folder, files)
    reasons = {skipped["path"]: skipped["reason"] for skipped in report["skipped"]}
    assert [file["path"] for file in report["files"]] == ["a"]
    assert "encrypted" in reasons["b!/secret"]
    assert "method 14" in reasons["c!/packed"]


def test_damage_is_read_around_and_reported(folder: DataFolder, log: bytes) -> None:
    altered = zipped({"a": log}, zipfile.ZIP_STORED).replace(b"success=yes", b"success=YES", 1)
    report = load(folder, {"cut.gz": gzip.compress(log)[:-3000]})
    assert 200 < report["events"] < 493
    assert any("cut.gz is a gzip stream that is cut short" in n for n in report["assumptions"])
    report = load(folder, {"altered.zip": altered})
    assert any("altered.zip!/a does not match its checksum" in n for n in report["assumptions"])


@pytest.mark.parametrize("pack", [gzip.compress, lambda zeros: zipped({"zeros": zeros})])
def test_a_bomb_is_refused(folder: DataFolder, log: bytes, pack: Callable[[bytes], bytes]) -> None:
    with pytest.raises(BadInput, match="limit for decompression bombs"):
        load(folder, {"audit.log": log, "bomb": pack(bytes(270 << 20))})
    assert not any(folder.evidence_path.iterdir())


def test_an_endless_list_of_members_is_refused(folder: DataFolder) -> None:
    header = tar({"empty": b""})[:512]
    with pytest.raises(BadInput, match="more than 200000 members"):
        load(folder, {"many.tar.gz": gzip.compress(header * 200_001, compresslevel=1)})
