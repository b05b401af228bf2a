"""What the server saw of a host that its stored blocks do not show. `verify` reports these too.

Most last for good. Those that last until the host is back are stored only as their alerts'
standing occurrences, so that no crash and no full disk can set the two at odds.
"""

import sqlalchemy as sa
from sqlalchemy.dialects.sqlite import insert

from sealtrace.alerts.repository import occurrences, select_occurrences
from sealtrace.database.tables import metadata
from sealtrace.evidence.schemas import Finding

SILENT, UNANSWERED, MISSING_BLOCKS = "silent", "unanswered-challenge", "missing-blocks"
PEER_SILENT = "peer-silent"
UNTIL_RETURN = (SILENT, UNANSWERED, MISSING_BLOCKS, PEER_SILENT)
#: Stored in the same way, but the audits say when they are over.
OF_AUDITS = ("witnessed-unshipped", "not-auditing")
UNSHIPPED, NOT_AUDITING = OF_AUDITS

incidents = sa.Table(
    "host_incidents",
    metadata,
    sa.Column("log", sa.String, sa.ForeignKey("logs.id"), primary_key=True),
    sa.Column("kind", sa.String, primary_key=True),
    sa.Column("block", sa.Integer, primary_key=True),
    sa.Column("finding", sa.JSON, nullable=False),
)


def lasting(connection: sa.Connection, log_id: str) -> list[Finding]:
    query = sa.select(incidents.c.finding).where(incidents.c.log == log_id)
    return list(connection.scalars(query.order_by(incidents.c.block, incidents.c.kind)))


def add(connection: sa.Connection, log_id: str, finding: Finding) -> bool:
    """Whether it is new. As with alerts, the kind and the first block tell one from another."""
    block = finding["blocks"]["first"] if finding["blocks"] else 0
    row = {"log": log_id, "kind": finding["kind"], "block": block, "finding": finding}
    return connection.execute(insert(incidents).values(row).on_conflict_do_nothing()).rowcount > 0


def until_return(connection: sa.Connection, log_id: str) -> list[Finding]:
    column = occurrences.c
    where = column.log == log_id, column.kind.in_(UNTIL_RETURN), column.state == "standing"
    return [found.finding for found in reversed(select_occurrences(connection, *where))]


def of_audits(connection: sa.Connection, log_id: str | None = None) -> list[Finding]:
    """Those of one log, or of all."""
    where = [occurrences.c.kind.in_(OF_AUDITS), occurrences.c.state == "standing"]
    where += [occurrences.c.log == log_id] if log_id else []
    return [found.finding for found in reversed(select_occurrences(connection, *where))]
