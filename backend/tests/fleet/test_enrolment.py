import socket
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pytest

from backend.tests.fleet.agents import Agent, lines, new_token
from backend.tests.fleet.relay import Answer, relaying
from backend.tests.fleet.simulated import Host, Site
from backend.tests.support import Cli, Server, serving
from sealtrace.fleet import repository
from sealtrace.ledger.key import server_key
from sealtrace.network.tls import own_tls_pin


def newest_token(site: Site) -> Any:
    return site.api.get("hosts/tokens").json()["tokens"][0]


def test_a_hosts_life_on_the_command_line(local_cli: Cli, stranger: Agent) -> None:
    token = local_cli.json("hosts", "token", "--note", "the web tier")["token"]
    name = socket.gethostname()
    with serving(local_cli) as server:
        stranger.run("enrol", "--server", f"{server.url}/", SEALTRACE_ENROL_TOKEN=token)
        stranger.once()
        assert "1 host: 1 stopped." in local_cli.text("hosts", "list")
    assert "used-up  1 of 1" in local_cli.text("hosts", "tokens")
    assert "No server is running" in local_cli.refusal("hosts", "challenge", "--all")
    assert "retired by local:" in local_cli.text(
        "hosts", "revoke", name, "--retire", "--reason", "sold"
    )
    shown = local_cli.text("hosts", "show", name)
    assert all(fact in shown for fact in (stranger.status()["log"], "software", "(sold)"))

    stored = b"".join(path.read_bytes() for path in local_cli.data.rglob("*") if path.is_file())
    for secret in (token.split(".")[1], stranger.identity["credential"]):
        assert secret.encode() not in stored
        assert bytes.fromhex(secret) not in stored
    for path in (stranger.state, *stranger.state.rglob("*")):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_a_token_names_the_servers_keys_and_comes_with_a_command(site: Site) -> None:
    request = {"note": "the web tier", "server_url": "https://logs.example:8470"}
    made = site.api.post("hosts/tokens", json=request).json()
    version, secret, key, pin = made["token"].split(".")
    assert (version, key, pin) == (
        "st1",
        server_key(site.folder).public.hex(),
        own_tls_pin(site.folder),
    )
    assert made["token"] in made["command"]
    assert request["server_url"] in made["command"]

    host = Host(site)
    assert host.enrol(secret).is_success
    assert site.ledger("token.create")[0]["note"] == "the web tier"
    assert site.ledger("host.enrol")[0] == {
        "log": host.seen.log,
        "host": host.name,
        "assurance": "software",
        "token": made["id"],
        "earlier_enrolments": 0,
    }


def test_a_token_is_used_up_but_may_repeat_an_enrolment(site: Site) -> None:
    token, hosts = site.token(uses=3), [Host(site) for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        codes = list(pool.map(lambda host: host.enrol(token).status_code, hosts))
    assert sorted(codes) == [200] * 3 + [401] * 5
    assert [host.enrol(token).status_code for host in hosts] == codes
    assert "used up" in Host(site).enrol(token).json()["detail"]
    assert (newest_token(site)["status"], newest_token(site)["used"]) == ("used-up", 3)


def test_an_expired_revoked_or_unknown_token_enrols_nothing(site: Site) -> None:
    before = site.api.get("hosts").json()["hosts"]
    revoked = site.token()
    number = newest_token(site)["id"]
    assert site.api.post(f"hosts/tokens/{number}/revoke").json()["status"] == "revoked"
    assert site.ledger("token.revoke")[0]["token"] == number
    expired = site.token()
    with site.folder.transaction() as connection:
        update = repository.tokens.update().filter_by(number=number + 1)
        connection.execute(update.values(expires_at=int(time.time())))
    refusals = {revoked: "is revoked", expired: "expired", "0" * 64: "not this", "st1.": "not this"}
    for token, cause in refusals.items():
        answer = Host(site).enrol(token)
        assert (answer.status_code, cause in answer.json()["detail"]) == (401, True)
    assert len(site.api.get("hosts").json()["hosts"]) == len(before)
    assert site.api.post(f"hosts/tokens/{2**70}/revoke").status_code == 404


@pytest.mark.parametrize(
    "request_",
    [
        {"uses": 0},
        {"expires_in_seconds": 0},
        {"expires_in_seconds": 10**9},
        {"note": "a\nb"},
        {"note": "x" * 501},
        {"server_url": "logs.example; reboot"},
    ],
)
def test_an_impossible_token_is_refused(site: Site, request_: object) -> None:
    assert site.api.post("hosts/tokens", json=request_).status_code == 400


def test_a_bad_enrolment_spends_nothing(site: Site, host: Host) -> None:
    token, good = site.token(), Host(site).enrolment
    bad_names = ["", " web01", "a\nb", "\x1b[2J", "a\u202eb", "x" * 254]
    as_server = good["key_record"][:36] + "01" + good["key_record"][38:]
    for body in [
        *(good | {"name": name} for name in bad_names),
        *(good | {"key_record": record} for record in ("z", "00" * 60, as_server)),
        [],
    ]:
        assert site.post("agent/enrol", token, json=body).status_code == 400, body
    assert site.post("agent/enrol", token, content=b"[" * 10_000).status_code in (400, 413)
    assert site.post("agent/enrol", token, content=b" " * 20_000).status_code == 413
    for taken in ("key_record", "credential_sha256"):
        takeover = good | {taken: host.enrolment[taken]}
        assert site.post("agent/enrol", token, json=takeover).status_code == 409
    assert site.post("agent/enrol", token, json=good).status_code == 200


def test_a_revoked_key_is_refused_and_its_later_blocks_are_in_doubt(site: Site, host: Host) -> None:
    for serial in range(3):
        host.send(lines(serial, serial + 1))
    host.is_running = False
    for bad in (
        {"from_block": 5},
        {"from_block": -1},
        {"reason": " "},
        {"retire": True, "from_block": 1},
    ):
        assert host.seen.revoke(**bad).status_code == 400
    assert host.seen.revoke().json()["revocation"]["from_block"] == 4
    host.seal()
    for answer in (host.ship(), host.poll()):
        assert (answer.status_code, answer.json()["code"]) == (403, "revoked")
    host.seen.assert_calm()
    assert [host.seen.revoke(**again).status_code for again in ({}, {"retire": True})] == [409] * 2

    [incident] = host.seen.revoke(from_block=2, reason="a stolen disk").json()["incidents"]
    assert incident["blocks"] == {"first": 2, "last": 3}
    assert host.seen.verdict() == ("suspicious", ["revoked-key"], ["revoked-key"])
    assert site.ledger("host.revoke")[0]["reason"] == "a stolen disk"


def test_retiring_a_silent_host_ends_its_silence_and_keeps_its_last_blocks(
    site: Site, host: Host
) -> None:
    host.is_running = False
    site.wait(120)
    assert host.seen.revoke(retire=True).json()["status"] == "retired"
    host.send(lines(0, 1))
    assert host.seen.verdict() == ("intact", [], ["silent"])
    assert site.api.post(f"hosts/{host.seen.log}/challenges").status_code == 409


def test_enrolling_again_after_a_lost_answer(shared_server: Server, stranger: Agent) -> None:
    def lose_answer(_: bytes, forward: Any) -> Answer:
        forward()
        return None

    enrol = ("enrol", "--token", new_token(shared_server), "--server")
    with relaying(shared_server, lose_answer) as url:
        assert "Cannot reach" in stranger.refusal(*enrol, url, "--name", "mail01")
    assert "enrolled as mail01" in stranger.refusal(*enrol, shared_server.url, "--name", "db01")
    stranger.run(*enrol, shared_server.url, "--name", "mail01")
    stranger.once()


def test_the_agent_keeps_its_enrolment_and_points_out_a_taken_name(
    shared_server: Server, stranger: Agent
) -> None:
    first = Agent(stranger.state.parent.with_name("first"))
    first.enrol(shared_server, "web01")
    before = {path: path.read_bytes() for path in first.state.iterdir() if path.is_file()}
    enrol = ("enrol", "--server", shared_server.url, "--token", new_token(shared_server))
    assert "already enrolled as web01" in first.refusal(*enrol)
    assert {path: path.read_bytes() for path in before} == before
    assert "Another agent has enrolled as web01" in stranger.run(*enrol, "--name", "web01").stderr


def test_bad_usage_is_one_sentence(shared_server: Server, stranger: Agent) -> None:
    url, token = shared_server.url, new_token(shared_server)
    enrol = ("enrol", "--token", token, "--server")
    assert "--token" in stranger.refusal("enrol", "--server", url)
    assert "--server" in stranger.refusal("enrol", "--token", token)
    assert "not a server address" in stranger.refusal(*enrol, "127.0.0.1:1")
    assert "No agent is enrolled" in stranger.refusal("status")
    assert not stranger.state.exists()
    stranger.state.mkdir()
    (stranger.state / "thesis.txt").touch()
    assert "holds other files" in stranger.refusal(*enrol, url)
    stranger.config.write_text("\nspool = 1\n")
    assert "agent.toml, line 2" in stranger.refusal("status")
