"""Random `kill -9`, partitions and full disks lose nothing, repeat nothing and accuse no one.

SEALTRACE_SOAK_SECONDS sets the length, and SEALTRACE_SOAK_SEED the schedule, which is printed.
"""

import json
import os
import random
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import httpx
import pytest

from backend.tests.fleet.agents import Agent, split_blocks, wait_until, writing
from backend.tests.fleet.relay import Cable
from backend.tests.support import PATIENCE_SECONDS, Cli, serving, trust_in
from e2e.fleet.chaos import Disk, Fault, Service, inflict

IS_SMOKE = os.environ.get("SEALTRACE_SMOKE") == "1"
SECONDS = float(os.environ.get("SEALTRACE_SOAK_SECONDS", 10 if IS_SMOKE else 150))
SEED = int(os.environ.get("SEALTRACE_SOAK_SEED", 1))
HOSTS = 2 if IS_SMOKE else 4
# Beyond the agent's timeouts, except in the smoke test.
LONGEST_OUTAGE = min(20, SECONDS / 3)
# Without a reserve, the server meets a disk that is really full.
SETTINGS = {"challenge_seconds": 5, "challenge_timeout_seconds": 50, "min_free_mib": 0}


class Host:
    def __init__(self, agent: Agent, cable: Cable) -> None:
        self.agent, self.cable, self.name = agent, cable, agent.config.parent.name
        command = agent.command("run", "--follow", agent.log)
        self.service = Service(command, agent.errors)
        #: Each count of blocks that the server has signed for, with the last one's id.
        self.promises: set[tuple[int, bytes]] = set()

    def note_receipt(self) -> None:
        with suppress(FileNotFoundError):
            if signed := json.loads((self.agent.state / "delivery.json").read_text())["receipt"]:
                receipt = bytes.fromhex(signed)
                self.promises.add((int.from_bytes(receipt[67:75]), receipt[75:107]))

    def faults(self) -> list[Fault]:
        name, cable = self.name, self.cable
        return [
            Fault(f"kill -9 {name}", self, self.service.killed, 2),
            Fault(f"cut {name}", cable, partial(cable.broken, "cut"), LONGEST_OUTAGE / 3),
            Fault(f"black-hole {name}", cable, partial(cable.broken, "black-hole"), LONGEST_OUTAGE),
        ]

    def has_shipped_all(self) -> bool:
        status = self.agent.status()
        return (status["offset"], status["unacknowledged"]) == (self.agent.log.stat().st_size, 0)


class Fleet:
    """A server on a small disk, and hosts that pin its TLS key. The first has a small disk too."""

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.disks = [
            stack.enter_context(Disk(folder / name, mib).mounted())
            for name, mib in [
                ("server-disk", 128 + int(SECONDS)),
                ("host-disk", 16 + int(SECONDS / 8)),
            ]
        ]
        self.cli = Cli(self.disks[0].path / "data")
        with serving(self.cli, "--tls") as first:
            first.api.patch("settings", json=SETTINGS).raise_for_status()
            token = first.api.post("hosts/tokens", json={"uses": HOSTS}).json()["token"]
            self.hosts = []
            for number in range(HOSTS):
                agent, disk = Agent(folder / f"host{number}"), None if number else self.disks[1]
                agent.state = disk.path / "state" if disk else agent.state
                cable = stack.enter_context(Cable(first.url).plugged())
                agent.run("enrol", "--server", cable.url, "--token", token, f"--name=host{number}")
                self.hosts.append(Host(agent, cable))
            options = {"base_url": first.api.base_url, "headers": first.api.headers}
            self.api = stack.enter_context(
                httpx.Client(
                    **options, verify=trust_in(self.cli), trust_env=False, timeout=PATIENCE_SECONDS
                )
            )
        command = self.cli.command("serve", "--tls", "--listen", first.url.removeprefix("https://"))
        # It cannot start on a full disk.
        self.server = Service(command, folder / "server-errors.txt", "sealtrace: The disk is full")
        self.services = [self.server, *(host.service for host in self.hosts)]
        for service in self.services:
            stack.callback(service.kill)

    def faults(self) -> list[Fault]:
        return [
            *[Fault("kill -9 the server", self.server, self.server.killed, 2)] * (HOSTS // 2),
            *(Fault(f"fill {d.path.name}", d, d.filled, LONGEST_OUTAGE) for d in self.disks),
            *(fault for host in self.hosts for fault in host.faults()),
        ]

    def tend(self) -> None:
        for service in self.services:
            service.supervise()
        for disk in self.disks:
            if disk.is_full:
                disk.top_up()
        for host in self.hosts:
            host.note_receipt()

    def is_up(self) -> bool:
        self.tend()
        with suppress(httpx.TransportError):
            return self.api.get("health").is_success
        return False

    def has_settled(self) -> bool:
        return self.is_up() and all(host.has_shipped_all() for host in self.hosts)

    @contextmanager
    def verifying(self) -> Iterator[list[Any]]:
        """Collects the findings of `verify`, which runs again and again amid the faults."""
        findings: list[Any] = []
        done = threading.Event()

        def verify() -> None:
            while not done.wait(SECONDS / 20):
                with suppress(httpx.TransportError):
                    if (answer := self.api.post("verify")).is_success:
                        findings.extend(answer.json()["findings"])

        verifier = threading.Thread(target=verify, daemon=True)
        verifier.start()
        try:
            yield findings
        finally:
            done.set()
        verifier.join()


def stored_ids(cli: Cli, log: str) -> list[bytes]:
    segments = sorted((cli.data / "evidence" / log).glob("*.seg"))
    blocks = (block for segment in segments for block in split_blocks(segment.read_bytes()))
    return [sha256(block[:268]).digest() for block in blocks]


@pytest.mark.smoke
def test_a_fleet_under_random_faults(tmp_path: Path) -> None:
    with ExitStack() as stack:
        fleet = Fleet(tmp_path, stack)
        wait_until(lambda: fleet.is_up() and all(host.promises for host in fleet.hosts))
        with fleet.verifying() as findings, ExitStack() as writers:
            for host in fleet.hosts:
                writers.enter_context(writing(host.agent.log, pause=0.2))
            inflict(fleet.faults(), SECONDS, random.Random(SEED), fleet.tend)
        healed = time.monotonic()
        wait_until(fleet.has_settled)
        print(f"Settled {time.monotonic() - healed:.1f} s after the last fault")
        challenges = fleet.api.post("hosts/challenges").raise_for_status().json()["challenges"]
        assert [challenge["status"] for challenge in challenges] == ["passed"] * HOSTS

        events = Counter(
            (event["host"]["name"], event["event"]["sequence"])
            for event in fleet.cli.json_lines("search", "--limit", 0)
        )
        verification = fleet.api.post("verify").raise_for_status().json()
        alerts = fleet.api.get("alerts", params={"status": "all"}).json()["alerts"]
        fleet.api.close()
        for service in reversed(fleet.services):
            service.stop()

        written = Counter[tuple[str, int]]()
        for host in fleet.hosts:
            text, ids = (
                host.agent.log.read_bytes(),
                stored_ids(fleet.cli, host.agent.identity["log"]),
            )
            written.update((host.name, serial) for serial in range(text.count(b"\n")))
            assert host.agent.stored(fleet.cli) == text, host.name
            assert host.promises
            assert host.promises <= set(enumerate([bytes(32), *ids])), host.name
            # Sending again would mend a lost block, and so hide a broken promise.
            assert "server has lost" not in host.agent.errors.read_text()
        assert (events - written, written - events) == ({}, {})
        assert {finding["kind"] for finding in findings + verification["findings"]} == {"recovery"}
        assert verification["verdict"] == "gaps"
        standing = [a for a in alerts if a["verdict"] == "tampered" or a["status"] != "cleared"]
        assert [alert for alert in standing if alert["verdict"] != "gaps"] == []
        assert "Traceback" not in fleet.server.errors.read_text()
        print(f"{written.total()} events, {sum(s.kills for s in fleet.services)} kills")
