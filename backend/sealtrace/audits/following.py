"""Follows the evidence with a cursor for each log, so no acknowledgement waits for it.

Cursors, results and findings are committed together: a crash repeats nothing and skips nothing.
"""

import json
import re
from contextlib import suppress

from sealtrace import _engine
from sealtrace.alerts import incidents
from sealtrace.alerts.service import raise_findings
from sealtrace.audits import repository, wording
from sealtrace.audits.judging import Docket
from sealtrace.audits.live import Audits, Standing, stored
from sealtrace.errors import StorageFailure
from sealtrace.fleet.live import Fleet, LiveHost
from sealtrace.folder import DataFolder

MAX_KEYS = 16
#: A cursor that only passed blocks with nothing in them is stored after this many.
UNSAVED_BLOCKS = 1024
TRIM_EVERY_RESULTS = 256


class Follower:
    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder
        self._readers: dict[str, _engine.AuditReader] = {}

    def header(self, host: LiveHost, number: int) -> tuple[bytes, int] | None:
        """The id and time of a block, if it is soundly stored."""
        with self._folder.shared(Audits).lock, suppress(StorageFailure):
            return self._reader(host).header(host.log.head, number) if number >= 0 else None
        return None

    def step(self) -> bool:
        """Takes each log some way on. Returns whether any has moved."""
        folder, audits = self._folder, self._folder.shared(Audits)
        with audits.lock:
            docket = Docket(audits, folder.shared(Fleet), self.header)
            said = [(host, self._read(docket, host)) for host in docket.hosts.values()]
            # A result may rest on a key that another host has only just sealed.
            for host, blocks in said:
                for number, is_start, registration, _ in blocks:
                    _register(docket, host, number, is_start, registration)
            for host, blocks in said:
                for number, _, _, results in blocks:
                    for record, sealed in results:
                        docket.judge(host, number, record, sealed)
            compared = self._compare_awaited(docket)
            if docket.unsaved:
                # First, as a finding that is raised twice alerts once.
                raise_findings(folder, docket.findings, now=docket.now)
                self._commit(docket, compared)
            old, audits.standings = audits.standings, audits.standings | docket.changed
        moves = ((old.get(host) or Standing(), new) for host, new in docket.changed.items())
        return any(new.next_block > was.next_block for was, new in moves)

    def _reader(self, host: LiveHost) -> _engine.AuditReader:
        if host.log.id not in self._readers:
            self._readers[host.log.id] = _engine.AuditReader(
                self._folder.evidence_path, host.log.id
            )
        return self._readers[host.log.id]

    def _read(
        self, docket: Docket, host: LiveHost
    ) -> list[tuple[int, bool, bytes | None, list[tuple[int, bytes]]]]:
        first = docket.standing(host).next_block
        if first >= host.blocks:
            return []
        try:
            end, blocks = self._reader(host).read(host.log.head, first)
        except StorageFailure:
            # It is tried again, and one unreadable log must not hold up the others.
            return []
        is_worth_saving = end // UNSAVED_BLOCKS > first // UNSAVED_BLOCKS
        docket.change(host, save=is_worth_saving).next_block = end
        return blocks

    def _compare_awaited(self, docket: Docket) -> dict[int, int]:
        """Heads that peers saw before their blocks came here. Returns how far, by host."""
        compared = {}
        for host in docket.hosts.values():
            awaited, end = docket.standing(host).awaited, host.blocks
            if awaited is not None and awaited < end:
                with self._folder.reading() as connection:
                    waiting = repository.awaited(connection, host.log.number)
                waiting += [it for it in docket.results if it.audited == host.log.number]
                docket.compare_awaited(host, waiting, end)
                compared[host.log.number] = end
        return compared

    def _commit(self, docket: Docket, compared: dict[int, int]) -> None:
        with self._folder.transaction() as connection:
            repository.add_results(connection, docket.results)
            repository.overturn(connection, docket.overturned, wording.OTHER_HEAD)
            for host, end in compared.items():
                repository.stop_awaiting(connection, host, end)
            for host, standing in docket.changed.items():
                if standing.untrimmed >= TRIM_EVERY_RESULTS:
                    dropped = repository.trim(connection, host)
                    standing.trimmed_until, standing.untrimmed = (
                        dropped or standing.trimmed_until,
                        0,
                    )
            changed = {host: stored(docket.changed[host]) for host in docket.unsaved}
            repository.store_standings(connection, changed)
            for finding in docket.findings:
                incidents.add(connection, finding["log"] or "", finding)


def catch_up(folder: DataFolder) -> None:
    """On return, every result that was acknowledged before the call is judged."""
    audits, follower = folder.shared(Audits), folder.shared(Follower)
    goals = [(host, host.blocks) for host in folder.shared(Fleet).hosts()]
    while follower.step() and any(audits.standing(it).next_block < end for it, end in goals):
        pass


def _register(
    docket: Docket, host: LiveHost, block: int, is_start: bool, registration: bytes | None
) -> None:
    """A run that begins without a registration is no peer."""
    if registration and (found := _read_registration(registration)):
        _take_key(standing := docket.change(host), found[0])
        standing.address, standing.quit_in = found[1], None
    elif is_start and docket.standing(host).address:
        standing = docket.change(host)
        standing.address, standing.quit_in = None, block


def _take_key(standing: Standing, key: str) -> None:
    keys = [*(old for old in standing.keys if old != key), key]
    standing.keys = keys[-MAX_KEYS:]
    standing.has_dropped_keys |= len(keys) > MAX_KEYS


def _read_registration(sealed: bytes) -> tuple[str, str] | None:
    with suppress(ValueError, RecursionError, KeyError, TypeError):
        said = json.loads(sealed)
        if re.fullmatch("0[23][0-9a-f]{64}", said["key"]) and _engine.is_peer_address(
            said["address"]
        ):
            return said["key"], said["address"]
    return None
