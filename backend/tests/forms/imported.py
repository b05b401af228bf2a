"""What Sealtrace makes of one file, in a shape that can be compared with another's."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from backend.tests.folders import new_folder
from backend.tests.in_process import LocalCli

Fields = dict[str, Any]

#: These say where an event was read, not what happened.
OF_THE_COPY = r"event\.(id|original)|process\.(parent\.)?entity_id|sealtrace\.(node|log)"
SECRET = "/srv/odd/source.txt"


def flattened(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from flattened(inner, f"{name}.{key}" if name else key)
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        for index, inner in enumerate(value):
            yield from flattened(inner, f"{name}.{index}")
    else:
        yield name, value


class Imported:
    """Imports a file, which must come out again byte for byte."""

    def __init__(self, folder: Path, content: bytes, *options: str) -> None:
        self.cli = LocalCli(new_folder(folder / "data"))
        (folder / "input").write_bytes(content)
        self.report = self.cli.json("import", folder / "input", *options)
        exported = self.cli.run("export", "--original", self.report["files"][0]["id"])
        assert exported.stdout == content

    def add(self, content: bytes) -> Any:
        """Imports another file, and returns the report."""
        further = self.cli.data.with_name("further")
        further.write_bytes(content)
        return self.cli.json("import", further)

    @cached_property
    def events(self) -> list[Fields]:
        return [dict(flattened(event)) for event in self.cli.json_lines("search", "--limit", 0)]

    @cached_property
    def spread(self) -> set[str]:
        """Everything that the secret reached."""
        graph = self.cli.json("trace", "--file", SECRET, "--direction", "forward")
        return {
            f"{node['kind']} {name}"
            for node in graph["nodes"]
            for name in node.get("paths") or [node.get("executable") or node.get("remote")]
        }

    @property
    def assumptions(self) -> str:
        return "\n".join(self.report["assumptions"])


def differences(expected: list[Fields], found: list[Fields], ignored: str = "") -> dict[str, Any]:
    """An example for each field that differs. `ignored` is a pattern of field names."""
    assert len(found) == len(expected)
    is_ignored = re.compile(f"{OF_THE_COPY}|{ignored}").fullmatch
    return {
        field: (one.get("event.sequence"), one.get(field), other.get(field))
        for one, other in zip(expected, found, strict=True)
        for field in one.keys() | other.keys()
        if one.get(field) != other.get(field) and not is_ignored(field)
    }
