"""The lbox paper's open and close test, beside strace and auditd, in a two-CPU guest."""

import subprocess
from pathlib import Path
from statistics import median
from typing import NamedTuple

from backend.tests.fleet.agents import AGENT
from backend.tests.support import ROOT
from e2e.bench.measure import hardware
from e2e.guest import Guest
from e2e.monitor.watching import MONITOR, Broker, User, prepare
from e2e.probe.workloads import workload

REPEATS = 5
#: Many times a monitor's buffer, so that a broker or a client that lags holds the workload back.
ROUNDS = 100_000
#: Where a round takes context switches, a tenth as many take as long.
SLOW_SHARE = 10
FILE = "/1/2/foo"
LOG = "/dev/shm/log"
AUDIT_LOG = "/var/log/audit/audit.log"
AIM = 1 / 20


class Row(NamedTuple):
    name: str
    micros: list[float]
    #: The overhead in the paper's Table 1.
    paper: str = ""


def run(scratch: Path, rounds: int = ROUNDS, repeats: int = REPEATS) -> str:
    subprocess.run([ROOT / "packaging/agent/build", AGENT, scratch], check=True)
    with Guest(scratch, packages=["strace"], cpus=2) as guest, User(guest, "alice") as alice:
        prepare(guest, next(scratch.glob("*.deb")))
        guest.put(workload("opener"), "/opt/opener", 0o755)
        guest.run(f"mkdir -p /1/2 /elsewhere; touch {FILE}")
        fast, slow = Trial(alice, rounds, repeats), Trial(alice, rounds // SLOW_SHARE, repeats)
        clean = Row("clean", fast.alone())
        traced = Row("strace", slow.under_strace(), "2,866%")
        Broker(guest).start()
        misses = [
            Row("unwatched process", fast.beside_a_monitor(), "2%"),
            Row("unwatched file", fast.watched("/elsewhere", "self", hits=False), "9%"),
            Row(
                "unwatched file, a tree watched",
                fast.watched("/elsewhere", "tree", hits=False),
                "14%",
            ),
        ]
        hits = [
            Row("hit on the file", fast.watched(FILE, "self"), "15%"),
            Row("hit 1 level down", fast.watched("/1/2", "tree"), "26%"),
            Row("hit 2 levels down", fast.watched("/1", "tree"), "29%"),
        ]
        waited = Row("synchronous hit", slow.watched(FILE, "self", synchronous=True), "337%")
        Broker(guest).stop()
        # Last, as a process that was once audited stays slower.
        audited = Row("auditd", slow.under_auditd())

    def added(row: Row) -> float:
        return median(row.micros) - median(clean.micros)

    share = max(map(added, hits)) / added(traced)
    return "\n".join(
        [
            f"In a guest that QEMU emulates on {hardware()}.\n",
            "| case | an open and close | range | added | overhead | the paper's "
            "| share of what strace adds |\n|---|--:|--:|--:|--:|--:|--:|",
            f"| clean | {times(clean)} | | | | |",
            *(
                f"| {row.name} | {times(row)} | {added(row):.1f} µs "
                f"| {added(row) / median(clean.micros):,.0%} | {row.paper} "
                f"| {added(row) / added(traced):.1%} |"
                for row in (*misses, *hits, waited, audited, traced)
            ),
            f"\nThe dearest batched hit adds {share:.1%} of what strace adds, "
            f"which {'meets' if share <= AIM else 'misses'} the aim of {AIM:.0%}.\n",
        ]
    )


def times(row: Row) -> str:
    return f"{median(row.micros):.1f} µs | {min(row.micros):.1f} to {max(row.micros):.1f}"


class Trial(NamedTuple):
    """Each way of watching gives the microseconds a round of each run, and checks its log."""

    user: User
    rounds: int
    repeats: int

    def once(self, wrapper: str = "") -> float:
        ran = self.user.run(f"rm -f {LOG}; {wrapper} /opt/opener {FILE} {self.rounds}")
        return int(ran.out) / self.rounds / 1000

    def logged(self, text: str, log: str = LOG) -> int:
        return int(self.user.guest.run(f"grep -cF '{text}' {log} || true").out)

    def logging(self, wrapper: str, text: str, expected: int) -> list[float]:
        micros = []
        for _ in range(self.repeats):
            micros.append(self.once(wrapper))
            assert (found := self.logged(text)) == expected, f"{wrapper}: {found} of {expected}"
        return micros

    def alone(self) -> list[float]:
        return [self.once() for _ in range(self.repeats)]

    def beside_a_monitor(self) -> list[float]:
        """Of the same file and the same user. With no monitor at all, no hook is attached."""
        other = self.user.start("sleep infinity")
        monitor = self.user.start_monitor(f"--file {FILE} --on read --pid {other.pid}")
        micros = self.alone()
        assert monitor.stop() == []
        return micros

    def watched(
        self, path: str, scope: str, hits: bool = True, synchronous: bool = False
    ) -> list[float]:
        rule = f"path = '{path}'\nscope = '{scope}'\non = 'read'\n"
        self.user.write("spec.toml", f"[[file]]\n{rule}synchronous = {str(synchronous).lower()}")
        wrapper = f"{MONITOR} --spec spec.toml --output {LOG} --"
        return self.logging(wrapper, f'"path":"{FILE}"', self.rounds if hits else 0)

    def under_strace(self) -> list[float]:
        return self.logging(f"strace -o {LOG}", f'"{FILE}", O_RDONLY', self.rounds)

    def under_auditd(self) -> list[float]:
        guest = self.user.guest
        guest.run(f"""
            sed -i 's/^log_format.*/log_format = RAW/' /etc/audit/auditd.conf
            sed -i 's/^max_log_file_action.*/max_log_file_action = ignore/' /etc/audit/auditd.conf
            systemctl kill --kill-whom=main --signal=HUP auditd
            sleep 2
            auditctl -D
            auditctl -e 1
            auditctl -w {FILE} -p r
        """)
        micros = []
        for number in range(1, self.repeats + 1):
            micros.append(self.once())
            guest.run(f"auditctl -m run-{number}-ended")
            guest.wait_for(f"tail -n 20 {AUDIT_LOG} | grep -q run-{number}-ended")
        assert self.logged(f'name="{FILE}"', AUDIT_LOG) == self.repeats * self.rounds
        return micros
