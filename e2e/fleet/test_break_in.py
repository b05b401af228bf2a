"""One host's life, in order: it is added, it is maintained, and root breaks in and covers up."""

import io
import tarfile
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from backend.tests.fleet.agents import Agent, split_blocks, wait_until
from backend.tests.fleet.test_forward_security import (
    HEADER_BYTES,
    SLOT_BYTES,
    SigningState,
    private_key,
)
from e2e.fleet.deployment import STATE, Deployment

pytestmark = pytest.mark.smoke

ALERT_SECONDS = 5
# In a block, the header is followed by its signature, the key record, and the public key.
PUBLIC_KEY = slice(HEADER_BYTES + 64 + 60, HEADER_BYTES + 64 + 60 + 33)

BECAME_ROOT = "process.name:cat and process.args:/etc/shadow and user.id:0 and user.audit.id:1000"
PLANTED_JOB = 'file.path:"/etc/profile.d/update.sh" and user.audit.id:1000'


@pytest.fixture(scope="module")
def added(site: Deployment) -> Deployment:
    # With programs logged beforehand, a token in anyone's arguments would show in the log.
    site.guest.run("""
        echo '-a always,exit -F arch=b64 -S execve -k site' >/etc/audit/rules.d/site.rules
        augenrules --load
    """)
    token = site.new_token()
    shown = site.guest.run_as("alice", token["command"])
    assert "The agent of web01 is running" in shown.out
    assert "pinned key" in shown.out

    log = site.guest.get("/var/log/audit/audit.log").decode(errors="replace").lower()
    secret = token["token"].split(".")[1]
    assert 'a1="enrol"' in log
    assert secret not in log
    assert secret.encode().hex() not in log
    return site


def test_the_pasted_command_adds_the_host(added: Deployment) -> None:
    added.await_event('process.name:dpkg and host.name:web01 and process.args:"-i"')
    wait_until(lambda: (added.host()["rules"] or {}).get("count", 0) > 20)
    assert added.host()["status"] == "live"


def test_a_restart_and_a_rotation_raise_no_alert(added: Deployment) -> None:
    added.guest.run("""
        systemctl restart sealtrace-agent
        systemctl kill --kill-whom=main --signal=USR1 auditd
    """)
    added.guest.wait_for("test -e /var/log/audit/audit.log.1")
    added.assert_all_is_well("after-rotation")


@dataclass
class BreakIn:
    #: The state that the intruder found, and rolls back to.
    stolen: Agent
    #: Every block that the agent sealed before it was killed.
    blocks: list[bytes]
    #: How many of them the server held once it knew that root had broken in.
    blocks_at_entry: int


def as_intruder(site: Deployment, script: str) -> bytes:
    return site.guest.run_as("alice", f"sudo sh -e <<'END'\n{script}\nEND").stdout


def unpacked(archive: bytes, folder: Path) -> Agent:
    agent = Agent(folder)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(agent.state, filter="data")
    return agent


def steal_state(site: Deployment, folder: Path) -> Agent:
    archive = as_intruder(
        site,
        f"""
        systemctl kill --signal=STOP sealtrace-agent
        tar -C {STATE} -cf /tmp/state.tar --exclude=./spool --exclude=./reserve .
        systemctl kill --signal=CONT sealtrace-agent
        cat /tmp/state.tar
        """,
    )
    stolen = unpacked(archive, folder)
    slots = (stolen.state / "signing-key").read_bytes()
    between_two_keys = any(slots[:SLOT_BYTES]) and any(slots[SLOT_BYTES:])
    return steal_state(site, folder) if between_two_keys else stolen


@pytest.fixture(scope="module")
def break_in(added: Deployment, tmp_path_factory: pytest.TempPathFactory) -> BreakIn:
    as_intruder(added, "touch /etc/shadow; cat /etc/shadow")
    added.await_event(BECAME_ROOT)
    blocks_at_entry = added.host()["blocks"]
    stolen = steal_state(added, tmp_path_factory.mktemp("stolen"))
    as_intruder(added, "echo /tmp/.update >/etc/profile.d/update.sh")
    added.await_event(PLANTED_JOB)
    assert added.alerts() == []

    spool = as_intruder(
        added,
        f"""
        systemctl kill --signal=STOP sealtrace-agent
        tar -C {STATE} -c spool
        rm -r {STATE}/spool /var/log/audit/audit.log*
        systemctl kill --signal=KILL sealtrace-agent
        systemctl stop sealtrace-agent
        systemctl kill --kill-whom=main --signal=HUP auditd
        find {STATE} -mindepth 1 -delete
        tar -C {STATE} -xf /tmp/state.tar
        """,
    )
    blocks = split_blocks(unpacked(spool, tmp_path_factory.mktemp("spool")).spooled())
    return BreakIn(stolen, blocks, blocks_at_entry)


def seconds_to_alert(site: Deployment, challenge: Any, kind: str) -> float:
    """By the server's own records, so that this test's slowness does not count."""
    wait_until(lambda: any(alert["kind"] == kind for alert in site.alerts()))
    [alert] = (alert for alert in site.alerts() if alert["kind"] == kind)
    assert (alert["host"], alert["verdict"], alert["status"]) == ("web01", "suspicious", "open")
    raised, issued = map(datetime.fromisoformat, (alert["first_seen"], challenge["issued_at"]))
    return (raised - issued).total_seconds()


def test_the_dead_agent_is_found_by_the_next_challenge(site: Deployment, break_in: BreakIn) -> None:
    challenge = site.challenge()
    assert challenge["status"] == "failed"
    assert 0 < seconds_to_alert(site, challenge, "unanswered-challenge") <= ALERT_SECONDS


def test_the_rolled_back_agent_is_found_too(site: Deployment, break_in: BreakIn) -> None:
    as_intruder(site, "systemctl start sealtrace-agent")
    challenge = site.challenge()
    assert challenge["status"] == "failed"
    # Its first block gives it away, which may be before the challenge.
    assert seconds_to_alert(site, challenge, "conflict") <= ALERT_SECONDS
    assert site.post("verify")["verdict"] == "suspicious"


def test_the_break_in_is_on_the_server_alone(site: Deployment, break_in: BreakIn) -> None:
    assert site.guest.run("grep -rq update.sh /var/log/audit", check=False).code == 1
    for query in (BECAME_ROOT, PLANTED_JOB):
        [event] = site.get("events", query=query)["events"]
        # This checks the event's seals afresh.
        site.get(f"events/{event['event']['id']}")


def public_keys_within(content: bytes) -> set[bytes]:
    """Takes every 32 bytes for a private key, and for a seed."""
    found = set()
    for window in {content[start : start + 32] for start in range(len(content) - 31)}:
        for secret in (window, private_key(window)):
            with suppress(ValueError):
                key = ec.derive_private_key(int.from_bytes(secret), ec.SECP256R1()).public_key()
                found.add(key.public_bytes(Encoding.X962, PublicFormat.CompressedPoint))
    return found


def test_no_key_in_the_state_can_sign_an_earlier_block(site: Deployment, break_in: BreakIn) -> None:
    signer = SigningState.of(break_in.stolen)
    next_block = int.from_bytes(signer.link[:8])
    assert next_block >= break_in.blocks_at_entry

    files = (path for path in break_in.stolen.state.rglob("*") if path.is_file())
    keys = set().union(*(public_keys_within(path.read_bytes()) for path in files))
    signable = [number for number, block in enumerate(break_in.blocks) if block[PUBLIC_KEY] in keys]
    assert signable == [next_block]

    block = break_in.blocks[break_in.blocks_at_entry - 1]
    header = block[:HEADER_BYTES]
    backdated = signer.sign(header[:-8] + bytes(8), block[-int.from_bytes(header[124:128]) :])
    assert break_in.stolen.upload(site.server, backdated).json()["code"] == "forged"
    assert "tampered" in {alert["verdict"] for alert in site.alerts()}
    assert site.count(BECAME_ROOT) == 1
