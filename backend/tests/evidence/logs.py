"""Puts the logs of the test vectors into a data folder."""

import json
from pathlib import Path
from typing import Any

from backend.tests.support import ROOT
from sealtrace.evidence import service
from sealtrace.folder import DataFolder

VECTORS = ROOT / "enclave-verifier/vectors"


def vector(name: str) -> Any:
    return json.loads((VECTORS / f"{name}.json").read_text())


def blocks(name: str = "valid") -> list[bytes]:
    return [bytes.fromhex(block) for block in vector(name)["blocks"]]


def enrol(folder: DataFolder, name: str = "valid", count: int | None = None) -> str:
    """An agent on `web-1` that has sent the first `count` blocks of a vector."""
    log_id: str = vector(name)["log_id"]
    with folder.transaction() as connection:
        service.add_agent_log(connection, log_id, "web-1")
    for block in blocks(name)[:count]:
        assert service.accept_blocks(folder, log_id, block).outcome == "stored"
    return log_id


def stage(data: Path) -> tuple[str, str]:
    """What an import has written just before its commit. Returns the log's id and head."""
    staged, log = vector("valid-server"), blocks("valid-server")
    log_id, length = staged["log_id"], sum(map(len, log))
    (data / f"evidence/{log_id}.staged").touch()
    segment(data, log_id).parent.mkdir()
    segment(data, log_id).write_bytes(b"".join(log))
    head = {
        "blocks": len(log),
        "records": len(staged["records"]),
        "last_id": staged["last_id"],
        "next_key_id": log[-1][228:260].hex(),
        "length": length,
        "segment": 0,
        "segment_length": length,
    }
    return log_id, json.dumps(head)


def segment(data: Path, log_id: str) -> Path:
    return data / "evidence" / log_id / "000000000000.seg"


def flip(path: Path, offset: int) -> None:
    stored = bytearray(path.read_bytes())
    stored[offset] ^= 1
    path.write_bytes(stored)
