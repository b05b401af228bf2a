"""Hosts' past, in few rows: the runs of their strips, and where their blocks lie in time.

Logs go by their number here, as these tables grow for years.
"""

from collections import defaultdict

import sqlalchemy as sa

from sealtrace.database.tables import metadata
from sealtrace.fleet.coverage import Placement, Run, Trail

runs = sa.Table(
    "host_runs",
    metadata,
    sa.Column("log", sa.Integer, nullable=False),
    sa.Column("state", sa.String, nullable=False),
    sa.Column("start", sa.Float, nullable=False),
    sa.Column("end", sa.Float, nullable=False),
    sa.Column("first", sa.Integer, nullable=False),
    sa.Column("last", sa.Integer, nullable=False),
)

placements = sa.Table(
    "block_times",
    metadata,
    sa.Column("log", sa.Integer, primary_key=True),
    sa.Column("block", sa.Integer, primary_key=True),
    sa.Column("time", sa.Float, nullable=False),
)


def add(connection: sa.Connection, log: int, trail: Trail) -> None:
    if trail.runs:
        connection.execute(runs.insert(), [{"log": log, **run._asdict()} for run in trail.runs])
    if trail.placements:
        rows = [{"log": log, **placement._asdict()} for placement in trail.placements]
        connection.execute(placements.insert().prefix_with("OR REPLACE"), rows)


def runs_between(
    connection: sa.Connection, start: float, end: float, logs: list[int]
) -> dict[int, list[Run]]:
    query = runs.select().where(runs.c.end >= start, runs.c.start <= end)
    if len(logs) == 1:
        query = query.where(runs.c.log == logs[0])
    found = defaultdict(list)
    for log, *run in connection.execute(query):
        found[log].append(Run(*run))
    return found


def placements_around(connection: sa.Connection, log: int, block: int) -> list[Placement]:
    """The nearest at or below `block`, and the nearest above it."""
    number = placements.c.block
    query = sa.select(number, placements.c.time).where(placements.c.log == log).limit(1)
    sides = (
        query.where(number <= block).order_by(number.desc()),
        query.where(number > block).order_by(number),
    )
    return [Placement(*row) for side in sides for row in connection.execute(side)]
