import random
import resource
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import pytest

from backend.tests.imports.packing import NO_OPTIONS, load, offers
from backend.tests.in_process import LocalCli
from backend.tests.support import PATIENCE_SECONDS, Cli, environment, serving
from sealtrace.folder import DataFolder
from sealtrace.imports import service
from sealtrace.imports.originals import import_logs
from sealtrace.imports.sealing import stage

INTRUSION_EVENTS = 5545


def start(cli: Cli, *args: object) -> subprocess.Popen[bytes]:
    pipe, null = subprocess.PIPE, subprocess.DEVNULL
    return subprocess.Popen(
        cli.command("import", *args),
        stdin=pipe,
        stdout=null,
        stderr=pipe,
        env=environment(),
        # A shell's background job ignores Ctrl-C, and hands that down.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def evidence(cli: Cli) -> list[Path]:
    return sorted((cli.data / "evidence").glob("*"))


def feed_without_ending(process: subprocess.Popen[bytes], log: bytes) -> None:
    """Once this much has gone through the pipe, blocks have been written."""
    assert process.stdin
    process.stdin.write(log * 200)
    process.stdin.flush()


def test_a_kill_at_any_moment_is_not_tampering(
    tmp_path: Path, sample: Callable[[str], Path]
) -> None:
    log, rng = sample("intrusion"), random.Random(1)

    def begun(name: str) -> tuple[Cli, subprocess.Popen[bytes]]:
        cli = Cli(tmp_path / name)
        process = start(cli, log)
        wait_until(lambda: evidence(cli) or process.poll() is not None)
        return cli, process

    with begun("whole")[1] as process:
        began = time.monotonic()
        assert process.wait() == 0
        duration = time.monotonic() - began
    for attempt in range(6):
        cli, process = begun(f"killed{attempt}")
        with process:
            # Sealing comes first and is short, so early moments are drawn more often.
            time.sleep(duration * rng.random() ** 3)
            process.kill()
        after = LocalCli(cli.data)
        assert after.json("verify")["verdict"] == "intact"
        report = after.json("import", log)
        assert report["events"] + report["duplicates"] == INTRUSION_EVENTS
        assert after.json("search", "--count") == {"count": INTRUSION_EVENTS}


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_stop_while_sealing_leaves_nothing(cli: Cli, log: bytes, stop: int, code: int) -> None:
    with start(cli, "-") as process:
        feed_without_ending(process, log)
        assert evidence(cli)
        process.send_signal(stop)
        assert process.wait(PATIENCE_SECONDS) == code
    assert cli.json("verify")["verdict"] == "intact"
    assert evidence(cli) == []


def test_an_abandoned_upload_leaves_nothing(cli: Cli, log: bytes) -> None:
    with serving(cli):
        with start(cli, "-") as process:
            feed_without_ending(process, log)
            wait_until(lambda: evidence(cli))
            process.kill()
        wait_until(lambda: not evidence(cli))
        assert cli.json("import", "-", stdin=log)["events"] == 493


def test_a_stop_between_sealing_and_indexing_is_resumed(folder: DataFolder, log: bytes) -> None:
    staged = stage(folder, offers({"audit.log": log}), NO_OPTIONS, None)
    log_id = service.register(folder, staged, None)
    report = load(folder, {"audit.log": log})
    assert (report["id"], report["events"], report["duplicates"]) == (log_id, 493, 0)
    assert len(import_logs(folder)) == len(list(folder.evidence_path.iterdir())) == 1
    assert load(folder, {"audit.log": log})["duplicates"] == 493


@pytest.mark.parametrize("room", [100_000, 600_000])
def test_a_full_disk_harms_nothing(
    cli: Cli, log: bytes, sample: Callable[[str], Path], room: int
) -> None:
    """The smaller room stops the sealing, and the larger one the indexing."""
    cli.run("import", "-", "--host", "other", stdin=log)

    def limit_file_size() -> None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    assert "too large" in cli.refusal("import", sample("intrusion"), preexec_fn=limit_file_size)
    assert cli.json("verify")["verdict"] == "intact"
    assert cli.json("import", sample("intrusion"))["events"] == INTRUSION_EVENTS
    assert cli.json("search", "--count") == {"count": INTRUSION_EVENTS + 493}
