"""The specification, as a second verifier reads it, agrees with the vectors and the product."""

import time
from collections.abc import Callable
from pathlib import Path

import pytest

from backend.tests.evidence.logs import VECTORS, Host, blocks, vector
from backend.tests.evidence.spec_verifier import Fault, Verifier
from backend.tests.support import Cli
from sealtrace.folder import DataFolder
from sealtrace.ledger.service import entries_of
from sealtrace.retention.service import prune
from sealtrace.settings.service import change

LINE = 1


@pytest.mark.parametrize("name", sorted(path.stem for path in VECTORS.iterdir()))
def test_vector(name: str) -> None:
    expected = vector(name)
    verifier = Verifier(bytes.fromhex(expected["log_id"]))
    try:
        records = list(verifier.verify(b"".join(blocks(name))))
    except Fault as fault:
        assert (str(fault), verifier.blocks) == (expected["expect"], expected["valid_blocks"])
        return
    assert (expected["expect"], expected["last_id"]) == ("valid", verifier.last_id.hex())
    assert expected["records"] == [
        {"kind": kind, "bytes": data.hex(), "salt": salt.hex(), "path": [n.hex() for n in path]}
        for kind, data, salt, path in records
    ]


def test_an_outsider_can_verify_a_real_import(cli: Cli, sample: Callable[[str], Path]) -> None:
    original = sample("odd-names")
    cli.run("import", original)
    [log] = cli.json("verify")["logs"]
    segments = sorted((cli.data / "evidence" / log["id"]).glob("*.seg"))

    verifier = Verifier(bytes.fromhex(log["id"]))
    records = list(verifier.verify(b"".join(path.read_bytes() for path in segments)))
    assert (verifier.blocks, verifier.last_id.hex()) == (log["blocks"], log["last_block_id"])
    assert b"".join(r.bytes for r in records if r.kind == LINE) == original.read_bytes()


def test_an_outsider_can_verify_a_log_with_holes(folder: DataFolder) -> None:
    host = Host(folder)
    host.send(34)
    change(folder, {"retention_days": 1})
    prune(folder, now=time.time() + 2 * 86400)
    host.send()
    host.seal(63)
    log = host.send_past_hole().log
    with folder.reading() as connection:
        entries = [*entries_of(connection, "log.prune"), *entries_of(connection, "log.lost")]

    def read(excused: list[bytes]) -> tuple[int, str]:
        verifier, records = Verifier(bytes.fromhex(log.id), excused), []
        for path in sorted(host.path.iterdir()):
            if path.suffix == ".hole":
                verifier.hole(path.read_bytes())
            else:
                records += verifier.verify(path.read_bytes())
        return len(records), verifier.last_id.hex()

    excused = [bytes.fromhex(entry["hole_sha256"]) for entry in entries]
    assert read(excused) == (2, log.last_id)
    with pytest.raises(Fault, match="unrecorded-hole"):
        read(excused[1:])
