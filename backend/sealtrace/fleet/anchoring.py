"""The job that judges new anchors, and notices a host that goes on sealing without them.

Only time in which a host's blocks arrive counts, by the server's steady clock. So a host that is
off, asleep or cut off, a server that is down, and a clock that jumps are never held against it.
"""

from dataclasses import dataclass

from sealtrace.alerts.service import unwarn, warn
from sealtrace.anchors import judging, repository
from sealtrace.anchors.repository import Standing
from sealtrace.fleet.coverage import LATE_SECONDS
from sealtrace.fleet.live import Fleet, LiveHost
from sealtrace.folder import DataFolder

FAILING = "tpm-failing"
#: Beyond two of the host's intervals.
GRACE_SECONDS = 120
#: A backlog may take longer to send than it took to seal, but is no excuse for ever.
BACKLOG_SHARE = 0.1


@dataclass
class _Wait:
    anchors: int
    blocks: int
    grew_at: float
    seconds: float = 0


def follow(folder: DataFolder) -> None:
    judging.catch_up(folder)
    folder.shared(_Watch).tick()


class _Watch:
    def __init__(self, folder: DataFolder) -> None:
        self._folder, self._fleet = folder, folder.shared(Fleet)
        self._waits: dict[str, _Wait] = {}

    def tick(self) -> None:
        hosts = {host.log.id: host for host in self._fleet.hosts()}
        with self._folder.shared(judging.Judging).lock:
            with self._folder.reading() as connection:
                standings = repository.list_all(connection)
            for standing in standings:
                if host := hosts.get(standing.log):
                    self._warn(host, standing)
                    self._judge(host, standing)

    def _warn(self, host: LiveHost, standing: Standing) -> None:
        if standing.problem and not (standing.stopped or host.revocation):
            message = f"The host's log is not being anchored. {standing.problem}"
            remedy = "Run `sealtrace-agent status` on the host. If this lasts, it becomes an alert."
            warn(self._folder, FAILING, message, remedy, standing.log, host.name)
        else:
            unwarn(self._folder, FAILING, standing.log)

    def _judge(self, host: LiveHost, standing: Standing) -> None:
        before = standing.stopped
        if host.revocation:
            judging.end_stopped(self._folder, standing, "The host is out of service.")
        elif (waited := self._wait(host, standing)) > 2 * standing.interval_seconds + GRACE_SECONDS:
            how = f"has sealed blocks for {waited / 60:.0f} minutes without an anchor"
            judging.sound_stopped(self._folder, host.log, standing, how, host.blocks - 1)
        if standing.stopped != before:
            with self._folder.transaction() as connection:
                repository.save(connection, standing)

    def _wait(self, host: LiveHost, standing: Standing) -> float:
        steady, coverage = self._fleet.clock.steady(), host.seen.coverage
        wait = self._waits.get(standing.log)
        if wait is None or wait.anchors != standing.anchors:
            wait = self._waits[standing.log] = _Wait(standing.anchors, host.blocks, steady)
        if host.blocks > wait.blocks:
            share = BACKLOG_SHARE if coverage and coverage.is_behind else 1
            wait.seconds += share * min(steady - wait.grew_at, LATE_SECONDS)
            wait.blocks, wait.grew_at = host.blocks, steady
        return wait.seconds
