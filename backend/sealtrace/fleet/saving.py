"""Writes what changed in memory, for all hosts in one transaction."""

from sealtrace.fleet import history, repository
from sealtrace.fleet.live import Fleet, LiveHost, Unsaved
from sealtrace.folder import DataFolder


def save(folder: DataFolder) -> None:
    fleet = folder.shared(Fleet)
    with fleet.judging:
        changed = [host for host in fleet.hosts() if host.changed]
        if not changed:
            return
        taken, seen = {}, {}
        for host in changed:
            with fleet.lock:
                taken[host], seen[host.log.id] = host.unsaved, host.seen.stored()
                host.unsaved, host.changed = Unsaved(), False
        try:
            with folder.transaction() as connection:
                repository.set_seen(connection, seen)
                for host, unsaved in taken.items():
                    history.add(connection, host.log.number, unsaved.trail)
                    for challenge in unsaved.challenges:
                        repository.add_challenge(connection, challenge)
                    if unsaved.rule_lines is not None:
                        repository.set_rule_lines(connection, host.log.id, unsaved.rule_lines)
        except BaseException:
            with fleet.lock:
                for host, unsaved in taken.items():
                    _put_back(host, unsaved)
            raise


def _put_back(host: LiveHost, older: Unsaved) -> None:
    newer = host.unsaved
    newer.trail.runs[:0] = older.trail.runs
    newer.trail.placements[:0] = older.trail.placements
    newer.challenges[:0] = older.challenges[-repository.KEPT_CHALLENGES :]
    if newer.rule_lines is None:
        newer.rule_lines = older.rule_lines
    host.changed = True
