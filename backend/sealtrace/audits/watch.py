"""The job that follows the results, keeps the roster, and draws the conclusions that take time.

As the fleet's watchdog does, it counts waits in its own ticks, so an outage here blames no host.
"""

from collections import defaultdict
from dataclasses import dataclass

from sealtrace.alerts.incidents import NOT_AUDITING, OF_AUDITS, UNSHIPPED
from sealtrace.alerts.service import in_maintenance
from sealtrace.audits import health, roster, wording
from sealtrace.audits.conditions import Conditions
from sealtrace.audits.following import Follower
from sealtrace.audits.live import QUORUM, Audits
from sealtrace.fleet import alarms, challenges
from sealtrace.fleet.coverage import LATE_SECONDS
from sealtrace.fleet.live import Fleet, LiveHost
from sealtrace.fleet.watchdog import LONGEST_TICK_SECONDS
from sealtrace.folder import DataFolder
from sealtrace.settings.service import current

#: Each roster goes to every host, so a larger fleet gathers its changes for longer.
HOSTS_A_SECOND = 100
#: A poll is not signed, so its word on the roster is heeded no more often.
CLAIM_SECONDS = 60
HEALTH_SECONDS = 5
IDLE_ROUNDS, IDLE_ARRIVALS = 5, 3
#: Of this many results, an honest host breaks off few.
WEIGHED_RESULTS = 64


@dataclass
class _Waits:
    """Seconds that count against a host."""

    for_proof_of_life: float = 0
    for_blocks: float = 0
    #: The blocks that it had signed for when that wait began.
    owed: int = 0
    for_results: float = 0
    arrivals: int = 0
    #: Its standing at the last tick, and when it last had new blocks.
    next_block: int = 0
    results: int = 0
    grown_at: float | None = None
    #: Its counts of results and of abandoned audits when they were last weighed.
    weighed: tuple[int, int] | None = None
    quit_in: int | None = None


def watch(folder: DataFolder) -> None:
    folder.shared(Watch).tick()


class Watch:
    def __init__(self, folder: DataFolder) -> None:
        self._folder, self._fleet = folder, folder.shared(Fleet)
        self._audits, self._conditions = folder.shared(Audits), folder.shared(Conditions)
        self._waits: defaultdict[str, _Waits] = defaultdict(_Waits)
        self._steady = self._fleet.clock.steady()
        self._roster_at = self._claim_at = self._health_at = float("-inf")

    def tick(self) -> None:
        folder, previous = self._folder, self._steady
        folder.shared(Follower).step()
        self._steady, now = self._fleet.clock.steady(), self._fleet.clock.now()
        self._keep_roster()
        hosts = {it.log.number: it for it in self._fleet.hosts() if self._audits.standing(it).keys}
        accusers, patience = self._audits.accusers(), current(folder)["silence_seconds"]
        for number, host in hosts.items():
            if host.revocation:
                for kind in OF_AUDITS:
                    why = f"{host.revocation['by']} took the host out of service."
                    self._conditions.settle(host, kind, why, is_harmless=False)
                continue
            is_excused = self._steady < host.excused_until or host.queued > 0
            is_excused = is_excused or in_maintenance(folder, host.name, now)
            step = 0 if is_excused else min(self._steady - previous, LONGEST_TICK_SECONDS)
            witnesses = {
                hosts[it]: at for it, at in accusers.get(number, {}).items() if it in hosts
            }
            self._watch_silence(host, witnesses, step)
            self._watch_shipping(host, step, patience)
            self._watch_auditing(host, patience, now)
            self._watch_leaving(host)
        if self._steady - self._health_at >= HEALTH_SECONDS * (1 + len(hosts) // HOSTS_A_SECOND):
            self._health_at = self._steady
            health.check(folder, hosts, accusers, patience, now)

    def _keep_roster(self) -> None:
        if self._steady - self._roster_at >= len(self._audits.roster.members) / HOSTS_A_SECOND:
            is_claimed = self._audits.claimed > self._audits.roster.version
            heed_claims = self._steady - self._claim_at >= CLAIM_SECONDS
            if roster.refresh(self._folder, heed_claims=heed_claims):
                self._roster_at = self._steady
                self._claim_at = self._steady if is_claimed else self._claim_at

    def _watch_silence(self, host: LiveHost, accusers: dict[LiveHost, float], step: float) -> None:
        """Auditors may collude, so their word only makes the server ask for itself."""
        waits, coverage = self._waits[host.log.id], host.seen.coverage
        heard_at = coverage.arrived if coverage else 0
        names = {it.name for it, at in accusers.items() if at > heard_at and not it.is_revoked}
        if (
            len(names) < QUORUM
            or not host.is_running
            or host.log.id not in self._audits.roster.members
        ):
            waits.for_proof_of_life = 0
            return
        if step and not waits.for_proof_of_life:
            with self._fleet.lock:
                challenges.issue(self._fleet, host, on_demand=False)
        elif step and waits.for_proof_of_life >= current(self._folder)["challenge_timeout_seconds"]:
            with self._fleet.judging:
                alarms.sound(self._folder, host, wording.peer_silent(host, list(names), heard_at))
        waits.for_proof_of_life += step

    def _watch_shipping(self, host: LiveHost, step: float, patience: float) -> None:
        waits, coverage = self._waits[host.log.id], host.seen.coverage
        if (finding := self._conditions.get(host, UNSHIPPED)) and (owed := finding["blocks"]):
            if host.blocks > owed["last"]:
                follower = self._folder.shared(Follower)
                is_whole = all(follower.header(host, at) for at in (owed["first"], owed["last"]))
                why = "The blocks have arrived." if is_whole else "The log went on without them."
                self._conditions.settle(host, UNSHIPPED, why, is_harmless=is_whole)
            return
        witnessed = self._audits.standing(host).witnessed
        if host.blocks >= waits.owed:
            waits.owed, waits.for_blocks = witnessed, 0
        elif not (coverage and coverage.is_behind and host.quiet < LONGEST_TICK_SECONDS * 5):
            waits.for_blocks += step
            if waits.for_blocks >= patience:
                since = coverage.arrived if coverage else None
                self._conditions.sound(wording.unshipped(host, witnessed, since))
                waits.owed = 0

    def _watch_auditing(self, host: LiveHost, patience: float, now: float) -> None:
        """Time counts only as blocks without results arrive, so a partition counts for nothing."""
        waits, standing = self._waits[host.log.id], self._audits.standing(host)
        members, period = self._audits.roster.members, self._audits.roster.settings["period"]
        has_grown, has_results = (
            standing.next_block > waits.next_block,
            standing.results > waits.results,
        )
        if has_results or len(members) < 2 or host.log.id not in members:
            waits.for_results = waits.arrivals = 0
        elif has_grown and waits.grown_at is not None and not host.has_backlog:
            waits.for_results += min(self._steady - waits.grown_at, LATE_SECONDS)
            waits.arrivals += 1
        waits.next_block, waits.results = standing.next_block, standing.results
        waits.grown_at = self._steady if has_grown else waits.grown_at

        counts = standing.results, standing.abandoned
        waits.weighed = waits.weighed or counts
        said, abandoned = (new - old for new, old in zip(counts, waits.weighed, strict=True))
        if is_weighed := said + abandoned >= WEIGHED_RESULTS:
            waits.weighed = counts
        since = self._audits.expected_since(host, standing.last_auditing)
        is_idle = min(waits.for_results, now - since) >= max(IDLE_ROUNDS * period, patience)
        if is_idle and waits.arrivals >= IDLE_ARRIVALS:
            how = "no results of audits"
        elif is_weighed and abandoned > said:
            how = "breaks off most of its audits, as if to choose whom it audits"
        else:
            if has_results and abandoned * 4 <= said:
                self._conditions.settle(host, NOT_AUDITING, "It audits again.", is_harmless=False)
            return
        self._conditions.sound(wording.not_auditing(host, how, host.blocks, standing.last_auditing))

    def _watch_leaving(self, host: LiveHost) -> None:
        """An admin may have meant it, so it alerts once and does not stay in the verdict."""
        waits, standing = self._waits[host.log.id], self._audits.standing(host)
        if standing.quit_in not in (None, waits.quit_in):
            waits.quit_in, how = standing.quit_in, "its agent was started again as no peer"
            self._conditions.sound(wording.not_auditing(host, how, standing.quit_in or 0, None))
            self._conditions.settle(
                host, NOT_AUDITING, "It has left the roster.", is_harmless=False
            )
