"""The specification, as a second verifier reads it, agrees with the vectors and the product."""

from collections.abc import Callable
from pathlib import Path

import pytest

from backend.tests.evidence.logs import VECTORS, blocks, vector
from backend.tests.evidence.spec_verifier import Fault, Verifier
from backend.tests.support import Cli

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
