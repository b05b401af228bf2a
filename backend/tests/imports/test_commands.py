"""Each command, in its own process and through a server."""

import gzip
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from backend.tests.imports.packing import tar
from backend.tests.support import Cli, environment, serving


@pytest.fixture(params=["in process", "through a server"])
def cli(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Cli]:
    cli = Cli(tmp_path / "data")
    if request.param == "in process":
        yield cli
    else:
        with serving(cli):
            yield cli


def test_a_folder_is_read_in_order_and_the_rest_is_listed(
    cli: Cli, log: bytes, tmp_path: Path
) -> None:
    (tmp_path / "logs/sub").mkdir(parents=True)
    files = {'logs/a"\n%22\udcff.gz': gzip.compress(log), "logs/sub/audit.log": log}
    for name, content in {**files, "logs/empty": b"", "logs/notes": b"hello\n"}.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "logs/loop").symlink_to(tmp_path / "logs")
    (tmp_path / "logs/old").mkdir()
    (tmp_path / "logs/old/sealtrace-format").write_text("1\n")
    os.mkfifo(tmp_path / "logs/pipe")
    with (tmp_path / "logs/lastlog").open("wb") as holes:
        holes.truncate(1 << 40)

    report = cli.json("import", "logs", "--host", "web", cwd=tmp_path)
    assert (report["events"], report["hosts"][0]["name"]) == (493, "web")
    paths = ['logs/a"\n%22\\xff.gz', "logs/sub/audit.log"]
    assert [file["path"] for file in report["files"]] == paths
    assert [(skipped["path"], skipped["reason"][:14]) for skipped in report["skipped"]] == [
        ("logs/empty", "is empty"),
        ("logs/lastlog", "is huge and ne"),
        ("logs/loop", "is a symbolic "),
        ("logs/notes", "holds no audit"),
        ("logs/old", "is a Sealtrace"),
        ("logs/pipe", "is a named pip"),
    ]
    for file, content in zip(report["files"], files.values(), strict=True):
        assert cli.run("export", "--original", file["id"]).stdout == content
    assert cli.json("imports", "show", report["id"][:8]) == report


def test_standard_input_and_pipes_are_read(cli: Cli, log: bytes, tmp_path: Path) -> None:
    packed = gzip.compress(tar({"audit.log": log}))
    report = cli.json("import", "-", stdin=packed)
    assert (report["events"], report["files"][0]["size"]) == (493, len(packed))

    (tmp_path / "log").write_bytes(log)
    substitution = ["bash", "-c", '"$@" <(cat log)', "-", *cli.command("import")]
    done = subprocess.run(substitution, capture_output=True, cwd=tmp_path, env=environment())
    assert b"0 new events, 493 duplicates" in done.stdout, done.stderr
    listed = cli.json("imports", "list")["imports"]
    assert [(each["events"], each["duplicates"]) for each in listed] == [(0, 493), (493, 0)]
    assert "(standard input)" in cli.text("imports", "list")


def test_the_report_shows_hostile_text_safely(cli: Cli, log: bytes) -> None:
    junk = b"".join(b"junk \x1b[2J\xff %d\n" % number for number in range(1500))
    shown = cli.text("import", "-", stdin=tar({"a\x1b[31m": log + junk, "b\u202e": b"x"}))
    first_junk = log.count(b"\n") + 1
    assert "493 new events, 0 duplicates, 1,500 unparsed lines" in shown
    assert rf"a\u001b[31m:{first_junk}: junk \u001b[2J\xff 0" in shown
    assert r"b\u202e holds no audit record" in shown
    assert shown.replace("\n", "").isprintable()
    lines = cli.json_lines("imports", "unparsed", shown.split()[1].rstrip(":"))
    assert [line["line"] for line in lines] == list(range(first_junk, first_junk + 1500))


def test_bad_input_is_refused_and_stores_nothing(cli: Cli, log: bytes, tmp_path: Path) -> None:
    for name, content in {"good": log, "empty": b"", "prose": b"hello\n" * 2_000_000}.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "hollow").mkdir()
    stored_id = cli.json("import", tmp_path / "good")["id"]
    before = sorted((cli.data / "evidence").rglob("*"))
    refusals = {
        "import empty": "empty is empty",
        "import prose": "prose holds no audit record",
        "import empty prose": "No file holds an audit record",
        "import hollow": "no file to import",
        "import good missing": "no file or folder 'missing'",
        "import -": "(standard input) is empty",
        "import - -": "only once",
        "import good --host=": "name is blank",
        "import prose good --timezone Mars/Olympus": "not a time zone",
        "import good --date-order myd": "invalid choice",
        "export --original nonsense": "no imported file 'nonsense'",
        f"export --original {stored_id[:16]}-f1": "no imported file",
        "imports show xyz": "no import 'xyz'",
    }
    for command, cause in refusals.items():
        assert cause in cli.refusal(*command.split(), cwd=tmp_path), command
    assert sorted((cli.data / "evidence").rglob("*")) == before
    assert cli.json("verify")["verdict"] == "intact"


def test_altered_evidence_is_not_exported(cli: Cli, log: bytes) -> None:
    file_id = cli.json("import", "-", stdin=log)["files"][0]["id"]
    [segment] = (cli.data / "evidence").glob("*/*.seg")
    stored = bytearray(segment.read_bytes())
    stored[len(stored) // 2] ^= 1
    segment.write_bytes(stored)
    assert "sealtrace verify" in cli.refusal("export", "--original", file_id)
