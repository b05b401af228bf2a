"""`python -m backend.tests.releases.freeze` records this version as a release: see `kept.py`."""

import json
import lzma
import sys
import tarfile
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from backend.tests import authority
from backend.tests.fleet.agents import Agent, append, lines
from backend.tests.releases import commands, kept
from backend.tests.support import ROOT, Cli, Server, serving
from sealtrace import __version__
from sealtrace.api.app import Api

STORED = (
    *("data", "backup", "host/state", "host/agent.toml", "host/machine-id", "host/audit.log"),
    *("imported.log", "templates.toml", "exhibit.zip", "trust.json", "facts.json"),
)


def main() -> None:
    release = kept.HERE / __version__
    if release.exists():
        sys.exit(f"{release} is released and must not change; raise the version first.")
    with TemporaryDirectory(prefix="release-") as scratch, chdir(scratch):
        _use_the_product(Path(scratch))
        release.mkdir()
        with tarfile.open(release / "stored.tar.xz", "w:xz") as archive:
            for name in STORED:
                archive.add(name)
    kept.write(release / "openapi.json.xz", Api().openapi())
    kept.write(release / "commands.json.xz", commands.current())


def _use_the_product(home: Path) -> None:
    cli = Cli(home / "data")
    sample = (ROOT / "samples/diffusion-cp.log.xz").read_bytes()
    (home / "imported.log").write_bytes(lzma.decompress(sample))
    imported = cli.json("import", "imported.log")
    cli.run("templates", "learn", ROOT / "samples/periodic.log.xz", "--out", "templates.toml")
    with serving(cli) as server, authority.serving(authority.Authority(home)) as stamper:
        _run_an_agent(home / "host", server)
        _work_as_people_would(cli)
        server.api.patch("stamps/authority", json=authority.settings_of(stamper)).raise_for_status()
        cli.run("stamps", "now")
        exhibit = cli.json("exhibit", "create", "--query", "cp", "--out", "exhibit.zip")
        cli.run("keys", "export", "--out", "trust.json")
        # A later test must call no port of this run.
        cli.run("stamps", "remove")
    cli.run("backup", "--out", "backup")
    facts = {
        "file": imported["files"][0]["id"],
        "records": exhibit["records"],
        "templates": cli.json("templates", "show", "templates.toml")["templates"],
        "answers": kept.ask(cli),
    }
    (home / "facts.json").write_text(json.dumps(facts))


def _run_an_agent(folder: Path, server: Server) -> None:
    agent = Agent(folder)
    (folder / "machine-id").write_text("1\n")
    agent.config.write_text("signer = 'isolated'\nmachine_id_files = ['machine-id']\n")
    agent.enrol(server, "db01")
    agent.run("templates", "load", "templates.toml")
    append(agent.log, lines(1, 51))
    agent.once()


def _work_as_people_would(cli: Cli) -> None:
    """Nothing here may expire, as an API token would."""
    event = cli.json_lines("search", "process.name:cp", "--limit", 1)[0]["event"]["id"]
    cli.run("users", "add", "analyst", "--ask-password", stdin=kept.PASSWORD.encode())
    for command in (
        ["searches", "save", "copies", "process.name:cp"],
        ["cases", "new", "Five copies", "--tag", "leak"],
        ["cases", "pin", "1", "--event", event],
        ["cases", "note", "1", "The first copy."],
        ["classified", "add", "/secret.txt", "--label", "Secret"],
        ["exceptions", "add", "--all-rules", "--reason", "Backups", "process.name:tar"],
        ["holds", "add", "--host", "db01", "--reason", "A claim"],
        ["channels", "add", "local", "--syslog", "127.0.0.1", "--minimum", "tampered"],
        ["reduction", "add", "--file", "templates.toml"],
        ["settings", "set", "scrub_hours", "48"],
    ):
        cli.run(*command)


if __name__ == "__main__":
    main()
