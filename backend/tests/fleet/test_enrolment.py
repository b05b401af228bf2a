import shutil
import socket
import stat
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import Any

import pytest

from backend.tests.fleet.agents import Agent, append, hosts, lines, new_token, post, wait_until
from backend.tests.fleet.relay import Answer, relaying
from backend.tests.support import Cli, Server, serving


def enrolment(number: int, name: str = "web01") -> dict[str, str]:
    return {"name": name, "key_record": f"{number:0120x}", "credential_sha256": f"{number:064x}"}


def test_a_token_made_without_a_server_enrols_a_host(cli: Cli, stranger: Agent) -> None:
    token = cli.json("hosts", "token")["token"]
    with serving(cli) as server:
        stranger.run("enrol", "--server", f"{server.url}/", SEALTRACE_ENROL_TOKEN=token)
        assert socket.gethostname() in cli.text("hosts", "list")
    [host] = cli.json("hosts", "list")["hosts"]
    assert (host["name"], host["assurance"]) == (socket.gethostname(), "software")
    assert host["log"] == stranger.status()["log"]

    stored = b"".join(path.read_bytes() for path in cli.data.rglob("*") if path.is_file())
    for secret in (token, stranger.identity["credential"]):
        assert secret.encode() not in stored
        assert bytes.fromhex(secret) not in stored
    for path in (stranger.state, *stranger.state.rglob("*")):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_a_token_is_used_up(cli: Cli, server: Server, stranger: Agent) -> None:
    token = cli.text("hosts", "token", "--uses", 3).strip()
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(
            lambda n: post(server, "agent/enrol", token, json=enrolment(n)), range(8)
        )
    assert sorted(answer.status_code for answer in answers) == [200] * 3 + [401] * 5
    assert "used up" in stranger.refusal("enrol", "--server", server.url, "--token", token)
    assert "No agent is enrolled" in stranger.refusal("run", "--follow", stranger.log, "--once")
    stranger.enrol(server)
    assert len(hosts(server)) == 4


def test_expired_and_unknown_tokens_enrol_nothing(
    cli: Cli, server: Server, stranger: Agent
) -> None:
    made = cli.json("hosts", "token", "--expires", "1s")
    wait_until(lambda: time.time() > datetime.fromisoformat(made["expires_at"]).timestamp())
    enrol = ("enrol", "--server", server.url, "--token")
    assert "expired" in stranger.refusal(*enrol, made["token"])
    assert "not this server's" in stranger.refusal(*enrol, "0" * 64)
    assert "not this server's" in stranger.refusal(*enrol, server.token)
    assert hosts(server) == []


@pytest.mark.parametrize("flags", ["--uses=0", "--expires=0s", "--expires=9", "--expires=9999d"])
def test_an_impossible_token_is_refused(cli: Cli, flags: str) -> None:
    cli.refusal("hosts", "token", flags)


def test_enrolling_again_after_a_lost_answer(server: Server, stranger: Agent) -> None:
    def lose_answer(_: bytes, forward: Any) -> Answer:
        forward()
        return None

    enrol = ("enrol", "--token", new_token(server), "--server")
    with relaying(server, lose_answer) as url:
        assert "Cannot reach" in stranger.refusal(*enrol, url, "--name", "web01")
    assert "enrolled as web01" in stranger.refusal(*enrol, server.url, "--name", "db01")
    stranger.run(*enrol, server.url, "--name", "web01")
    stranger.once()
    assert [host["blocks"] for host in hosts(server)] == [2]


def test_an_enrolled_state_is_never_overwritten(server: Server, agent: Agent) -> None:
    before = {path: path.read_bytes() for path in agent.state.iterdir()}
    again = ("enrol", "--server", server.url, "--token", new_token(server))
    assert "already enrolled as web01" in agent.refusal(*again)
    assert {path: path.read_bytes() for path in agent.state.iterdir()} == before


def test_a_name_taken_twice_is_pointed_out(server: Server, agent: Agent, stranger: Agent) -> None:
    enrol = ("enrol", "--server", server.url, "--token", new_token(server), "--name", "web01")
    assert "Another agent has enrolled as web01" in stranger.run(*enrol).stderr
    assert [host["log"] for host in hosts(server)] == [a.identity["log"] for a in (agent, stranger)]


def test_a_bad_enrolment_spends_nothing(server: Server, agent: Agent) -> None:
    token = new_token(server)
    bad_names = ["", " web01", "a\nb", "\x1b[2J", "a\u202eb", "x" * 254]
    for body in [
        *(enrolment(1, name) for name in bad_names),
        enrolment(1) | {"key_record": "z"},
        [],
    ]:
        assert post(server, "agent/enrol", token, json=body).status_code == 400, body
    assert post(server, "agent/enrol", token, content=b"[" * 10_000).status_code == 400
    assert post(server, "agent/enrol", token, content=b" " * 20_000).status_code == 413
    takeover = enrolment(1) | {"key_record": agent.identity["key_record"]}
    assert post(server, "agent/enrol", token, json=takeover).status_code == 409
    assert post(server, "agent/enrol", token, json=enrolment(1)).status_code == 200


def test_bad_usage_is_one_sentence(server: Server, stranger: Agent) -> None:
    enrol = ("enrol", "--token", "t", "--server")
    assert "--token" in stranger.refusal("enrol", "--server", server.url)
    assert "--server" in stranger.refusal("enrol", "--token", "t")
    assert "not a server address" in stranger.refusal(*enrol, "127.0.0.1:1")
    assert "No agent is enrolled" in stranger.refusal("status")
    assert not stranger.state.exists()
    stranger.state.mkdir()
    (stranger.state / "thesis.txt").touch()
    assert "holds other files" in stranger.refusal(*enrol, server.url)
    stranger.config.write_text("\nspool = 1\n")
    assert "agent.toml, line 2" in stranger.refusal("status")


def certificate(folder: Path, name: str, *options: object) -> tuple[Path, Path]:
    paths = folder / f"{name}.pem", folder / f"{name}.key"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
    more = ["-subj", f"/CN={name}", "-out", paths[0], "-keyout", paths[1], *options]
    subprocess.run([*command, *map(str, more)], check=True, capture_output=True)
    return paths


def test_https_needs_a_trusted_authority(cli: Cli, stranger: Agent, tmp_path: Path) -> None:
    (authority, authority_key), (other, _) = certificate(tmp_path, "ca"), certificate(tmp_path, "x")
    leaf = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
    cert, key = certificate(tmp_path, "server", "-CA", authority, "-CAkey", authority_key, *leaf)
    token = cli.json("hosts", "token")["token"]
    with serving(cli, "--tls-cert", cert, "--tls-key", key) as server:
        enrol = ("enrol", "--server", server.url, "--token", token)
        assert "--ca" in stranger.refusal(*enrol)
        assert "trusted connection" in stranger.refusal(*enrol, "--ca", other)
        assert "no certificates" in stranger.refusal(*enrol, "--ca", key)
        stranger.run(*enrol, "--ca", shutil.copy(authority, tmp_path / "gone.pem"))
        (tmp_path / "gone.pem").unlink()
        append(stranger.log, lines(1, 5))
        stranger.once()
        assert stranger.stored(cli) == lines(1, 5)


@pytest.mark.parametrize("is_authority", [False, True])
def test_a_self_signed_server(
    cli: Cli, stranger: Agent, tmp_path: Path, is_authority: bool
) -> None:
    constraints = f"basicConstraints=CA:{str(is_authority).upper()}"
    options = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", constraints]
    cert, key = certificate(tmp_path, "server", *options)
    token = cli.json("hosts", "token")["token"]
    with serving(cli, "--tls-cert", cert, "--tls-key", key) as server:
        enrol = ("enrol", "--server", server.url, "--token", token, "--ca", cert)
        if is_authority:
            assert "CA:FALSE" in stranger.refusal(*enrol)
        else:
            stranger.run(*enrol)
