"""Runs `sealtrace-agent vm` as the hypervisor's admin would."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from backend.tests.fleet.agents import Agent, new_token, records_in, wait_until
from backend.tests.support import PATIENCE_SECONDS, Server, environment
from e2e.vm.machine import Machine


class Run:
    def __init__(self, process: subprocess.Popen[bytes], output: Path) -> None:
        self.process, self._output = process, output

    def detach(self) -> Any:
        """What it prints at its end."""
        self.process.terminate()
        assert self.process.wait(PATIENCE_SECONDS) == 0
        return json.loads(self._output.read_text())


class Follower(Agent):
    """One guest's state folder on its hypervisor."""

    def __init__(self, folder: Path, vm: Machine, name: str = "guest01") -> None:
        super().__init__(folder)
        self.vm, self.name = vm, name

    def use(self, server: Server) -> None:
        """Later runs enrol the guest there."""
        (self.config.parent / "token").write_text(new_token(server))
        self.config.write_text(f'server = "{server.url}"\ntoken_file = "token"\n')

    @contextmanager
    def attached(self, *options: object) -> Iterator[Run]:
        command = self.command("vm", "--json", "--pid", self.vm.pid, "--name", self.name, *options)
        output = self.config.with_name("output.json")
        with (
            output.open("wb") as stdout,
            self.errors.open("wb") as stderr,
            subprocess.Popen(command, stdout=stdout, stderr=stderr, env=environment()) as process,
        ):
            try:
                wait_until(lambda: process.poll() is not None or "Watching" in self.said)
                assert process.poll() is None, self.said
                yield Run(process, output)
            finally:
                process.kill()

    @property
    def said(self) -> str:
        return self.errors.read_text()

    def lists(self) -> Any:
        """Empty until the tracer has saved them."""
        done = subprocess.run(self.command("vm", "list", "--json"), capture_output=True)
        return json.loads(done.stdout) if done.stdout else {"ever": [], "current": []}

    def sealed(self, *kinds: int) -> list[bytes]:
        """The spool's records of these kinds."""
        return [record for kind, record in records_in(self.spooled(), 2**63) if kind in kinds]
