"""What an admin and an expert see of a host's anchors."""

from __future__ import annotations

from hashlib import sha256

from sqlalchemy import Connection

from sealtrace import _engine
from sealtrace.anchors import judging, repository
from sealtrace.anchors.schemas import Anchor, AnchorFiles, LatestAnchor
from sealtrace.clock import iso_second, iso_time
from sealtrace.errors import NotFound
from sealtrace.evidence.service import get_log
from sealtrace.folder import DataFolder

#: Over half an hour of the busiest host.
MOST_BLOCKS_SEARCHED = 20_000


def summary(connection: Connection, log_id: str) -> Anchor | None:
    if not (standing := repository.find(connection, log_id)):
        return None
    reading = _engine.read_anchor(standing.record).reading if standing.record else None
    changed = standing.boot_changed_at
    return Anchor(
        status="stopped" if standing.stopped else "failing" if standing.problem else "anchored",
        problem=standing.problem,
        key=reading.key.hex() if reading else None,
        pinned_at=iso_second(standing.pinned_at) if standing.pinned_at else None,
        anchors=standing.anchors,
        interval_seconds=standing.interval_seconds,
        latest=_describe(reading, standing.block or 0, standing.time_micros) if reading else None,
        boot_changed_at=iso_second(changed) if changed else None,
    )


def export(folder: DataFolder, log_id: str, block: int | None = None) -> AnchorFiles:
    """The latest anchor, or the first that covers `block`. It is read from the evidence."""
    judging.catch_up(folder, log_id)
    with folder.reading() as connection:
        standing = repository.find(connection, log_id)
    log, path = get_log(folder, log_id), folder.evidence_path
    if not standing or standing.block is None:
        raise NotFound(f"{log.host} has sealed no anchor; set `tpm` in its agent's settings.")
    first = standing.block if block is None else block + 1
    end = min(first + MOST_BLOCKS_SEARCHED, standing.block + 1)
    while first < end and (
        found := _engine.stored_anchors(path, log_id, log.head, first, end - first)
    ):
        number, time_micros, records = found
        for reading in (_engine.read_anchor(record).reading for record in records):
            if (
                reading
                and reading.blocks > (block or 0)
                and not reading.misfit(path, log_id, log.head, number, None)
            ):
                return _files(log_id, reading, number, time_micros)
        first = number + 1
    raise NotFound(
        f"No anchor soon after block {block} covers it; the latest is in block {standing.block}, "
        "so name another block, or none."
    )


def _files(log_id: str, reading: _engine.AnchorReading, block: int, micros: int) -> AnchorFiles:
    files = reading.files()
    return {
        **_describe(reading, block, micros),
        "log": log_id,
        "key": reading.key.hex(),
        "qualifying_data": sha256(files["head.bin"]).hexdigest(),
        "files": {name: content.hex() for name, content in files.items()},
    }


def _describe(reading: _engine.AnchorReading, block: int, micros: int | None) -> LatestAnchor:
    return LatestAnchor(
        block=block,
        blocks=reading.blocks,
        last_id=reading.last_id,
        sealed_at=iso_time(micros),
        counter=str(reading.counter),
        counter_index=reading.counter_index,
        pcrs={str(number): value.hex() for number, value in reading.pcrs.items()},
    )
