"""The agent believes only its own server, and only what that has signed."""

import json
import shutil
import ssl
import subprocess
import time
from pathlib import Path
from typing import Any

import pytest
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)

from backend.tests.evidence.logs import flip
from backend.tests.fleet.agents import (
    CHALLENGE,
    CHECKPOINT,
    Agent,
    append,
    hosts,
    lines,
    new_token,
    split_blocks,
    wait_until,
)
from backend.tests.fleet.relay import Answer, relaying
from backend.tests.support import Cli, Server
from sealtrace.ledger import notes
from sealtrace.ledger.key import KEY_FILE, ServerKey


@pytest.fixture
def cli(shared_cli: Cli) -> Cli:
    return shared_cli


@pytest.fixture
def server(shared_server: Server) -> Server:
    return shared_server


@pytest.fixture
def agent(tmp_path: Path, server: Server) -> Agent:
    """Under a name of its own, as a second enrolment of one name is an alert."""
    agent = Agent(tmp_path / "host")
    agent.enrol(server, tmp_path.name)
    return agent


def signing_key(cli: Cli) -> ServerKey:
    return ServerKey(bytes.fromhex((cli.data / KEY_FILE).read_text().split()[-1]))


def with_part(token: str, index: int, part: str) -> str:
    parts = token.split(".")
    parts[index] = part
    return ".".join(parts)


def host_of(server: Server, agent: Agent) -> Any:
    return next(host for host in hosts(server) if host["log"] == agent.identity["log"])


def challenge(server: Server, agent: Agent) -> None:
    """Returns once the agent has heard that it passed."""
    log, audit = agent.identity["log"], agent.state / "audit.json"
    nonce = server.api.post(f"hosts/{log}/challenges").raise_for_status().json()["id"]

    def has_passed() -> bool:
        last = audit.exists() and json.loads(audit.read_text())["challenge"]
        return bool(last) and (last["nonce"], last["passed"]) == (nonce, True)

    wait_until(has_passed)


class Meddler:
    """Passes polls on without letting them be held, and adds `news` of its own to the answers."""

    def __init__(self) -> None:
        self.news: dict[str, Any] = {}

    def __call__(self, body: bytes, forward: Any) -> Answer:
        if self.news:
            return 200, json.dumps(self.news).encode()
        return forward(json.dumps(json.loads(body) | {"wait": 0}).encode())


def test_the_secret_is_kept_from_a_server_with_another_key(server: Server, stranger: Agent) -> None:
    token, requests = new_token(server), []
    other = with_part(token, 2, ServerKey(bytes(32)).public.hex())
    with relaying(server, lambda body, _: requests.append(body)) as url:
        assert "not the server that made" in stranger.refusal(
            "enrol", "--server", url, "--token", other
        )
    assert requests == []
    unsigned = json.dumps({"name": "web01", "earlier_enrolments": 0, "receipt": "00" * 171})
    with relaying(server, lambda *_: (200, unsigned.encode())) as url:
        assert "its receipt is void" in stranger.refusal("enrol", "--server", url, "--token", token)
    assert "No agent is enrolled" in stranger.refusal("status")
    assert "not a token" in stranger.refusal("enrol", "--server", server.url, "--token", token[:-1])


def certificate(folder: Path, name: str, *options: object) -> tuple[Path, Path]:
    paths = folder / f"{name}.pem", folder / f"{name}.key"
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    more = ["-nodes", "-days", 2, "-subj", f"/CN={name}", "-out", paths[0], "-keyout", paths[1]]
    subprocess.run([*command, *map(str, [*more, *options])], check=True, capture_output=True)
    return paths


def tls(certificate: Path, key: Path) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context


FOR_LOOPBACK = ("-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE")


@pytest.fixture
def pinned(cli: Cli, server: Server, tmp_path: Path) -> ssl.SSLContext:
    """The server's own TLS key, in a certificate that names another host."""
    new_token(server)
    key = cli.data / "tls-key.pem"
    command = ["openssl", "req", "-x509", "-key", key, "-subj", "/CN=elsewhere.example"]
    subprocess.run([*command, "-out", tmp_path / "own.pem"], check=True, capture_output=True)
    return tls(tmp_path / "own.pem", key)


def test_a_host_that_enrolled_by_the_pin_takes_no_other_key(
    cli: Cli, server: Server, stranger: Agent, pinned: ssl.SSLContext, tmp_path: Path
) -> None:
    token, (other, other_key) = new_token(server), certificate(tmp_path, "other", *FOR_LOOPBACK)
    append(stranger.log, lines(0, 5))
    with relaying(server, tls=pinned) as url:
        enrol = ("enrol", "--server", url, "--token")
        assert "its TLS key is not the" in stranger.refusal(*enrol, with_part(token, 3, "0" * 64))
        stranger.run(*enrol, token)
        stranger.once()
    assert stranger.stored(cli) == lines(0, 5)
    assert (stranger.status()["tls"], stranger.status()["tls_pin"]) == ("pinned", token[-64:])
    with relaying(server, tls=tls(other, other_key)) as url:
        run = ("run", "--follow", stranger.log, "--once", "--server", url)
        refused = stranger.run(*run, code=2, SSL_CERT_FILE=str(other))
        assert "not the pinned one" in refused.stderr
        stranger.run(*run, "--ca", other)


@pytest.mark.usefixtures("pinned")
@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_the_pinned_certificate_without_its_key_is_refused(
    cli: Cli, server: Server, stranger: Agent, tmp_path: Path, version: ssl.TLSVersion
) -> None:
    # OpenSSL matches a key file to a certificate by the public half alone.
    key = load_pem_private_key((cli.data / "tls-key.pem").read_bytes(), None)
    der = key.private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption())
    false = der.replace(key.private_numbers().private_value.to_bytes(32), b"\1" * 32)
    pem = ssl.DER_cert_to_PEM_cert(false).replace("CERTIFICATE", "PRIVATE KEY")
    (tmp_path / "false.key").write_text(pem)
    impostor = tls(tmp_path / "own.pem", tmp_path / "false.key")
    impostor.maximum_version = version
    with relaying(server, tls=impostor) as url:
        refusal = stranger.refusal("enrol", "--server", url, "--token", new_token(server))
    assert "a signature in the handshake is false" in refusal


def test_a_host_that_enrolled_by_an_authority_takes_only_that(
    cli: Cli, server: Server, stranger: Agent, pinned: ssl.SSLContext, tmp_path: Path
) -> None:
    (authority, authority_key), (other, _) = certificate(tmp_path, "ca"), certificate(tmp_path, "x")
    leaf = certificate(tmp_path, "leaf", "-CA", authority, "-CAkey", authority_key, *FOR_LOOPBACK)
    with relaying(server, tls=tls(authority, authority_key)) as url:
        enrol = ("enrol", "--server", url, "--token", new_token(server))
        assert "CA:FALSE" in stranger.refusal(*enrol, "--ca", authority)
    with relaying(server, tls=tls(*leaf)) as url:
        enrol = ("enrol", "--server", url, "--token", new_token(server))
        assert "--ca" in stranger.refusal(*enrol)
        assert "trusted connection" in stranger.refusal(*enrol, "--ca", other)
        assert "no certificates" in stranger.refusal(*enrol, "--ca", authority_key)
        stranger.run(*enrol, "--ca", authority)
        authority.unlink()
        append(stranger.log, lines(1, 5))
        stranger.once()
    assert (stranger.stored(cli), stranger.status()["tls"]) == (lines(1, 5), "authority")
    with relaying(server, tls=pinned) as url:
        assert "trusted connection" in stranger.once("--server", url, code=2).stderr


def test_only_a_receipt_for_the_hosts_own_blocks_frees_the_spool(
    cli: Cli, server: Server, agent: Agent, stranger: Agent
) -> None:
    stranger.enrol(server, "db01")
    for host in agent, stranger:
        host.once()
    old, others = (
        bytes.fromhex((host.state / "receipt").read_text()) for host in (agent, stranger)
    )
    promise = old[:67] + (3).to_bytes(8) + bytes(32)
    impostures = {
        "malformed": b"",
        "did not sign": promise + ServerKey(bytes(32)).sign(promise),
        "another log": others,
        "another history": promise + signing_key(cli).sign(promise),
        "earlier blocks": old,
    }
    append(agent.log, lines(0, 10))
    for complaint, receipt in impostures.items():
        body = json.dumps({"log": agent.identity["log"], "blocks": 99, "receipt": receipt.hex()})
        with relaying(server, lambda *_, body=body: (200, body.encode())) as url:
            assert complaint in agent.once("--server", url, "--keep-hours=0", code=2).stderr
        status = agent.status()
        assert status["blocks"] - status["unacknowledged"] <= 2
    agent.once()
    assert agent.stored(cli) == lines(0, 10)
    assert agent.status()["receipt"]["blocks"] == agent.status()["blocks"]


def test_busy_answers_are_waited_out_for_as_long_as_they_ask(
    cli: Cli, server: Server, agent: Agent
) -> None:
    refusals, times = [429, 503], []

    def busy(_: bytes, forward: Any) -> Answer:
        times.append(time.monotonic())
        return (refusals.pop(), b"", {"Retry-After": "1"}) if refusals else forward()

    append(agent.log, lines(0, 10))
    with relaying(server, busy) as url:
        agent.once("--server", url)
    assert min(times[1] - times[0], times[2] - times[1]) >= 1
    assert agent.stored(cli) == lines(0, 10)


def test_a_challenge_is_sealed_once_even_across_restarts(
    cli: Cli, server: Server, agent: Agent
) -> None:
    with agent.running():
        for _ in range(2):
            challenge(server, agent)
        assert agent.status()["challenge"]["passed"]
        assert ", passed" in agent.run("status").stdout
    sealed, meddler = agent.lifecycle(cli, CHALLENGE), Meddler()
    assert len(sealed) >= 2
    forged = sealed[0][:59] + (2**62).to_bytes(8) + sealed[0][67:]
    for complaint, offered in ("older than one", sealed[0]), ("did not sign", forged):
        meddler.news = {"challenge": offered.hex()}
        with relaying(server, polls=meddler) as url, agent.running("--server", url):
            wait_until(lambda complaint=complaint: complaint in agent.errors.read_text())
    assert agent.lifecycle(cli, CHALLENGE) == sealed
    assert host_of(server, agent)["verdict"] == "intact"


def test_checkpoints_are_sealed_and_a_rewritten_ledger_is_told(
    cli: Cli, server: Server, agent: Agent
) -> None:
    def held() -> Any:
        return agent.status()["checkpoint"] or {"size": 0}

    meddler, key = Meddler(), signing_key(cli)
    with relaying(server, polls=meddler) as url, agent.running("--server", url):
        wait_until(lambda: held()["size"])
        first = held()
        new_token(server)
        server.api.post("ledger/checkpoints").raise_for_status()
        wait_until(lambda: held()["size"] > first["size"])
        second = held()
        fork = notes.sign(key, 0, second["size"] + 1000, bytes(32)).note
        meddler.news = {"checkpoint": fork, "consistency": ["00" * 32]}
        wait_until(lambda: "INCONSISTENT" in agent.run("status").stdout)
        assert agent.status()["inconsistent_checkpoint"]["note"] == fork
        assert held()["size"] < second["size"] + 1000
        restored = notes.sign(key, 1, 1, bytes(32)).note
        meddler.news = {"checkpoint": restored}
        wait_until(lambda: held()["note"] == restored)
    assert agent.status()["inconsistent_checkpoint"] is None
    expected = {first["note"], second["note"], fork, restored}
    sealed = [note.decode() for note in agent.lifecycle(cli, CHECKPOINT)]
    assert set(sealed) >= expected
    assert len(set(sealed)) == len(sealed)


def test_a_log_goes_on_after_its_spool_and_a_handover_were_lost(
    cli: Cli, server: Server, agent: Agent
) -> None:
    agent.once()
    with relaying(server, lambda *_: (400, b"")) as url:
        while agent.status()["blocks"] < 34:
            agent.once("--server", url, code=2)
    shutil.rmtree(agent.state / "spool")
    append(agent.log, lines(0, 10))
    assert "Blocks 2 to 3" in agent.once().stderr
    assert agent.stored(cli) == lines(0, 10)
    alerts = server.api.get("alerts", params={"log": agent.identity["log"]}).json()["alerts"]
    assert {a["kind"] for a in alerts if a["verdict"] != "gaps"} == {"lost-blocks"}


def test_hosts_from_a_golden_image_enrol_by_themselves(
    cli: Cli, server: Server, tmp_path: Path
) -> None:
    def boot(name: str, machine_id: str) -> Agent:
        host = Agent(shutil.copytree(image.config.parent, tmp_path / name))
        (tmp_path / name / "machine-id").write_text(machine_id)
        return host

    image, token_file = Agent(tmp_path / "image"), tmp_path / "token"
    plain = f'server = "{server.url}"\nmachine_id_files = ["machine-id"]\n'
    image.config.write_text(f'{plain}token_file = "{token_file}"\n')
    (tmp_path / "image/machine-id").write_text("a\n")
    append(image.log, lines(0, 3))
    with image.running():
        wait_until(lambda: "token" in (image.status()["last_error"] or ""))
        assert "not yet enrolled" in image.run("status").stdout
        token_file.write_text(new_token(server, uses=2) + "\n")
        wait_until(lambda: image.status()["receipt"])
    assert image.stored(cli) == lines(0, 3)

    clone = boot("clone", "b\n")
    assert "made on another machine" in clone.once().stderr
    clone.once()
    assert clone.identity["log"] != image.identity["log"]
    assert [path.parent for path in clone.state.rglob("signing-key")] == [clone.state]
    assert [path.name for path in (clone.state / "replaced").iterdir()] == ["1"]

    image.once()
    moved = boot("moved", "c\n")
    moved.config.write_text(plain)
    moved.once()
    assert moved.identity["log"] == image.identity["log"]
    assert host_of(server, moved)["blocks"] == moved.status()["blocks"]


def test_a_revoked_host_enrols_again_and_keeps_what_it_could_not_ship(
    cli: Cli, server: Server, agent: Agent, tmp_path: Path
) -> None:
    old = agent.identity
    server.api.post(f"hosts/{old['log']}/revoke", json={"reason": "a test"}).raise_for_status()
    append(agent.log, lines(0, 10))
    assert "403" in agent.once(code=2).stderr
    unshipped, token = agent.spooled(), new_token(server)
    (tmp_path / "key-on-disk").hardlink_to(agent.state / "signing-key")

    agent.refusal("enrol", "--replace", "--token", with_part(token, 1, "0" * 64))
    assert agent.identity == old
    assert any((tmp_path / "key-on-disk").read_bytes())

    aside = json.loads(agent.run("enrol", "--replace", "--token", token, "--json").stdout)[
        "replaced"
    ]
    assert not any((tmp_path / "key-on-disk").read_bytes())
    assert b"".join(map(Path.read_bytes, sorted(Path(aside, "spool").iterdir()))) == unshipped
    agent.once()
    assert (agent.identity["name"], agent.stored(cli)) == (old["name"], lines(0, 10))
    assert agent.identity["log"] != old["log"]


def test_a_block_that_rots_in_the_spool_holds_up_no_other(
    cli: Cli, server: Server, agent: Agent
) -> None:
    with relaying(server, lambda *_: (400, b"")) as url:
        agent.once("--server", url, code=2)
    oldest = min((agent.state / "spool").iterdir())
    flip(oldest, len(split_blocks(oldest.read_bytes())[0]) - 1)
    append(agent.log, lines(0, 10))
    assert "Blocks 0 to 0" in agent.once().stderr
    assert agent.stored(cli) == lines(0, 10)


def test_a_service_in_conflict_keeps_sealing(server: Server, agent: Agent) -> None:
    with (
        relaying(server, lambda *_: (409, b'{"code": "conflict"}')) as url,
        agent.running("--server", url),
    ):
        wait_until(lambda: "Shipping has ended" in agent.errors.read_text())
        append(agent.log, lines(0, 10))
        wait_until(lambda: agent.status()["offset"] == len(lines(0, 10)))


def test_keys_that_an_image_was_left_with_are_not_enrolled(server: Server, tmp_path: Path) -> None:
    host, machine_id = Agent(tmp_path / "host"), tmp_path / "host/machine-id"
    host.config.write_text('machine_id_files = ["machine-id"]\n')
    machine_id.write_text("image\n")
    spent = with_part(new_token(server), 1, "0" * 64)
    host.refusal("enrol", "--server", server.url, "--token", spent)
    baked = host.identity["log"]
    machine_id.write_text("clone\n")
    host.enrol(server, "from-an-image")
    assert host.identity["log"] != baked
