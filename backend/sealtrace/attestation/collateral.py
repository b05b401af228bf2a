"""The collateral that the server holds, and where it gets more. Nothing here uses the network."""

import json
import ssl
import time
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.sqlite import insert

from sealtrace import _engine
from sealtrace.assurance import repository
from sealtrace.assurance.assessing import Held
from sealtrace.assurance.repository import runs
from sealtrace.assurance.runs import WAITS_FOR_COLLATERAL
from sealtrace.assurance.schemas import PlatformFamily
from sealtrace.attestation.schemas import (
    MAX_COLLATERAL_BYTES,
    CollateralOverview,
    CollateralSource,
    CollateralSourceChange,
    CollateralSummary,
)
from sealtrace.clock import iso_second
from sealtrace.database.tables import metadata
from sealtrace.delivery.targets import is_web_address
from sealtrace.errors import BadInput, TooLarge
from sealtrace.folder import DataFolder
from sealtrace.ledger.service import record
from sealtrace.stamps.authority import shown_url

#: So many are tried for a quote, so that a damaged one does not hide a sound one.
MOST_TRIED = 4
IS_WAITING = runs.c.reason.in_(WAITS_FOR_COLLATERAL)

pieces = sa.Table(
    "collateral",
    metadata,
    sa.Column("sha256", sa.String, primary_key=True),
    sa.Column("fmspc", sa.String, nullable=False, index=True),
    sa.Column("authority", sa.String, nullable=False),
    sa.Column("valid_from", sa.Integer, nullable=False),
    sa.Column("valid_until", sa.Integer, nullable=False),
    sa.Column("added_at", sa.Integer, nullable=False),
    sa.Column("text", sa.String, nullable=False),
)

sources = sa.Table(
    "collateral_source",
    metadata,
    sa.Column("url", sa.String, nullable=False),
    sa.Column("root_crl_url", sa.String),
    sa.Column("tls_root", sa.String),
    sa.Column("tried_at", sa.Float),
    sa.Column("failure", sa.String),
)

_FMSPC, _AUTHORITY = (runs.c.found["family", name].as_string() for name in ("fmspc", "authority"))
_NEWEST_FIRST = pieces.c.valid_from.desc(), sa.text("collateral.rowid DESC")


@dataclass(frozen=True)
class Source:
    url: str
    root_crl_url: str | None = None
    tls_root: str | None = None
    tried_at: float | None = None
    failure: str | None = None


def described(text: str, now: float) -> tuple[dict[str, str | int], CollateralSummary]:
    """Its row, without whatever else the text held."""
    if len(text) > MAX_COLLATERAL_BYTES:
        raise TooLarge("Collateral has at most 768 KiB; check that this is the right file.")
    members, family, validity = json.loads(_engine.describe_collateral(text))
    text = json.dumps(members, separators=(",", ":"))
    times = {"valid_from": validity["from"], "valid_until": validity["until"], "added_at": int(now)}
    row = {"sha256": sha256(text.encode()).hexdigest(), **family, **times, "text": text}
    return row, _summary(row, now)


def add(connection: sa.Connection, text: str, now: float) -> CollateralSummary:
    """The runs that it may bear on become due."""
    row, summary = described(text, now)
    if connection.execute(insert(pieces).values(row).on_conflict_do_nothing()).rowcount:
        cited = sa.select(runs.c.collateral).where(runs.c.collateral.is_not(None))
        unused = pieces.c.sha256.not_in(cited) & (pieces.c.sha256 != row["sha256"])
        own = sa.select(pieces.c.sha256).filter_by(fmspc=row["fmspc"], authority=row["authority"])
        is_surplus = pieces.c.sha256.in_(own.order_by(*_NEWEST_FIRST).offset(MOST_TRIED))
        connection.execute(pieces.delete().where(is_surplus, unused))
    is_open = repository.IS_LIVE | IS_WAITING | runs.c.reason.in_(("tcb-status", "unknown-tcb"))
    repository.make_due(connection, _FMSPC.is_not_distinct_from(summary["fmspc"]), is_open)
    return summary


def held(connection: sa.Connection, digest: str | None) -> Held | None:
    text = connection.scalar(sa.select(pieces.c.text).filter_by(sha256=digest)) if digest else None
    return Held(digest, text) if digest and text else None


def candidates(connection: sa.Connection, family: PlatformFamily) -> list[Held]:
    query = sa.select(pieces.c.sha256, pieces.c.text).filter_by(**family).order_by(*_NEWEST_FIRST)
    return [Held(*row) for row in connection.execute(query.limit(MOST_TRIED))]


def last_added(connection: sa.Connection, family: PlatformFamily) -> int:
    return connection.scalar(sa.select(sa.func.max(pieces.c.added_at)).filter_by(**family)) or 0


def families(connection: sa.Connection, of_runs: repository.Condition) -> list[PlatformFamily]:
    """A run has a family only if its quote leads to a known root, so no host can make one up."""
    query = sa.select(_FMSPC, _AUTHORITY).where(of_runs, _FMSPC.is_not(None)).distinct()
    rows = sorted(connection.execute(query))
    return [PlatformFamily(fmspc=fmspc, authority=authority) for fmspc, authority in rows]


def overview(folder: DataFolder) -> CollateralOverview:
    with folder.reading() as connection:
        source, wanted = read_source(connection), families(connection, IS_WAITING)
        newest = list(_newest_of_each_family(connection))
    return {"source": _shown(source) if source else None, "held": newest, "wanted": wanted}


def read_source(connection: sa.Connection) -> Source | None:
    row = connection.execute(sources.select()).first()
    return Source(*row) if row else None


def set_source(folder: DataFolder, wanted: CollateralSourceChange | None) -> CollateralOverview:
    source = checked_source(wanted) if wanted else None
    with folder.transaction() as connection:
        connection.execute(sources.delete())
        if source:
            connection.execute(sources.insert().values(vars(source)))
        record(connection, "attestation.source", url=shown_url(source.url) if source else None)
    return overview(folder)


def checked_source(wanted: CollateralSourceChange) -> Source:
    url, root_crl_url = wanted["url"].strip(), wanted.get("root_crl_url", "").strip() or None
    if not is_web_address(url) or "?" in url or "#" in url:
        raise BadInput("The URL is not that of a PCCS; write it like https://pccs.example:8081.")
    if root_crl_url and not is_web_address(root_crl_url):
        raise BadInput("The root CRL's URL is not valid; write it like https://host/path.")
    if tls_root := wanted.get("tls_root", "").strip():
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=tls_root)
        except (ssl.SSLError, ValueError, TypeError):
            raise BadInput("The TLS root is not a certificate in PEM; export it again.") from None
    return Source(url, root_crl_url, tls_root or None)


def note_try(connection: sa.Connection, source: Source, now: float, failure: str | None) -> None:
    """Says nothing of a source that was chosen while the last one took its time."""
    connection.execute(
        sources.update().filter_by(url=source.url).values(tried_at=now, failure=failure)
    )


def _newest_of_each_family(connection: sa.Connection) -> Iterator[CollateralSummary]:
    columns = [column for column in pieces.c if column is not pieces.c.text]
    query = sa.select(*columns).order_by(pieces.c.fmspc, pieces.c.authority, *_NEWEST_FIRST)
    last, now = None, time.time()
    for row in connection.execute(query):
        if last != (last := (row.fmspc, row.authority)):
            yield _summary(row._asdict(), now)


def _summary(row: dict[str, Any], now: float) -> CollateralSummary:
    return CollateralSummary(
        fmspc=row["fmspc"],
        authority=row["authority"],
        sha256=row["sha256"],
        valid_from=iso_second(row["valid_from"]),
        valid_until=iso_second(row["valid_until"]),
        is_current=row["valid_from"] <= now <= row["valid_until"],
        added_at=iso_second(row["added_at"]),
    )


def _shown(source: Source) -> CollateralSource:
    return CollateralSource(
        url=shown_url(source.url),
        root_crl_url=source.root_crl_url and shown_url(source.root_crl_url),
        has_tls_root=source.tls_root is not None,
        tried_at=iso_second(source.tried_at) if source.tried_at else None,
        failure=source.failure,
    )
