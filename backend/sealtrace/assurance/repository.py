"""Runs, and the quotes that wait to be judged. A run outlasts the pruning of its first block."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any, NamedTuple

import sqlalchemy as sa

from sealtrace.assurance.runs import Judgement, Run
from sealtrace.database.tables import metadata

runs = sa.Table(
    "core_runs",
    metadata,
    sa.Column("log", sa.String, primary_key=True),
    sa.Column("first_block", sa.Integer, primary_key=True),
    sa.Column("first_record", sa.Integer, nullable=False),
    sa.Column("run_key", sa.LargeBinary, index=True),
    sa.Column("statement", sa.LargeBinary),
    sa.Column("follows", sa.String, nullable=False),
    sa.Column("seen_at", sa.Integer, nullable=False),
    sa.Column("began_micros", sa.Integer, nullable=False),
    sa.Column("end_block", sa.Integer, index=True),
    sa.Column("end_record", sa.Integer),
    sa.Column("ended_micros", sa.Integer),
    sa.Column("is_stopped", sa.Boolean, nullable=False),
    sa.Column("is_overdue", sa.Boolean, nullable=False),
    sa.Column("due", sa.Integer, nullable=False, index=True),
    sa.Column("assurance", sa.String, nullable=False),
    sa.Column("reason", sa.String, index=True),
    sa.Column("sentence", sa.String),
    sa.Column("found", sa.JSON(none_as_null=True)),
    sa.Column("quote_block", sa.Integer),
    sa.Column("collateral", sa.String),
    sa.Column("judged_at", sa.Integer, nullable=False),
    sa.Column("warning", sa.String),
    sa.Column("refusals", sa.JSON, nullable=False),
    sa.Column("quote", sa.LargeBinary),
)

unjudged = sa.Table(
    "unjudged_quotes",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("log", sa.String, nullable=False),
    sa.Column("first_block", sa.Integer, nullable=False),
    sa.Column("block", sa.Integer, nullable=False),
    sa.Column("quote", sa.LargeBinary, nullable=False),
    sa.Index("unjudged_quotes_by_run", "log", "first_block"),
)

Condition = sa.ColumnElement[bool]
IS_NEWEST: Condition = runs.c.end_block.is_(None)
IS_LIVE: Condition = IS_NEWEST & ~runs.c.is_stopped

_JUDGEMENT = [field.name for field in fields(Judgement)]


class Offered(NamedTuple):
    number: int
    block: int
    quote: bytes


def is_run(log: str, first_block: int) -> Condition:
    return (runs.c.log == log) & (runs.c.first_block == first_block)


def select(
    connection: sa.Connection, *where: Condition, newest: bool = False, limit: int | None = None
) -> Iterator[Run]:
    order = runs.c.first_block.desc() if newest else runs.c.first_block
    query = runs.select().where(*where).order_by(runs.c.log, order).limit(limit)
    for row in connection.execute(query).mappings():
        values = dict(row)
        judgement = Judgement(**{name: values.pop(name) for name in _JUDGEMENT})
        yield Run(**values, judgement=judgement)


def last_before(connection: sa.Connection, log: str, block: int | None = None) -> Run | None:
    """The newest run that begins before this block, or the newest of all."""
    earlier = [] if block is None else [runs.c.first_block < block]
    found = list(select(connection, runs.c.log == log, *earlier, newest=True, limit=1))
    return found[0] if found else None


def has_key(connection: sa.Connection, log: str, run_key: bytes) -> bool:
    query = sa.select(runs.c.first_block).filter_by(run_key=run_key, log=log).limit(1)
    return connection.scalar(query) is not None


def add(connection: sa.Connection, run: Run) -> None:
    values = vars(run) | vars(run.judgement)
    del values["judgement"]
    connection.execute(runs.insert().values(values))


def rewind(connection: sa.Connection, log: str, blocks: int) -> None:
    """Forgets what was noted of the blocks from this number on."""
    for table in runs, unjudged:
        connection.execute(table.delete().where(table.c.log == log, table.c.first_block >= blocks))
    is_cut = runs.c.log == log, runs.c.end_block >= blocks
    make_due(connection, *is_cut, end_block=None, end_record=None, ended_micros=None)


def end(connection: sa.Connection, run: Run, block: int, record: int, micros: int) -> None:
    """Before this block and record. No quote can come for it any more."""
    ending = {"end_block": block, "end_record": record, "ended_micros": micros}
    make_due(connection, is_run(run.log, run.first_block), **ending, is_overdue=True)


def make_due(connection: sa.Connection, *where: Condition, **changes: Any) -> None:
    connection.execute(runs.update().where(*where).values(due=runs.c.due + 1, **changes))


def store_judged(connection: sa.Connection, run: Run, offered: list[Offered]) -> None:
    """Whatever has made it due since it was read leaves it due."""
    changes = {**vars(run.judgement), "warning": run.warning, "refusals": run.refusals}
    update = runs.update().where(is_run(run.log, run.first_block))
    update = update.where(runs.c.run_key.is_not_distinct_from(run.run_key))
    connection.execute(update.values(**changes, due=sa.func.max(runs.c.due - run.due, 0)))
    numbers = [quote.number for quote in offered]
    connection.execute(unjudged.delete().where(unjudged.c.number.in_(numbers)))


def offer(connection: sa.Connection, run: Run, block: int, quote: bytes) -> None:
    row = {"log": run.log, "first_block": run.first_block, "block": block, "quote": quote}
    connection.execute(unjudged.insert().values(row))
    make_due(connection, is_run(run.log, run.first_block))


def offered(connection: sa.Connection, run: Run, limit: int) -> list[Offered]:
    query = sa.select(*unjudged.c["number", "block", "quote"]).order_by(unjudged.c.number)
    query = query.filter_by(log=run.log, first_block=run.first_block).limit(limit)
    return [Offered(*row) for row in connection.execute(query)]
