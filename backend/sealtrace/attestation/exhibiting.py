"""An exhibit's `attestation.json`: what a checker needs to judge each shown run again."""

import json
from base64 import b64encode
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from pathlib import Path

from sqlalchemy import Connection

from sealtrace.assurance import repository
from sealtrace.assurance.runs import Run
from sealtrace.attestation import collateral, policy
from sealtrace.errors import TooLarge

VERSION = 1
MOST_RUNS = 4096
MAX_BYTES = 24 << 20


def shown_runs(connection: Connection, log: str, blocks: Sequence[int]) -> list[Run]:
    """The runs with a statement that hold any of these blocks, which are in order."""
    if not blocks:
        return []
    columns = repository.runs.c
    is_within = repository.IS_NEWEST | (columns.end_block > blocks[0])
    where = columns.log == log, columns.first_block <= blocks[-1], columns.statement.is_not(None)
    return [
        run
        for run in repository.select(connection, *where, is_within)
        if run.end_block is None or blocks[bisect_left(blocks, run.first_block)] < run.end_block
    ]


def write(connection: Connection, runs: Iterable[Run], path: Path) -> None:
    """Without runs there is no file."""
    carried, pieces = [], list[object]()
    positions: dict[str | None, int] = {}
    for run in runs:
        judgement = run.judgement
        if judgement.collateral not in positions and (
            held := collateral.held(connection, judgement.collateral)
        ):
            positions[held.sha256] = len(pieces)
            pieces.append(json.loads(held.text))
        # One that is too long to be a quote would make the file malformed.
        quote = judgement.quote if len(judgement.quote or b"") <= 64 << 10 else b""
        carried.append(
            {
                "statement": b64encode(run.statement or b"").decode(),
                "quote": None if quote is None else b64encode(quote).decode(),
                "collateral": positions.get(judgement.collateral),
                "judged_at": judgement.judged_at,
            }
        )
    if not carried:
        return
    document = {"version": VERSION, "policy": policy.read(connection), "collateral": pieces}
    text = json.dumps(document | {"runs": carried}, indent=1)
    if len(carried) > MOST_RUNS or len(text) > MAX_BYTES:
        raise TooLarge(
            f"The exhibit would carry the quotes of {len(carried):,} runs, which is past its "
            "limit; make several, each of a shorter time."
        )
    path.write_text(f"{text}\n", encoding="ascii")
