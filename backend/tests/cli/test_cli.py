import os
import pty
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

from backend.tests.support import SEALTRACE, Cli, Server, environment
from sealtrace.cli.registry import COMMANDS

HEAVY = {"alembic", "duckdb", "fastapi", "httpx", "pydantic", "rich", "sqlalchemy"}


def heavy_imports(*command: object) -> set[str]:
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *map(str, command)], capture_output=True, check=True
    )
    return HEAVY & {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_loads_no_large_library(command: str) -> None:
    assert heavy_imports(SEALTRACE, *command.split(), "--help") == set()


def test_work_in_this_process_loads_no_server(cli: Cli, sample: Callable[[str], Path]) -> None:
    assert not {"fastapi", "pydantic"} & heavy_imports(*cli.command("import", sample("odd-names")))
    assert heavy_imports(*cli.command("search", "cat")) <= {"duckdb", "sqlalchemy"}


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["frobnicate"], "invalid choice"),
        (["search", "--limit", "-1"], "not a whole number"),
        (["search", "--token", "t"], "add --server"),
        (["search", "--server", "localhost", "--token", "t"], "not a server address"),
        (["search", "--server", "http://127.0.0.1:1"], "needs a token"),
        (["search", "--\x1b[2J"], "\\u001b[2J"),
    ],
)
def test_bad_usage(cli: Cli, args: list[str], words: str) -> None:
    assert words in cli.refusal(*args)


def test_the_default_folder_follows_xdg(tmp_path: Path) -> None:
    (tmp_path / "sealtrace").mkdir()
    variables = {**environment(), "XDG_DATA_HOME": str(tmp_path)}
    subprocess.run([SEALTRACE, "sign-in"], env=variables, check=True)
    assert (tmp_path / "sealtrace/sealtrace.db").exists()


def test_an_unreachable_server(cli: Cli) -> None:
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        assert "Cannot reach" in cli.refusal("search", "--server", url, "--token", "t")


def test_a_named_server_checks_the_token(cli: Cli, server: Server) -> None:
    assert "not valid" in cli.refusal("sign-in", "--server", server.url, "--token", "wrong")
    variables = {**environment(), "SEALTRACE_TOKEN": server.token}
    assert cli.text("sign-in", "--server", server.url, env=variables).startswith(server.url)


def test_output_to_a_full_disk(cli: Cli) -> None:
    cli.data.mkdir()
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run(cli.command("search", "--count"), stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2
    assert done.stderr == b"sealtrace: The disk is full; free some space and try again.\n"


@pytest.mark.parametrize("stop", [signal.SIGPIPE, signal.SIGINT])
def test_stopping_a_long_answer(cli: Cli, sample: Callable[[str], Path], stop: int) -> None:
    cli.run("import", sample("odd-names"))
    with subprocess.Popen(
        cli.command("search", "--limit", 0, "--json"),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdout.readline()
        if stop == signal.SIGINT:
            process.send_signal(stop)
            process.stdout.read()
        process.stdout.close()
        complaint = process.stderr.read()
    assert process.returncode == 128 + stop
    assert complaint.count(b"\n") == (1 if stop == signal.SIGINT else 0), complaint


def test_a_terminal_gets_progress_bars() -> None:
    work = """
from sealtrace.console.output import progress_bars
from sealtrace.progress import Progress
progress = Progress()
with progress_bars(progress.snapshot), progress.task("Sealing", 4_000_000, "bytes") as task:
    task.update(1_000_000)
    input()
"""
    screen, terminal = pty.openpty()
    command, variables = [sys.executable, "-c", work], {**environment(), "TERM": "xterm"}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stderr=terminal, env=variables
    ) as process:
        os.close(terminal)
        drawn = b""
        while b"1.0 MB" not in drawn:
            drawn += os.read(screen, 4096)
        process.communicate(b"\n")
    os.close(screen)
    assert b"Sealing" in drawn
    assert b"25%" in drawn
