"""A server with its own TLS key, and a guest that can reach it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from backend.tests.fleet.agents import wait_until
from backend.tests.support import Cli, Server, serving
from e2e.guest import HOST, Guest

STATE = "/var/lib/sealtrace-agent"


@dataclass
class Deployment:
    cli: Cli
    server: Server
    guest: Guest

    def get(self, route: str, **params: Any) -> Any:
        return self.server.api.get(route, params=params).raise_for_status().json()

    def post(self, route: str, **body: Any) -> Any:
        return self.server.api.post(route, json=body).raise_for_status().json()

    def new_token(self) -> Any:
        address = httpx.URL(self.server.url).copy_with(host=HOST)
        return self.post("hosts/tokens", server_url=str(address))

    def host(self) -> Any:
        [host] = self.get("hosts")["hosts"]
        return host

    def challenge(self) -> Any:
        """Returns once it has passed or failed."""
        return self.post(f"hosts/{self.host()['log']}/challenges")

    def alerts(self) -> list[Any]:
        return self.get("alerts", status="all")["alerts"]

    def count(self, query: str) -> int:
        return self.get("events/count", query=query)["count"]

    def await_event(self, query: str) -> None:
        wait_until(lambda: self.count(query))

    def assert_all_is_well(self, mark: str) -> None:
        """What the guest does now arrives, and nothing so far has looked like tampering."""
        self.guest.run(f"auditctl -m {mark}")
        self.await_event(mark)
        assert self.alerts() == []
        assert self.post("verify")["findings"] == []


@contextmanager
def deployment(folder: Path, package: Path, **guest_options: Any) -> Iterator[Deployment]:
    cli = Cli(folder / "data")
    with serving(cli, "--tls") as server:
        (cli.data / "packages").mkdir()
        for kind in (".deb", ".tgz"):
            shutil.copy(package.with_suffix(kind), cli.data / "packages")
        with Guest(folder, reach=[httpx.URL(server.url).port], **guest_options) as guest:
            yield Deployment(cli, server, guest)
