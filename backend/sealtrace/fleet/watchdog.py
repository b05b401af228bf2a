"""The job that challenges hosts on a timer, and decides when one has been quiet for too long.

It counts waits in its own ticks. So time in which the server was down or stalled, or which its
clock skipped, is never held against a host.
"""

from sealtrace.alerts.incidents import SILENT, UNANSWERED
from sealtrace.alerts.service import in_maintenance
from sealtrace.errors import despite_the_disk
from sealtrace.fleet import alarms, challenges, health, saving, wording
from sealtrace.fleet.coverage import LATE_SECONDS
from sealtrace.fleet.live import Fleet, LiveHost
from sealtrace.folder import DataFolder
from sealtrace.settings.schemas import Settings
from sealtrace.settings.service import current

LONGEST_TICK_SECONDS = 2
CLOCK_JUMP_SECONDS = 2
SAVE_SECONDS = 10


def watch(folder: DataFolder) -> None:
    folder.shared(Watchdog).tick()


class Watchdog:
    def __init__(self, folder: DataFolder) -> None:
        self.folder = folder
        self.fleet = folder.shared(Fleet)
        self.now, self.steady = self.fleet.clock.now(), self.fleet.clock.steady()
        self.saved = self.steady

    def tick(self) -> None:
        previous, settings = self._read_clock(), current(self.folder)
        health.check_disk(self.folder)
        hosts = self.fleet.hosts()
        with self.fleet.judging:
            for host in hosts:
                alarms.settle(self.folder, host)
                health.check_host(self.folder, host)
                if not host.revocation:
                    self._watch(host, previous, settings)
        if self.fleet.save_soon or self.steady - self.saved >= SAVE_SECONDS:
            self.saved, self.fleet.save_soon = self.steady, False
            # A job that fails is paused, and this one keeps the time.
            with despite_the_disk():
                saving.save(self.folder)

    def _read_clock(self) -> float:
        """Returns the steady time of the tick before."""
        previous, expected = self.steady, self.now - self.steady
        self.now, self.steady = self.fleet.clock.now(), self.fleet.clock.steady()
        if abs(jump := self.now - self.steady - expected) > CLOCK_JUMP_SECONDS:
            for host in self.fleet.hosts():
                with self.fleet.lock:
                    if host.seen.coverage:
                        host.seen.coverage.shift(jump, self.now)
                        host.changed = True
        return previous

    def _watch(self, host: LiveHost, previous: float, settings: Settings) -> None:
        step = min(self.steady - previous, LONGEST_TICK_SECONDS)
        is_excused = self.steady < host.excused_until or host.queued > 0
        is_muted = in_maintenance(self.folder, host.name, self.now)
        silence = settings["silence_seconds"]
        with self.fleet.lock:
            log, coverage = host.log, host.seen.coverage
            if not (is_excused or is_muted):
                host.quiet += step
            limit = silence if host.is_running else settings["stop_grace_seconds"]
            is_silent = host.quiet >= limit and not (is_excused or is_muted)
            # The timer's challenge is for a host that sends blocks. One that does not is silent.
            is_sending = host.quiet <= min(LATE_SECONDS, silence / 2)
            if is_sending and self._is_due(host, previous, settings["challenge_seconds"]):
                challenges.issue(self.fleet, host, on_demand=False)
            challenge, overdue_after = host.challenge, None
            if challenge:
                on_demand = challenge.shown["on_demand"]
                if not is_excused and (on_demand or (is_sending and not is_muted)):
                    challenge.waited += max(min(step, self.steady - challenge.issued), 0)
                allowed = settings["challenge_timeout_seconds"] if on_demand else silence
                if challenge.waited >= allowed:
                    overdue_after = allowed
                elif is_silent and not on_demand:
                    challenges.fail(host, "The host fell silent.")

        stopped = coverage is not None and coverage.stopped
        if is_silent and SILENT not in host.alarms:
            since = coverage.arrived if coverage else log.created_at
            alarms.sound(self.folder, host, wording.silent(log, since, stopped=stopped))
        if challenge and overdue_after is not None:
            # In this order, whoever waits for the result finds the alert.
            if not is_muted:
                finding = wording.unanswered(log, challenge.shown, overdue_after, stopped=stopped)
                alarms.sound(self.folder, host, finding)
            with self.fleet.lock:
                if host.challenge is challenge:
                    challenges.fail(host, f"The host did not answer within {overdue_after:g} s.")

    def _is_due(self, host: LiveHost, previous: float, period: float) -> bool:
        coverage = host.seen.coverage
        if host.challenge or coverage is None or coverage.stopped:
            return False
        # Only an answer can settle these, so ask as soon as the host is sending again.
        unanswered_at = host.alarms.get(UNANSWERED, host.blocks)
        if coverage.is_behind or host.seen.answered < unanswered_at < host.blocks:
            return True
        # A log's id is a hash, so this spreads the hosts evenly over the period.
        phase = int(host.log.id[:8], 16) / 2**32 * period
        return (previous - phase) // period < (self.steady - phase) // period
