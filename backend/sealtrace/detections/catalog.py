"""Keeps the table of rules, and compiles those that are to run."""

from collections.abc import Collection, Mapping
from dataclasses import asdict
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from sealtrace import sigma
from sealtrace.detections import repository
from sealtrace.detections.repository import among, hits, rules
from sealtrace.detections.schemas import Origin, UnsupportedRule
from sealtrace.detections.worker import Worker, changing
from sealtrace.folder import DataFolder
from sealtrace.rule_levels import LEVELS
from sealtrace.sigma import loading
from sealtrace.sigma.models import Rule, RuleSet, Unsupported

#: A rule's columns, but for those that say how it has fared.
Entry = dict[str, Any]

_ABOUT = ("description", "tags", "false_positives", "caveats", "references", "author", "log_source")


def refresh(folder: DataFolder) -> None:
    """After an upgrade, takes in the shipped rules and compiles the installed ones again."""
    if folder.shared(Worker).is_catalogued:
        return
    with changing(folder) as worker:
        with folder.reading() as connection:
            known = repository.recall(connection, "compiler")
            query = sa.select(rules.c.id, rules.c.path, rules.c.text).filter_by(origin="installed")
            installed = connection.execute(query).all() if known != _compiler() else []
        if known != _compiler():
            wanted = shipped_entries()
            for row in installed:
                files = {row.path: row.text}
                again = entries(loading.load_texts(files), "installed", files)
                wanted |= {row.id: again[row.id]} if row.id in again else again
            with folder.transaction() as connection:
                remove(connection, set(connection.scalars(sa.select(rules.c.id))) - set(wanted))
                store(connection, wanted)
                if known is None:
                    # These were in force from the start, so whatever they find is news.
                    connection.execute(rules.update().values(since=None))
                repository.remember(connection, "compiler", _compiler())
        worker.is_catalogued = True


@cache
def _compiler() -> str:
    """Stands for the compiler and the shipped rules, at far less than the cost of loading them."""
    package, digest = Path(sigma.__file__).parent, sha256()
    for path in sorted(package.rglob("*")):
        if path.is_file() and path.suffix != ".pyc":
            digest.update(path.read_bytes())
    return digest.hexdigest()


def shipped_entries() -> dict[str, Entry]:
    return entries(loading.shipped(), "shipped", {})


def entries(loaded: RuleSet, origin: Origin, files: Mapping[str, str]) -> dict[str, Entry]:
    found = [
        *(_unsupported(it, files.get(it.path, "")) for it in loaded.unsupported),
        *map(_runnable, loaded.rules),
    ]
    return {entry["id"]: entry | {"origin": origin} for entry in found}


def _runnable(rule: Rule) -> Entry:
    return {
        **{name: getattr(rule, name) for name in ("id", "path", "title", "digest", "text")},
        "level": LEVELS.index(rule.level),
        "tactics": rule.tactics,
        "techniques": [asdict(technique) for technique in rule.techniques],
        "about": {name: getattr(rule, name) for name in _ABOUT},
        "reason": None,
    }


def _unsupported(rule: Unsupported, text: str) -> Entry:
    blanks = {"digest": "", "level": 0, "tactics": [], "techniques": [], "about": {}}
    return {**described(rule), **blanks, "text": text}


def described(rule: Unsupported) -> UnsupportedRule:
    return UnsupportedRule(
        id=rule.id or id_of_file(rule.path),
        title=rule.title or rule.path,
        path=rule.path,
        reason=rule.reason,
    )


def id_of_file(path: str) -> str:
    """For a file so broken that it names no rule."""
    return f"file-{sha256(path.encode(errors='replace')).hexdigest()[:16]}"


def store(connection: sa.Connection, wanted: Mapping[str, Entry]) -> tuple[list[str], list[str]]:
    """The ids that were added, and those whose text changed. A disabled rule stays disabled."""
    query = sa.select(rules.c.id, rules.c.digest, rules.c.text).where(among(rules.c.id, wanted))
    old = {row.id: row for row in connection.execute(query)}
    if added := [name for name in wanted if name not in old]:
        fresh = {"enabled": True, "round": 0, "noisy": False}
        connection.execute(rules.insert(), [wanted[name] | fresh for name in added])
    for name in old:
        connection.execute(rules.update().filter_by(id=name).values(wanted[name]))
    altered = [name for name, row in old.items() if row.digest != wanted[name]["digest"]]
    repository.start_again(connection, added + altered)
    return added, [name for name, row in old.items() if row.text != wanted[name]["text"]]


def remove(connection: sa.Connection, ids: Collection[str]) -> None:
    """Their triage and exceptions stay, in case they come back."""
    connection.execute(hits.delete().where(among(hits.c.rule, ids)))
    connection.execute(rules.delete().where(among(rules.c.id, ids)))


def compiled(folder: DataFolder, ids: Collection[str]) -> list[Rule]:
    known = folder.shared(Worker).compiled
    with folder.reading() as connection:
        digests = sa.select(rules.c.id, rules.c.digest).where(among(rules.c.id, ids))
        stored = connection.execute(digests).all()
        lacking = [name for name, it in stored if name not in known or known[name].digest != it]
        sources = sa.select(*rules.c["id", "origin", "path", "text"])
        rows = connection.execute(sources.where(among(rules.c.id, lacking))).all()
    for row in rows:
        is_shipped = row.origin == "shipped"
        loaded = loading.shipped() if is_shipped else loading.load_texts({row.path: row.text})
        known.update((rule.id, rule) for rule in loaded.rules if rule.id == row.id)
    return [known[name] for name, _ in stored]
