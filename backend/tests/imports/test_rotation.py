import gzip
import itertools
from pathlib import Path
from typing import Any

import pytest

from backend.tests.imports.events import events
from backend.tests.imports.packing import load, tar
from sealtrace.folder import DataFolder
from sealtrace.imports.reports import list_imports

ORDERS = list(itertools.permutations(range(3)))


def rotated(log: bytes) -> list[tuple[str, bytes]]:
    """Three files, each cut between two records of one event."""
    first, second = (log.index(b"type=PATH", len(log) * third // 3) for third in (1, 2))
    return [
        ("audit.log.2.gz", gzip.compress(log[:first])),
        ("audit.log.1", log[first:second]),
        ("audit.log", log[second:]),
    ]


@pytest.mark.parametrize("order", ORDERS)
def test_a_rotated_set_in_one_import(
    tmp_path: Path, log: bytes, clean_events: list[Any], order: tuple[int, ...]
) -> None:
    files = dict(rotated(log)[number] for number in order)
    for name, offered in {"loose": files, "packed": {"logs.tar": tar(files)}}.items():
        with DataFolder(tmp_path / name) as folder:
            report = load(folder, offered)
            assert (report["events"], report["duplicates"]) == (493, 0)
            assert events(folder) == clean_events


@pytest.mark.parametrize("order", ORDERS)
def test_a_rotated_set_in_several_imports(
    folder: DataFolder, log: bytes, clean_events: list[Any], order: tuple[int, ...]
) -> None:
    for number in order:
        load(folder, dict([rotated(log)[number]]))
    assert sum(each["events"] for each in list_imports(folder)["imports"]) == 493
    assert events(folder) == clean_events


def test_overlapping_imports_count_each_event_once(
    folder: DataFolder, log: bytes, clean_events: list[Any]
) -> None:
    start, end = (log.index(b"type=SYSCALL", len(log) * third // 3) for third in (1, 2))
    early = load(folder, {"early": log[:end]})
    late = load(folder, {"late": log[start:]})
    again = load(folder, {"early": log[:end]})
    assert early["events"] + late["events"] == 493
    assert late["duplicates"] == log[start:end].count(b"type=SYSCALL")
    assert (again["events"], again["duplicates"]) == (0, early["events"])
    assert events(folder) == clean_events
