"""The packaged agent's probe beside auditd, in a two-CPU guest."""

import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

from backend.tests.fleet.agents import AGENT
from backend.tests.support import ROOT
from e2e.bench.measure import hardware, used
from e2e.fleet.deployment import Deployment, deployment
from e2e.guest import Guest
from e2e.probe.probing import install_agent, start_probe
from e2e.probe.workloads import workload

RULES = ROOT / "backend/sealtrace/index/provenance.rules"
REPEATS = 5
FILE_CALLS = 10_000
#: Of `busy files`.
CALLS_A_ROUND = 10
RATES = (500, 4_000, 16_000, 1_000_000)
RATE_SECONDS = 20
TEMPLATE_STEPS = (10, 30, 100, 300)
LOOP_CALLS = 30_000
SHELL_WORK = "for file in $(ls -d /usr/bin/* | head -n 100); do head -c 9999 $file | cksum; done"


class Timing(NamedTuple):
    calls: int
    seconds: float

    @property
    def micros_a_call(self) -> float:
        return self.seconds / self.calls * 1e6


class Load(NamedTuple):
    rate: float
    lost: int


def run(scratch: Path) -> str:
    subprocess.run([ROOT / "packaging/agent/build", AGENT, scratch], check=True)
    with deployment(scratch, next(scratch.glob("*.deb")), cpus=2) as site:
        guest = site.guest
        guest.put(workload("busy"), "/opt/busy", 0o755)
        install_agent(site)
        bare = typical(guest, f"files {FILE_CALLS // CALLS_A_ROUND}")
        bare_loops = [typical(guest, loop(steps)) for steps in TEMPLATE_STEPS]
        audited, audit_bytes, audit_loads = under_auditd(guest)
        start_probe(site)
        with server_paused(site):
            probed = typical(guest, f"files {FILE_CALLS // CALLS_A_ROUND}")
        shipped = [
            bytes_an_event(site, work)
            for work in (f"cd /dev/shm; /opt/busy files {FILE_CALLS}", SHELL_WORK)
        ]
        loops = [loop_costs(site, steps) for steps in TEMPLATE_STEPS]
        assert site.post("verify")["verdict"] == "intact", "the probe lost events"
        probe_loads = [probe_under_load(site, rate) for rate in RATES]

    loads = zip(RATES, audit_loads, probe_loads, strict=True)
    return "\n".join(
        [
            f"In a guest that QEMU emulates on {hardware()}.\n",
            "| watched by | a call takes | added | bytes an event |\n|---|--:|--:|--:|",
            f"| nothing | {bare:.1f} µs | | |",
            f"| auditd | {audited:.1f} µs | {audited - bare:.1f} µs | {audit_bytes:.0f} |",
            f"| the probe | {probed:.1f} µs | {probed - bare:.1f} µs | {shipped[0]:.1f} |\n",
            f"The probe adds {(probed - bare) / (audited - bare):.1%} of what auditd adds. "
            f"A shell script that mostly starts programs ships {shipped[1]:.1f} bytes an event.\n",
            "| calls a second, aimed at | reached under auditd | records that it lost "
            "| reached under the probe | events that it lost |\n|--:|--:|--:|--:|--:|",
            *(
                f"| {aim:,} | {audit.rate:,.0f} | {audit.lost:,} "
                f"| {ours.rate:,.0f} | {ours.lost:,} |"
                for aim, audit, ours in loads
            ),
            "\n| µs a call, with steps | unwatched | no template | matched | merged "
            "| mismatch at the last step |\n|--:|--:|--:|--:|--:|--:|",
            *(
                f"| {steps} | {' | '.join(f'{cost:.1f}' for cost in (unwatched, *costs))} |"
                for steps, unwatched, costs in zip(TEMPLATE_STEPS, bare_loops, loops, strict=True)
            ),
            "",
        ]
    )


def busy(guest: Guest, arguments: str) -> Timing:
    calls, nanoseconds = guest.run(f"cd /dev/shm; /opt/busy {arguments}").out.split()
    return Timing(int(calls), int(nanoseconds) / 1e9)


def typical(guest: Guest, arguments: str, between: str = "sleep 1") -> float:
    """The median microseconds a call. `between` lets the watcher catch up."""
    costs = []
    for _ in range(REPEATS):
        costs.append(busy(guest, arguments).micros_a_call)
        guest.run(between)
    return median(costs)


def loop(steps: int) -> str:
    """The wait is a template's last step."""
    return f"loop {steps - 1} {LOOP_CALLS // steps}"


def under_auditd(guest: Guest) -> tuple[float, float, list[Load]]:
    """Its cost when it may hold callers up, its bytes an event, and its losses when it may not."""
    drain = "until auditctl -s | grep -qx 'backlog [0-9]\\{1,3\\}'; do sleep 1; done"
    guest.put(RULES, "/opt/provenance.rules")
    guest.run("""
        sed -i 's/^log_format.*/log_format = RAW/' /etc/audit/auditd.conf
        sed -i 's/^max_log_file_action.*/max_log_file_action = ignore/' /etc/audit/auditd.conf
        systemctl kill --kill-whom=main --signal=HUP auditd
        sleep 2
        auditctl -D
        auditctl -e 1
        auditctl -R /opt/provenance.rules
    """)
    cost = typical(guest, f"files {FILE_CALLS // CALLS_A_ROUND}", drain)
    assert audit_losses(guest) == 0
    guest.run("auditctl -e 0")
    log = "/var/log/audit/audit.log"
    size, events = guest.run(f"stat -c %s {log}; grep -c ^type=SYSCALL {log}").out.split()
    assert int(events) >= REPEATS * FILE_CALLS, "auditd's rules miss some calls"
    guest.run("auditctl -e 1; auditctl --backlog_wait_time 0; auditctl -f 0")
    loads = []
    for rate in RATES:
        before = audit_losses(guest)
        timing = busy(guest, f"paced {rate} {RATE_SECONDS}")
        guest.run(drain)
        loads.append(Load(timing.calls / timing.seconds, audit_losses(guest) - before))
    guest.run(f"auditctl -D; auditctl -a task,never; auditctl -e 0; : >{log}")
    return cost, int(size) / int(events), loads


def audit_losses(guest: Guest) -> int:
    return int(guest.run("auditctl -s | sed -n 's/^lost //p'").out)


@contextmanager
def server_paused(site: Deployment) -> Iterator[None]:
    """Its indexing would take the cores that the guest runs on. Blocks wait in the spool."""
    site.server.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        site.server.process.send_signal(signal.SIGCONT)
    catch_up(site)


def catch_up(site: Deployment) -> None:
    mark = site.guest.run("mark=$RANDOM-$RANDOM; /bin/true $mark; echo $mark").out.strip()
    site.await_event(f'process.args:"{mark}"')


def bytes_an_event(site: Deployment, work: str) -> float:
    """Of whole blocks, seals included, which are stored as they were sent."""
    evidence = site.cli.data / "evidence"
    size, events = used(evidence), site.count("")
    with server_paused(site):
        site.guest.run(work)
    return (used(evidence) - size) / (site.count("") - events)


def probe_under_load(site: Deployment, rate: int) -> Load:
    query = "process.name:busy and file.path:/dev/shm/busy-*"
    before = site.count(query)
    with server_paused(site):
        timing = busy(site.guest, f"paced {rate} {RATE_SECONDS}")
    return Load(timing.calls / timing.seconds, timing.calls - (site.count(query) - before))


def loop_costs(site: Deployment, steps: int) -> list[float]:
    guest, scratch = site.guest, site.cli.data.parent
    guest.run(f"sealtrace-agent record --out /tmp/loop.log -- /opt/busy loop {steps - 1} 20")
    (scratch / "loop.log").write_bytes(guest.get("/tmp/loop.log"))
    templates = scratch / f"loop-{steps}.toml"
    learning = ["templates", "learn", scratch / "loop.log", "--timing", "none", "--out", templates]
    assert [learned["steps"] for learned in site.cli.json(*learning)["templates"]] == [steps]
    guest.put(templates, "/tmp/loop.toml")

    costs = []
    for command, arguments, is_reduced in [
        ("list", loop(steps), False),
        ("load /tmp/loop.toml", loop(steps), True),
        ("load /tmp/loop.toml --merge", loop(steps), True),
        ("list", f"{loop(steps)} astray", False),
    ]:
        guest.run(f"sealtrace-agent templates {command}")
        before = site.count("sealtrace.reconstructed:true")
        with server_paused(site):
            costs.append(typical(guest, arguments))
        reduced = site.count("sealtrace.reconstructed:true") - before
        assert (reduced > 0.99 * REPEATS * (steps - 1) * (LOOP_CALLS // steps)) == is_reduced
    guest.run("sealtrace-agent templates unload")
    return costs
