"""The crates depend on each other as the table of folders in docs/architecture.md says."""

import re
import tomllib

from backend.tests.support import ROOT


def manifest(folder: str) -> dict:
    return tomllib.loads((ROOT / folder / "Cargo.toml").read_text())


MEMBERS = manifest(".")["workspace"]["members"]


def documented() -> dict[str, set[str]]:
    """Each crate's row, in order, with the rows that it uses."""
    page = (ROOT / "docs/architecture.md").read_text()
    rows = re.findall(r"^\| `([\w/-]+)` \|.*\|(.*)\|$", page, re.M)
    uses = {folder: names for folder, names in rows if folder in MEMBERS}
    return {
        folder: {row for row in uses for name in names.split(",") if is_named(row, name.strip())}
        for folder, names in uses.items()
    }


def is_named(folder: str, name: str) -> bool:
    return folder.endswith(f"/{name}")


def test_each_crate_uses_what_its_row_says():
    table = documented()
    # A crate without a row belongs to the one that it lies in.
    row_of = {it: it if it in table else it.rpartition("/")[0] for it in MEMBERS}
    rows = {manifest(it)["package"]["name"]: row for it, row in row_of.items()}
    found: dict[str, set[str]] = {row: set() for row in row_of.values()}
    for member, row in row_of.items():
        crate = manifest(member)
        for part in (crate, *crate.get("target", {}).values()):
            names = [*part.get("dependencies", ()), *part.get("build-dependencies", ())]
            found[row] |= {rows[name] for name in names if name in rows} - {row}
    assert found == table


def test_a_row_uses_only_rows_before_it():
    before: set[str] = set()
    for folder, uses in documented().items():
        assert uses <= before, folder
        before.add(folder)
