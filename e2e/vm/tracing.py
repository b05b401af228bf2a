"""Runs `sealtrace-agent vm calls`, and reads what it prints."""

import re
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from backend.tests.fleet.agents import AGENT, wait_until
from e2e.guest.machine import PATIENCE_SECONDS
from e2e.probe.recording import Recording, parse


class Tracer:
    def __init__(self, process: subprocess.Popen[bytes], out: Path, err: Path) -> None:
        self.process, self._out, self._err = process, out, err

    @property
    def said(self) -> str:
        """Its guardian's words too."""
        return self._err.read_text()

    @property
    def seen(self) -> Recording:
        return Recording(parse(self._out.read_text()), "", self.said)

    @property
    def guardian(self) -> int:
        pid = self.process.pid
        [child] = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return int(child)

    def await_words(self, words: str, times: int = 1) -> None:
        wait_until(lambda: self.process.poll() is not None or self.said.count(words) >= times)
        assert self.said.count(words) >= times, self.said

    def detach(self) -> Recording:
        self.process.terminate()
        assert self.process.wait(PATIENCE_SECONDS) == 0, self.said
        assert "is lost" not in self.said, self.said
        return self.seen

    def count(self, what: str) -> int:
        """Of calls, stops, steps or breakpoints, once it has detached."""
        [number] = re.findall(rf"(\d+) {what}", self.said)
        return int(number)


@contextmanager
def tracing(*options: object, env: Mapping[str, str] | None = None) -> Iterator[Tracer]:
    """It is watching by then, and leads a process group of its own."""
    with TemporaryDirectory() as folder:
        out, err = Path(folder, "out"), Path(folder, "err")
        with out.open("wb") as stdout, err.open("wb") as stderr:
            command = [AGENT, "vm", "calls", *map(str, options)]
            process = subprocess.Popen(
                command, stdout=stdout, stderr=stderr, env=env, process_group=0
            )
        try:
            tracer = Tracer(process, out, err)
            tracer.await_words("Watching")
            yield tracer
        finally:
            process.kill()
            process.wait()


def agent_vm(*words: object, env: Mapping[str, str] | None = None) -> tuple[int, str]:
    """The exit code, and what it says."""
    command = [AGENT, "vm", *map(str, words)]
    done = subprocess.run(
        command, capture_output=True, text=True, env=env, timeout=PATIENCE_SECONDS
    )
    return done.returncode, done.stderr
