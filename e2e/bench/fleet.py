"""How soon a fleet's events can be searched, and how large a fleet one server holds."""

import asyncio
import random
import shutil
import ssl
import sys
import time
from bisect import bisect_left
from dataclasses import dataclass
from pathlib import Path
from statistics import quantiles

from backend.tests.support import ROOT, Cli, Server, serving, trust_in
from e2e.bench.measure import cpu_seconds, hardware, peak_bytes, used
from e2e.bench.replay import JSON, Connection, SimulatedAgent, first_poll
from e2e.bench.workload import MOST_OFFSET, seconds_of

TARGET_SECONDS = 3.0
HOSTS, RATE = 200, 50
SECONDS, CEILING_SECONDS = 100, 30
MORE_HOSTS = (300, 400, 600, 800, 1200, 1600)
HIGHER_RATES = (100, 150, 200, 300, 400, 600)
SEARCH_PAUSE_SECONDS = 0.25


@dataclass
class Outcome:
    hosts: int
    rate: int
    seconds: int
    #: Percentiles 1 to 99, in seconds.
    acknowledged: list[float]
    searchable: list[float]
    cores: float
    peak_bytes: int
    evidence_bytes: int = 0
    index_bytes: int = 0

    @property
    def is_held(self) -> bool:
        return self.searchable[98] <= TARGET_SECONDS

    def __str__(self) -> str:
        return (
            f"| {self.hosts:,} | {self.rate} | {self.hosts * self.rate:,} | {self.seconds} s "
            f"| {self.acknowledged[98]:.2f} s | {self.searchable[49]:.1f} s "
            f"| {self.searchable[98]:.1f} s | {self.cores:.2f} | {self.peak_bytes / 1e6:,.0f} MB "
            f"| {'yes' if self.is_held else 'no'} |"
        )


def run(scratch: Path) -> str:
    outcomes = [first := trial(scratch, HOSTS, RATE, SECONDS)]
    for loads in ([(it, RATE) for it in MORE_HOSTS], [(HOSTS, it) for it in HIGHER_RATES]):
        for hosts, rate in loads:
            outcomes.append(trial(scratch, hosts, rate, CEILING_SECONDS))
            if not outcomes[-1].is_held:
                break
    events = HOSTS * RATE * SECONDS
    return "\n".join(
        [
            f"Server and agents together on {hardware()}.\n",
            "| hosts | events/s each | in all | for | acknowledged, p99 | searchable, median "
            f"| searchable, p99 | server's cores | its peak memory | within {TARGET_SECONDS:g} s |",
            "|--:|--:|--:|--:|--:|--:|--:|--:|--:|---|",
            *map(str, outcomes),
            f"\nIn the first row, an event takes {first.evidence_bytes / events:.0f} bytes of "
            f"evidence and {first.index_bytes / events:.0f} bytes of index.\n",
        ]
    )


def trial(scratch: Path, hosts: int, rate: int, seconds: int) -> Outcome:
    cli, chance = Cli(scratch / "data"), random.Random(hosts)
    shutil.rmtree(cli.data, ignore_errors=True)
    with serving(cli, "--tls") as server:
        token = server.api.post("hosts/tokens", json={"uses": hosts}).json()["token"]
        agents = []
        for number in range(hosts):
            lines = seconds_of(ROOT / "samples", chance.randrange(MOST_OFFSET), rate, seconds)
            agents.append(SimulatedAgent.enrol(server, token, f"host{number}", lines))

        cpu, started = cpu_seconds(server.process.pid), time.monotonic()
        counts = asyncio.run(_replay(server, trust_in(cli), agents, hosts * rate * seconds))
        cores = (cpu_seconds(server.process.pid) - cpu) / (time.monotonic() - started)
        times = sorted((pair for agent in agents for pair in agent.times), key=lambda it: it[1])
        acknowledged = quantiles([done - due for due, done in times], n=100)
        searchable = quantiles(_delays(times, rate, counts), n=100)
        peak = peak_bytes(server.process.pid)
        if server.api.post("verify").json()["verdict"] != "intact":
            raise SystemExit("The evidence does not verify.")
    sizes = used(cli.data / "evidence"), used(cli.data / "index")
    outcome = Outcome(hosts, rate, seconds, acknowledged, searchable, cores, peak, *sizes)
    print(outcome, file=sys.stderr)
    return outcome


async def _replay(
    server: Server, trust: ssl.SSLContext, agents: list[SimulatedAgent], events: int
) -> list[tuple[int, float]]:
    """What each search counted, and when its answer came."""
    connections: list[Connection] = []

    def connect(bearer: str) -> Connection:
        connections.append(Connection(server.url, trust, bearer))
        return connections[-1]

    # A running fleet has its connections open already, and its polls spread out.
    pairs = [(connect(agent.credential), connect(agent.credential)) for agent in agents]
    for connection in connections:
        await connection.call("POST", "agent/poll", first_poll(), JSON)
    start, shipping, polling = time.monotonic() + 1, [], []
    for number, (agent, (uploads, polls)) in enumerate(zip(agents, pairs, strict=True)):
        share = number / len(agents)
        shipping.append(asyncio.create_task(agent.ship(uploads, start + share)))
        polling.append(asyncio.create_task(agent.poll(polls, start + 10 * share)))

    analyst, counts = connect(server.token), [(0, start)]
    while counts[-1][0] < events:
        is_all_sent = all(task.done() and task.result() is None for task in shipping)
        count = (await analyst.call("GET", "events/count"))["count"]
        counts.append((count, time.monotonic()))
        if count > events or (is_all_sent and count < events):
            raise SystemExit(f"The index has {count:,} events, and should have {events:,}.")
        await asyncio.sleep(SEARCH_PAUSE_SECONDS)
    await asyncio.gather(*shipping)
    for task in polling:
        task.cancel()
    for connection in connections:
        connection.close()
    return counts


def _delays(
    times: list[tuple[float, float]], rate: int, counts: list[tuple[int, float]]
) -> list[float]:
    """From each event's moment, in the second before its block closed, to a search that has it."""
    delays = []
    for position, (due, _) in enumerate(times, start=1):
        _, found = counts[bisect_left(counts, (position * rate, 0))]
        delays += [found - due + tenth / 10 for tenth in range(1, 11)]
    return delays
