"""Clients that break the protocol. The broker lives on, and serves other users meanwhile."""

import pytest

from e2e.monitor.watching import HELPERS, SOCKET, Broker, User
from e2e.monitor.witnessing import assert_broker_serves, hang_a_thread, hanging_file, install


def await_no_leak(broker: Broker) -> None:
    broker.guest.run(f"""{HELPERS}
        few() {{ (($(ls -l /proc/{broker.pid}/fd | grep -c 'socket\\|/home/\\|/mnt/') < 20)); }}
        idle() {{ sealtrace-agent broker --status --json | grep -q '"connections":0'; }}
        until_true few; until_true idle
    """)


@pytest.mark.parametrize("way", ["junk", "huge", "half", "flood", "descriptors key"])
def test_a_rude_client_harms_nobody_else(broker: Broker, alice: User, bob: User, way: str) -> None:
    install(broker.guest, "rude")
    alice.run("touch key")
    rude = alice.start(f"rude {SOCKET} {way}", ready="done")
    assert_broker_serves(bob)
    rude.stop()
    await_no_leak(broker)
    assert_broker_serves(alice)


def test_descriptors_on_a_hanging_file_system_stall_only_their_sender(
    broker: Broker, alice: User, bob: User, root: User
) -> None:
    with hanging_file(root) as server:
        assert len(alice.watch("--file /mnt/hanging --on open", ": </mnt/hanging")) == 1
        assert "hangs" not in server.errors()
        hang_a_thread(alice, server)
        assert_broker_serves(bob)
    await_no_leak(broker)


def test_a_monitor_in_another_namespace_is_refused(alice: User) -> None:
    outcome = alice.run("unshare -U sealtrace-agent monitor --process exec -- true", check=False)
    assert "another pid or user namespace" in outcome.err
