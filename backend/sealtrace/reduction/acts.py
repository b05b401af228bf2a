"""What hosts sealed about their templates. The records' bytes are hostile."""

import json
import re
from typing import get_args

import sqlalchemy as sa

from sealtrace.clock import iso_time
from sealtrace.evidence.models import BlockNote
from sealtrace.folder import DataFolder
from sealtrace.reduction import repository
from sealtrace.reduction.repository import acts, sets
from sealtrace.reduction.schemas import ActName, Actor, SealedAct

#: For each host. All of them stay in its evidence.
KEPT_ACTS = 50

_REDUCTION, _VERSION = 16, 1
_NEWEST_FIRST = acts.c.block.desc(), acts.c.place.desc()


def take_note(folder: DataFolder, log_id: str, blocks: list[BlockNote]) -> None:
    """Call it before the blocks are acknowledged. Calling it twice does no harm."""
    found = [
        {"block": block.number, "place": place, "act": act}
        for block in blocks
        for place, (kind, mark) in enumerate(block.marks)
        if kind == _REDUCTION and (act := _read(mark, block))
    ]
    if not found:
        return
    key = sa.tuple_(acts.c.block, acts.c.place)
    newest = sa.select(acts.c.block, acts.c.place).filter_by(log=log_id).order_by(*_NEWEST_FIRST)
    with folder.transaction() as connection:
        for row in found[-KEPT_ACTS:]:
            repository.replace(connection, acts, log=log_id, **row)
        surplus = key.in_(newest.offset(KEPT_ACTS))
        connection.execute(acts.delete().where(acts.c.log == log_id, surplus))


def of_log(connection: sa.Connection, log_id: str) -> list[SealedAct]:
    query = sa.select(acts.c.act).filter_by(log=log_id).order_by(*_NEWEST_FIRST)
    known = _sets_by_hash(connection)
    return [_with_set(act, known) for act in connection.scalars(query)]


def latest(connection: sa.Connection) -> dict[str, SealedAct]:
    """By log."""
    rank = sa.func.row_number().over(partition_by=acts.c.log, order_by=_NEWEST_FIRST)
    ranked = sa.select(acts.c.log, acts.c.act, rank.label("rank")).subquery()
    rows = connection.execute(sa.select(ranked).where(ranked.c.rank == 1))
    known = _sets_by_hash(connection)
    return {row.log: _with_set(row.act, known) for row in rows}


def _sets_by_hash(connection: sa.Connection) -> dict[str | None, int]:
    query = sa.select(sets.c.sha256, sets.c.id).order_by(sets.c.reviewed_at, sets.c.id)
    return {row.sha256: row.id for row in connection.execute(query)}


def _with_set(act: SealedAct, known: dict[str | None, int]) -> SealedAct:
    return {**act, "set": known.get(act["sha256"])}


def _read(mark: bytes, block: BlockNote) -> SealedAct | None:
    try:
        sealed = json.loads(mark)
    except (ValueError, RecursionError):
        return None
    if not isinstance(sealed, dict) or sealed.get("version") != _VERSION:
        return None
    act, by, uid, digest, ids = (
        sealed.get(name) for name in ("act", "by", "login_uid", "sha256", "templates")
    )
    if act not in get_args(ActName) or by not in get_args(Actor):
        return None
    is_digest = isinstance(digest, str) and re.fullmatch("[0-9a-f]{64}", digest)
    return SealedAct(
        act=sealed["act"],
        by=sealed["by"],
        login_uid=uid if type(uid) is int and 0 <= uid < 2**32 - 1 else None,
        sha256=digest if is_digest else None,
        set=None,
        merge=sealed.get("merge") is True,
        active=act not in ("deactivate", "unload") and sealed.get("active") is not False,
        template_count=len(ids) if isinstance(ids, list) else 0,
        block=block.number,
        time=iso_time(block.time_micros) or "",
    )
