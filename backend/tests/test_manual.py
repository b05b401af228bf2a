"""The manual says what the product does, and its links lead somewhere."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from backend.tests.support import ROOT, SEALTRACE, Cli

PAGES = [ROOT / "README.md", ROOT / "samples/README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_tutorial_prints_what_it_shows(local_cli: Cli, tmp_path: Path, monkeypatch):
    (tmp_path / "samples").symlink_to(ROOT / "samples")
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S)
    steps = re.split(r"^\$ ", "".join(blocks), flags=re.M)[1:]
    assert steps
    for step in steps:
        command, *shown = step.splitlines()
        program, *words = shlex.split(command)
        if program == "sealtrace":
            printed = local_cli.text(*words)
        else:
            printed = subprocess.check_output([SEALTRACE.with_name(program), *words], text=True)
        lines = iter(printed.splitlines())
        for line in shown:
            pattern = ".*".join(re.escape(part.strip()) for part in line.split("…"))
            assert any(re.fullmatch(pattern, it.strip()) for it in lines), f"{line}\n\n{printed}"


def prose(page: Path) -> str:
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def anchors(page: Path) -> set[str]:
    titles = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_each_link_leads_somewhere(page: Path):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", text):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link
