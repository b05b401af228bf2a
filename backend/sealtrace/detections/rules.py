"""Lists, installs, switches and removes rules."""

import time
from collections.abc import Mapping
from hashlib import sha256
from typing import Any

import sqlalchemy as sa

from sealtrace.detections import catalog
from sealtrace.detections.currency import caught_up
from sealtrace.detections.repository import among, hits, rules
from sealtrace.detections.schemas import (
    Installed,
    RuleChange,
    RuleDetail,
    RuleList,
    RulesChanged,
    RuleSummary,
    UnsupportedRule,
)
from sealtrace.detections.worker import changing
from sealtrace.errors import BadInput, NotFound
from sealtrace.folder import DataFolder
from sealtrace.ledger import service as ledger
from sealtrace.rule_levels import LEVELS
from sealtrace.sigma import loading
from sealtrace.text import display

_NAMED_IN_LEDGER = 100

_WITH_COUNTS = (
    sa.select(*(column for column in rules.c if column.name != "text"))
    .add_columns(sa.func.count(hits.c.id).label("hits"))
    .add_columns(sa.func.count(hits.c.exception).label("excepted"))
    .outerjoin(hits, hits.c.rule == rules.c.id)
    .group_by(rules.c.id)
)


def list_rules(folder: DataFolder) -> RuleList:
    currency = caught_up(folder)
    with folder.reading() as connection:
        query = _WITH_COUNTS.where(rules.c.reason.is_(None))
        found = connection.execute(query.order_by(rules.c.level.desc(), rules.c.title))
        return RuleList(
            **currency, rules=[_summary(row) for row in found], unsupported=unsupported(connection)
        )


def unsupported(connection: sa.Connection) -> list[UnsupportedRule]:
    query = sa.select(*rules.c["id", "title", "path", "reason"]).where(rules.c.reason.is_not(None))
    return [
        UnsupportedRule(id=name, title=title, path=path, reason=reason)
        for name, title, path, reason in connection.execute(query.order_by(rules.c.path))
    ]


def show_rule(folder: DataFolder, name: str) -> RuleDetail:
    caught_up(folder)
    with folder.reading() as connection:
        check_known(connection, [name])
        query = _WITH_COUNTS.add_columns(rules.c.text).where(rules.c.id == name)
        row = connection.execute(query).one()
    return RuleDetail(
        **_summary(row),
        description=row.about.get("description", ""),
        false_positives=row.about.get("false_positives", []),
        caveats=row.about.get("caveats", []),
        references=row.about.get("references", []),
        author=row.about.get("author"),
        path=row.path,
        text=row.text,
    )


def _summary(row: sa.Row[Any]) -> RuleSummary:
    return RuleSummary(
        id=row.id,
        title=row.title,
        level=LEVELS[row.level],
        origin=row.origin,
        enabled=row.enabled and not row.reason,
        log_source=row.about.get("log_source", ""),
        tags=row.about.get("tags", []),
        tactics=row.tactics,
        techniques=row.techniques,
        hits=row.hits - row.excepted,
        excepted=row.excepted,
        noisy=row.noisy,
        failure=row.reason or row.failure,
    )


def check_known(connection: sa.Connection, ids: list[str]) -> None:
    known = set(connection.scalars(sa.select(rules.c.id).where(among(rules.c.id, ids))))
    if unknown := [name for name in ids if name not in known]:
        name = display(unknown[0][:80])
        raise NotFound(f"There is no rule {name}; `sealtrace rules list` has their ids.")


def install(folder: DataFolder, files: Mapping[str, str]) -> Installed:
    """A rule replaces the one that has its id, even a shipped one."""
    if not files:
        raise BadInput("There is no rule to install; choose Sigma files, which end in .yml.")
    loaded = loading.load_texts(dict(files))
    wanted = catalog.entries(loaded, "installed", files)
    digest = sha256("\0".join(files[name] for name in sorted(files)).encode(errors="replace"))
    catalog.refresh(folder)
    with changing(folder) as worker, folder.transaction() as connection:
        catalog.remove(connection, set(map(catalog.id_of_file, files)) - set(wanted))
        added, changed = catalog.store(connection, wanted)
        ledger.record(
            connection,
            "rules.install",
            files=len(files),
            sha256=digest.hexdigest(),
            added=len(added),
            changed=len(changed),
            rules=[*(added + changed)[:_NAMED_IN_LEDGER]],
        )
        worker.retries = {name: due for name, due in worker.retries.items() if name not in wanted}
    runnable = {rule.id for rule in loaded.rules}
    return Installed(
        added=len(runnable & {*added}),
        changed=len(runnable & {*changed}),
        unchanged=len(runnable - {*added, *changed}),
        unsupported=[catalog.described(it) for it in loaded.unsupported],
    )


def change(folder: DataFolder, request: RuleChange) -> RulesChanged:
    """All of them, or none."""
    ids, action = [*dict.fromkeys(request["rules"])], request["action"]
    if not ids:
        raise BadInput(f"Name the rules to {action}.")
    catalog.refresh(folder)
    shipped = catalog.shipped_entries() if action == "remove" else {}
    with changing(folder) as worker, folder.transaction() as connection:
        check_known(connection, ids)
        if action == "remove":
            _remove(connection, ids, shipped)
        else:
            is_on = action == "enable"
            switched = rules.update().where(among(rules.c.id, ids), rules.c.enabled != is_on)
            connection.execute(switched.values(enabled=is_on, since=time.time()))
        named = ids[:_NAMED_IN_LEDGER]
        ledger.record(connection, f"rules.{action}", count=len(ids), rules=[*named])
        worker.retries = {name: due for name, due in worker.retries.items() if name not in ids}
    return {"rules": len(ids)}


def _remove(connection: sa.Connection, ids: list[str], shipped: dict[str, catalog.Entry]) -> None:
    """A shipped rule that one of these had replaced comes back."""
    ours = sa.select(rules.c.id).filter_by(origin="shipped").where(among(rules.c.id, ids))
    if name := connection.scalar(ours):
        raise BadInput(f"The rule {name} is shipped with Sealtrace; disable it instead.")
    catalog.remove(connection, set(ids) - set(shipped))
    catalog.store(connection, {name: shipped[name] for name in ids if name in shipped})
