"""The fault table's restores, with a real server and real agents."""

import shutil
import subprocess
from contextlib import contextmanager

import pytest

from backend.tests.fleet.agents import CHECKPOINT, Agent, append, lines, new_token, wait_until
from backend.tests.support import Cli, serving
from sealtrace.backup.restoring import restore
from sealtrace.progress import Progress


class Site:
    """A server that keeps its address, whichever data folder it runs on, and one host."""

    def __init__(self, tmp_path):
        self.home, self.listen, self.written = tmp_path, "127.0.0.1:0", 0
        self.host = Agent(tmp_path / "host")

    def cli(self, name):
        return Cli(self.home / name)

    @contextmanager
    def serving(self, name):
        with serving(self.cli(name), listen=self.listen) as server:
            self.listen = server.url.removeprefix("http://")
            yield server

    def log_more(self):
        append(self.host.log, lines(self.written, self.written + 5))
        self.written += 5

    def seal_checkpoint(self, server, name):
        note = server.api.post("ledger/checkpoints").json()["note"].encode()
        with self.host.running():
            wait_until(lambda: note in self.host.lifecycle(self.cli(name), CHECKPOINT))


def standing(server):
    """The verdict of `verify`, and those of all alerts that there have ever been."""
    verdict = server.api.post("verify").json()["verdict"]
    alerts = server.api.get("alerts?status=all").json()["alerts"]
    return verdict, {alert["verdict"] for alert in alerts}


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """After `backup.tar` was taken, the host sealed more, and another host enrolled."""
    site = Site(tmp_path_factory.mktemp("history"))
    with site.serving("old") as server:
        site.host.enrol(server)
        site.log_more()
        site.host.once()
        site.cli("old").run("backup", "--out", site.home / "backup.tar")
        site.log_more()
        site.seal_checkpoint(server, "old")
        site.host.once()
        Agent(site.home / "newcomer").enrol(server, "db01")
    return site


@pytest.fixture
def site(history, tmp_path):
    site = Site(shutil.copytree(history.home, tmp_path / "site"))
    site.listen, site.written = history.listen, history.written
    site.log_more()
    return site


@pytest.mark.smoke
def test_declared_restores_lose_nothing_and_raise_nothing(site):
    for name in ("first", "second"):
        with (site.home / "backup.tar").open("rb") as backup:
            restore(backup, "backup.tar", site.home / name, Progress())
        with site.serving(name) as server:
            site.seal_checkpoint(server, name)
            site.host.once()
            assert site.host.stored(site.cli(name)) == lines(0, site.written)
            if name == "second":
                newcomer = Agent(site.home / "newcomer")
                assert "enrol --replace" in newcomer.once(code=2).stderr
                token = new_token(server)
                newcomer.run("enrol", "--replace", "--server", server.url, "--token", token)
                newcomer.once()
            assert standing(server) == ("intact", set())


def test_a_declared_restore_whose_blocks_are_gone_leaves_gaps(site):
    with site.serving("old"):
        site.host.once("--keep-hours", 0)
    put_back(site, "snapshot").run("restore", "--declare", "--reason", "last night's snapshot")
    site.log_more()
    with site.serving("snapshot") as server:
        site.host.once()
        assert site.host.stored(site.cli("snapshot")).endswith(
            lines(site.written - 5, site.written)
        )
        assert standing(server) == ("gaps", {"gaps"})


def test_an_undeclared_rollback_is_tampered(site):
    put_back(site, "snapshot")
    with site.serving("snapshot") as server:
        site.host.once()
        assert standing(server) == ("tampered", {"tampered"})


def put_back(site, name):
    """The whole data folder as it was at the backup, as a file-system snapshot would give it."""
    (site.home / name).mkdir()
    subprocess.run(["tar", "xf", site.home / "backup.tar", "-C", site.home / name], check=True)
    return site.cli(name)
