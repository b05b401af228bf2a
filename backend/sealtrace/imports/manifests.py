"""The parts of an import's sealed manifest that reports use."""

import json
from collections import defaultdict
from typing import NotRequired, TypedDict

from sealtrace import _engine
from sealtrace.evidence.models import Log
from sealtrace.folder import DataFolder
from sealtrace.imports.schemas import SkippedFile

_NAMED_PATHS = 3


class ReceivedFile(TypedDict):
    path: str
    sha256: str
    size: int


class Source(TypedDict):
    path: str
    assumptions: NotRequired[list[str]]


class Manifest(TypedDict):
    files: list[ReceivedFile]
    sources: list[Source]
    skipped: list[SkippedFile]
    warnings: list[SkippedFile]


def read(folder: DataFolder, log: Log) -> Manifest:
    manifest: Manifest = json.loads(_engine.read_manifest(folder.evidence_path, log.id, log.head))
    return manifest


def assumptions(manifest: Manifest) -> list[str]:
    """Damage, then what was assumed. What holds for many files is said once."""
    damaged, assumed = defaultdict(list), defaultdict(list)
    for warning in manifest["warnings"]:
        damaged[warning["reason"]].append(warning["path"])
    for source in manifest["sources"]:
        for sentence in source.get("assumptions", []):
            assumed[sentence].append(source["path"])
    return [
        f"{'The file' if len(paths) == 1 else 'Each of'} {_listed(paths)} {reason}."
        for reason, paths in damaged.items()
    ] + [f"{_listed(paths)}: {sentence}" for sentence, paths in assumed.items()]


def _listed(paths: list[str]) -> str:
    unnamed = len(paths) - _NAMED_PATHS
    return ", ".join(paths[:_NAMED_PATHS]) + (f" and {unnamed:,} more" if unnamed > 0 else "")
