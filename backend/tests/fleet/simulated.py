"""A server in this process and hosts that sign real blocks, under a clock that the test moves."""

import copy
import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any

import httpx

from backend.tests.folders import new_folder
from backend.tests.in_process import admin
from sealtrace import _engine
from sealtrace.agents import polls
from sealtrace.fleet import saving, watchdog
from sealtrace.fleet.live import Clock, Fleet
from sealtrace.folder import DataFolder

LIFECYCLE, RULES = 9, 10
START, CLEAN_STOP, RECOVERY, CHALLENGE = 1, 2, 3, 4
HEARTBEAT_SECONDS, POLL_SECONDS = 30, 10

_names = (f"host{number}" for number in count())


def lifecycle(event: int, detail: bytes = b"") -> tuple[int, bytes]:
    return LIFECYCLE, event.to_bytes(2) + detail


class MovedClock(Clock):
    def __init__(self) -> None:
        self.elapsed = 0.0
        self.at_start = time.time()

    def now(self) -> float:
        return self.at_start + self.elapsed

    def steady(self) -> float:
        return self.elapsed


class Observer:
    """What an admin sees of one log. `api` takes paths under `/api/v1/`."""

    def __init__(self, api: httpx.Client, log: str) -> None:
        self.api, self.log = api, log

    def verdict(self) -> tuple[str, list[str], list[str]]:
        """`verify`'s verdict, the kinds that it finds, and the kinds of the standing alerts.

        The alerts are read first: they must be there without `verify`, which raises them too.
        """
        alerts = self.alerts()
        result = self.api.post("verify").raise_for_status().json()
        assert self.alerts() == alerts, "verify raised what the server had not"
        [verdict] = [log["verdict"] for log in result["logs"] if log["id"] == self.log]
        found = {it["kind"] for it in result["findings"] if it["log"] in (self.log, None)}
        return verdict, sorted(found), alerts

    def alerts(self, status: str = "current") -> list[str]:
        """Those about the server count too."""
        listed = self.api.get("alerts", params={"status": status}).json()["alerts"]
        return sorted(alert["kind"] for alert in listed if alert["log"] in (self.log, None))

    def warnings(self) -> list[str]:
        listed = self.api.get("alerts?limit=0&warnings=true").json()["warnings"]
        return sorted(warning["kind"] for warning in listed if warning["log"] in (self.log, None))

    def assert_calm(self) -> None:
        """Intact, and not even an alert that was cleared."""
        seen = self.verdict(), self.alerts("all")
        assert seen == (("intact", [], []), []), seen

    def host(self) -> Any:
        return self.api.get(f"hosts/{self.log}").raise_for_status().json()

    def challenge(self, wait: float) -> Any:
        answer = self.api.post(f"hosts/{self.log}/challenges", params={"wait": wait})
        return answer.raise_for_status().json()

    def challenges(self) -> list[Any]:
        return self.api.get(f"hosts/{self.log}/challenges").json()["challenges"]

    def revoke(self, **request: object) -> httpx.Response:
        return self.api.post(f"hosts/{self.log}/revoke", json={"reason": "a test", **request})

    def spans(self, state: str) -> list[Any]:
        [timeline] = self.api.get("hosts/timelines", params={"log": self.log}).json()["timelines"]
        return [span for span in timeline["spans"] if span["state"] == state]

    def seconds(self, state: str) -> list[int]:
        """The length of each span in a state."""
        return [round(seconds_of(it["end"]) - seconds_of(it["start"])) for it in self.spans(state)]


def seconds_of(time: str) -> float:
    return datetime.fromisoformat(time).timestamp()


class Site:
    def __init__(self, path: Path) -> None:
        self.path, self.clock = new_folder(path), MovedClock()
        self.hosts: list[Host] = []
        self.start()

    def start(self) -> None:
        self._resources = ExitStack()
        self.folder = self._resources.enter_context(DataFolder(self.path))
        self.fleet = self.folder.shared(Fleet)
        for host in self.fleet.hosts():
            host.excused_until += self.clock.steady() - self.fleet.clock.steady()
        self.fleet.clock = self.clock
        self.api = self._resources.enter_context(admin(self.folder, "testserver"))
        watchdog.watch(self.folder)

    def stop(self) -> None:
        saving.save(self.folder)
        self.crash()

    def crash(self) -> None:
        self._resources.close()

    def token(self, **request: object) -> str:
        return self.api.post("hosts/tokens", json=request).raise_for_status().json()["token"]

    def post(self, route: str, bearer: str, **options: Any) -> httpx.Response:
        headers = {"Authorization": f"Bearer {bearer}", **options.pop("headers", {})}
        return self.api.post(route, headers=headers, **options)

    def ledger(self, kind: str) -> list[Any]:
        """Details, newest first."""
        entries = self.api.get("ledger", params={"kind": kind}).json()["entries"]
        return [entry["details"] for entry in entries]

    def add_host(self, name: str | None = None) -> "Host":
        """One that is enrolled, running, and has shipped its first block."""
        host = Host(self, name)
        host.enrol(self.token()).raise_for_status()
        host.start()
        return host

    def wait(self, seconds: float, *, is_up: bool = True) -> None:
        """Let time pass for the hosts, and for the server unless it is down."""
        while seconds > 0:
            step = min(seconds, 2)
            self.clock.elapsed += step
            seconds -= step
            if is_up:
                watchdog.watch(self.folder)
            for host in self.hosts:
                host.live(is_up)
        if is_up:
            watchdog.watch(self.folder)


@contextmanager
def running_site(path: Path) -> Iterator[Site]:
    site = Site(path)
    try:
        yield site
    finally:
        site.crash()


class Host:
    """Behaves as the agent does, as far as the server can tell."""

    def __init__(self, site: Site, name: str | None = None) -> None:
        self.site, self.name = site, name or next(_names)
        self.sealer, self.credential = _engine.TestSealer(), secrets.token_hex(32)
        self.spool: list[bytes] = []
        self.acknowledged = 0
        self.receipt = ""
        self.checkpoint: str | None = None
        self.is_running, self.is_connected, self.answers = False, True, True
        self.clock_offset = 0.0
        self.report: dict[str, object] = {}
        self._sealed_at = self._polled_at = 0.0

    @property
    def seen(self) -> Observer:
        return Observer(self.site.api, self.sealer.log_id)

    @property
    def enrolment(self) -> dict[str, str]:
        return {
            "name": self.name,
            "key_record": self.sealer.key_record.hex(),
            "credential_sha256": sha256(self.credential.encode()).hexdigest(),
        }

    def enrol(self, token: str) -> httpx.Response:
        return self.site.post("agent/enrol", token, json=self.enrolment)

    def start(self, event: int = START) -> None:
        self.sealer, self.is_running = self.sealer.clone(), True
        if self not in self.site.hosts:
            self.site.hosts.append(self)
        self.send(lifecycle(event))

    def stop(self) -> None:
        self.send(lifecycle(CLEAN_STOP))
        self.is_running = False

    def snapshot(self) -> "Host":
        twin = copy.copy(self)
        twin.sealer, twin.spool, twin.is_running = self.sealer.clone(), self.spool[:], False
        return twin

    def seal(self, *records: bytes | tuple[int, bytes]) -> bytes:
        self._sealed_at = self.site.clock.elapsed
        self.spool.append(self.sealer.seal(records, time_micros=self._time()))
        return self.spool[-1]

    def send(self, *records: bytes | tuple[int, bytes]) -> None:
        self.seal(*records)
        if self.is_connected:
            self.ship().raise_for_status()

    def upload(self, body: Any, **params: int) -> httpx.Response:
        headers = {"Sealtrace-Receipt": self.receipt}
        options = {"content": body, "params": params, "headers": headers}
        return self.site.post("agent/blocks", self.credential, **options)

    def ship(self, most: int = 1000) -> httpx.Response:
        answer = self.upload(b"".join(self.spool[self.acknowledged :][:most]))
        if answer.is_success:
            if answer.json()["blocks"] >= self.acknowledged:
                self.receipt = answer.json()["receipt"]
            self.acknowledged = answer.json()["blocks"]
        return answer

    def poll(self, **fields: object) -> httpx.Response:
        return self.site.post(
            "agent/poll",
            self.credential,
            json=self._next_poll() | fields,
            headers={"Sealtrace-Receipt": self.receipt},
        )

    def live(self, server_is_up: bool) -> None:
        elapsed = self.site.clock.elapsed
        if self.is_running and elapsed - self._sealed_at >= HEARTBEAT_SECONDS:
            self.seal()
        if not (self.is_running and self.is_connected and server_is_up):
            return
        # A held poll would be answered at once.
        live = self.site.fleet.host(self.sealer.log_id)
        if (self.answers and live.challenge) or elapsed - self._polled_at >= POLL_SECONDS:
            # These are thousands, and HTTP would be most of their cost.
            arguments = self.site.folder, live, self._next_poll(), self.receipt
            news = self.site.api.portal.call(polls.poll, *arguments)
            self.checkpoint = news["checkpoint"] or self.checkpoint
            if news["challenge"] and self.answers:
                self.seal(lifecycle(CHALLENGE, bytes.fromhex(news["challenge"])))
        if self.acknowledged < len(self.spool):
            self.ship()

    def _next_poll(self) -> dict[str, object]:
        self._polled_at = self.site.clock.elapsed
        request = {"time": self._time(), "blocks": len(self.spool), "checkpoint": self.checkpoint}
        return request | self.report

    def _time(self) -> int:
        return int((self.site.clock.at_start + self.site.clock.elapsed + self.clock_offset) * 1e6)
