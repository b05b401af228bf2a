"""Things to break: a supervised process, a small disk, and a seeded schedule of faults."""

import errno
import random
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from backend.tests.support import PATIENCE_SECONDS, environment

TICK_SECONDS = 0.1


class Disk:
    """A tmpfs. Mounting it takes root."""

    def __init__(self, path: Path, mib: int) -> None:
        self.path, self.mib = path, mib
        self.is_full = False

    @contextmanager
    def mounted(self) -> Iterator["Disk"]:
        self.path.mkdir(parents=True)
        options = f"size={self.mib}m,mode=700"
        subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", self.path], check=True)
        try:
            yield self
        finally:
            subprocess.run(["umount", "--lazy", self.path], check=True)

    @contextmanager
    def filled(self) -> Iterator[None]:
        self.is_full = True
        try:
            self.top_up()
            yield
        finally:
            self.is_full = False
            (self.path / "filler").unlink(missing_ok=True)

    def top_up(self) -> None:
        """Takes whatever has been freed, as the runaway log that fills a real disk would."""
        try:
            with (self.path / "filler").open("ab", buffering=0) as filler:
                while True:
                    filler.write(bytes(1 << 20))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise


class Service:
    """A process that is kept running, as systemd would, except while a fault holds it down.

    It must never end by itself, unless it says `excuse`.
    """

    def __init__(self, command: list[str], errors: Path, excuse: str | None = None) -> None:
        self.command, self.errors, self.excuse = command, errors, excuse
        self.process: subprocess.Popen[bytes] | None = None
        self.kills = 0
        self._is_held_down = False

    def supervise(self) -> None:
        if self._is_held_down or (self.process and self.process.poll() is None):
            return
        if self.process:
            said = self.errors.read_text()
            assert self.excuse and self.excuse in said[-200:], f"it ended by itself: {said}"
        with self.errors.open("ab") as errors:
            self.process = subprocess.Popen(
                self.command, stdout=subprocess.DEVNULL, stderr=errors, env=environment()
            )

    @contextmanager
    def killed(self) -> Iterator[None]:
        self.kill()
        self.kills += 1
        self._is_held_down = True
        try:
            yield
        finally:
            self._is_held_down = False

    def kill(self) -> None:
        if self.process is not None:
            self.process.kill()
            self.process.wait()
            self.process = None

    def stop(self) -> None:
        assert self.process is not None
        self.process.terminate()
        self.process.wait(PATIENCE_SECONDS)


@dataclass(frozen=True)
class Fault:
    """Faults with the same `target` never overlap."""

    name: str
    target: object
    begin: Callable[[], AbstractContextManager[object]]
    longest_seconds: float


def inflict(
    faults: list[Fault], seconds: float, chance: random.Random, each_tick: Callable[[], None]
) -> None:
    """Deal the faults like cards, so that each has its turn, for `seconds` and at least once."""
    rounds = max(1, round(seconds / 50))
    deck = [fault for _ in range(rounds) for fault in chance.sample(faults, len(faults))]
    lengths = [chance.uniform(0.3, 1) * fault.longest_seconds for fault in deck]
    starts = sorted(chance.uniform(0, seconds) for _ in deck)
    waiting = list(zip(starts, lengths, deck, strict=True))
    active: dict[object, tuple[float, ExitStack]] = {}
    began = time.monotonic()
    with ExitStack() as everything:
        while waiting or active:
            now = time.monotonic() - began
            for target in [target for target, (end, _) in active.items() if end <= now]:
                active.pop(target)[1].close()
            each_tick()
            for start, length, fault in list(waiting):
                if start <= now and fault.target not in active:
                    print(f"{now:6.1f} s: {fault.name}, for {length:.1f} s")
                    waiting.remove((start, length, fault))
                    active[fault.target] = now + length, everything.enter_context(ExitStack())
                    active[fault.target][1].enter_context(fault.begin())
            time.sleep(TICK_SECONDS)
