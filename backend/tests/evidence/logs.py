"""Puts logs into a data folder: those of the test vectors, and freshly sealed ones."""

import json
from pathlib import Path
from typing import Any

from backend.tests.support import ROOT
from sealtrace._engine import TestSealer
from sealtrace.alerts.review import list_alerts
from sealtrace.evidence import service
from sealtrace.evidence.models import Accepted
from sealtrace.evidence.repository import logs
from sealtrace.folder import DataFolder
from sealtrace.ingest.service import accept_blocks
from sealtrace.verification.service import verify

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
        assert accept_blocks(folder, log_id, block).outcome == "stored"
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


class Host:
    """An agent's keys and log, without the agent or the fleet. Each block has one event."""

    def __init__(self, folder: DataFolder, name: str = "web-1") -> None:
        self.folder, self.sealer = folder, TestSealer()
        self.log = self.sealer.log_id
        self.path = folder.evidence_path / self.log
        self.sealed: list[bytes] = []
        with folder.transaction() as connection:
            service.add_agent_log(connection, self.log, name)

    def seal(self, count: int = 1, *more: tuple[int, bytes], time: int | None = None) -> bytes:
        start = len(self.sealed)
        for number in range(start, start + count):
            line = f"type=USER msg=audit(1700000000.000:{number + 1}): pid=1 msg='n{number}'\n"
            self.sealed.append(self.sealer.seal([line.encode(), *more], time_micros=time))
        return b"".join(self.sealed[start:])

    def send(self, count: int = 1, *more: tuple[int, bytes], time: int | None = None) -> Accepted:
        accepted = accept_blocks(self.folder, self.log, self.seal(count, *more, time=time))
        assert accepted.outcome == "stored"
        return accepted

    def send_past_hole(self) -> Accepted:
        """Sends a new block, and says that it no longer has those that the server lacks."""
        needed = service.get_log(self.folder, self.log).blocks
        # A header's key id and next key id differ in a handover. The key record has the depth.
        handovers = [block for block in self.sealed if block[196:228] != block[228:260]]
        bridge = b"".join(block[: 425 + 32 * block[351]] for block in handovers)
        return accept_blocks(self.folder, self.log, self.seal(), needed, bridge)

    @property
    def head(self) -> str:
        return service.get_log(self.folder, self.log).head

    def set_head(self, head: str) -> None:
        with self.folder.transaction() as connection:
            connection.execute(logs.update().where(logs.c.id == self.log).values(head=head))

    def close_segment(self) -> None:
        """As the store does after 4,096 blocks."""
        head = json.loads(self.head)
        self.set_head(json.dumps(head | {"segment": head["blocks"], "segment_length": 0}))

    def store(self, *blocks: bytes) -> None:
        segment(self.folder.path, self.log).write_bytes(b"".join(blocks))


def verdict_and_alerts(folder: DataFolder) -> tuple[str, list[str]]:
    """Verifies, and returns the verdict and the findings' kinds. Exactly those must be alerts,
    and a second run must add nothing to them.
    """
    result = verify(folder)
    alerts = list_alerts(folder)["alerts"]
    assert {(a["log"], a["kind"], a["verdict"]) for a in alerts} == {
        (f["log"], f["kind"], f["verdict"]) for f in result["findings"]
    }
    assert verify(folder)["findings"] == result["findings"]
    assert list_alerts(folder)["alerts"] == alerts
    return result["verdict"], sorted(alert["kind"] for alert in alerts)
