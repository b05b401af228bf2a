"""Runs that begin or end in blocks which were lost, and which peers may bring back."""

import json
from pathlib import Path

import pytest

from backend.tests.attestation.hosts import CoreHost
from backend.tests.exhibit_vectors import records
from backend.tests.exhibit_vectors.cores import RESUMED, Core
from sealtrace import _engine
from sealtrace.assurance import refilling
from sealtrace.evidence import custody, repository
from sealtrace.evidence.service import get_log

STOP = records.Record(records.LIFECYCLE, b"\0\2")
SIMULATED, SOFTWARE = "sgx-simulated", "software"
#: Blocks 0 and 1 are one core's, 2 and 3 have none, and two more cores have 4 to 7, and 8 on.
WHOLE = [(0, 1, SIMULATED), (2, 3, SOFTWARE), (4, 7, SIMULATED), (8, None, SIMULATED)]


def seal_history(host: CoreHost) -> None:
    host.core = Core(host.log)
    host.core.begin(records.start(), host.quote())
    host.seal(STOP)
    host.log.append(records.start())
    host.log.append(STOP)
    host.core = Core(host.log)
    host.core.begin(records.start())
    for record in host.event("early"), host.quote(), STOP:
        host.seal(record)
    host.core = Core(host.log, start=RESUMED)
    host.core.begin(records.start(), host.quote())


def lose(host: CoreHost, hole: range) -> None:
    body = b"".join(map(host.whole, host.log.blocks[: hole.start]))
    host.site.post("agent/blocks", host.credential, content=body).raise_for_status()
    host.shipped = hole.stop
    host.ship(lacks_from=hole.start)


def fill(host: CoreHost, hole: range, scratch: Path) -> None:
    """As `recover` does."""
    folder = host.site.folder
    old = get_log(folder, host.log.id.hex())
    with folder.reading() as connection:
        harm = {"damaged": [], "pruned": [], "holes": [*custody.read(connection, old.id).holes]}
    mender = _engine.Mender(folder.evidence_path, old.id, scratch / "copies")
    for number in hole:
        assert mender.offer(host.whole(host.log.blocks[number]))
    for rest in json.loads(mender.remainders(old.head, json.dumps(harm))):
        with folder.transaction() as connection:
            custody.record_remainder(connection, old.id, rest)
            harm["holes"] = [*custody.read(connection, old.id).holes]
    head = json.dumps(json.loads(mender.carry_out(old.head, json.dumps(harm)))["head"])
    with folder.transaction() as connection:
        connection.execute(repository.logs.update().filter_by(id=old.id).values(head=head))
    refilling.take_note(folder, get_log(folder, old.id), hole)


def spans(host: CoreHost) -> list[tuple[int, int | None, str]]:
    return [(it["first_block"], it["last_block"], it["assurance"]) for it in host.runs()]


@pytest.mark.parametrize(
    ("hole", "meanwhile"),
    [
        (range(1, 5), [(0, 0, SIMULATED), (5, 7, SOFTWARE), WHOLE[3]]),
        (range(1, 8), [(0, 0, SIMULATED), WHOLE[3]]),
        (range(6, 7), [*WHOLE[:2], (4, 7, SOFTWARE), WHOLE[3]]),
    ],
)
def test_a_hole_lends_no_level_and_a_filled_one_gets_its_own(
    host: CoreHost, tmp_path: Path, hole: range, meanwhile: list[object]
) -> None:
    seal_history(host)
    lose(host, hole)
    assert spans(host) == meanwhile
    assert "missing-statement" not in host.seen.alerts()
    fill(host, hole, tmp_path)
    assert spans(host) == WHOLE
    assert host.seen.verdict()[2] == ["core-lost", "lost-blocks"]


@pytest.mark.parametrize(("hole", "last"), [(range(5, 8), 5), (range(5, 7), 7)])
def test_a_run_reaches_as_far_as_its_blocks_when_a_hole_is_filled_in_part(
    host: CoreHost, tmp_path: Path, hole: range, last: int
) -> None:
    seal_history(host)
    lose(host, hole)
    fill(host, hole[:1], tmp_path)
    assert [span[:2] for span in spans(host)[2:]] == [(4, last), (8, None)]
