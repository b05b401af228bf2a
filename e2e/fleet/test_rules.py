"""The shipped rule sets, loaded by a real auditctl beside the running service."""

import subprocess
import time
from pathlib import Path

import pytest

from e2e.fleet.deployment import STATE, Deployment

# A 64-bit program that runs /bin/true through the 32-bit execve.
SLIPPERY_PROGRAM = r"""
void _start(void) {
    static const char path[] = "/bin/true";
    __asm__ volatile("int $0x80" : : "a"(11), "b"(path), "c"(0), "d"(0));
}
"""


@pytest.fixture(scope="module")
def added(site: Deployment) -> Deployment:
    site.guest.run(site.new_token()["command"])
    return site


@pytest.fixture(scope="module", params=["everyday", "provenance"])
def rules(added: Deployment, request: pytest.FixtureRequest) -> str:
    path = f"/usr/share/sealtrace-agent/{request.param}.rules"
    loaded = added.guest.run(f"cp {path} /etc/audit/rules.d/sealtrace.rules; augenrules --load")
    assert loaded.err == ""
    return added.guest.get(path).decode()


def test_every_rule_is_in_force(site: Deployment, rules: str) -> None:
    written = [line for line in rules.splitlines() if line.startswith(("-a", "-A", "-w"))]
    assert len(site.guest.run("auditctl -l").out.splitlines()) == len(written)


def test_a_32_bit_call_is_logged(site: Deployment, rules: str, tmp_path: Path) -> None:
    build = ["cc", "-xc", "-", "-static", "-nostdlib", "-no-pie", "-o", tmp_path / "slippery"]
    subprocess.run(build, input=SLIPPERY_PROGRAM, text=True, check=True)
    query = "auditd.data.arch:i386 and auditd.data.syscall:execve"
    before = site.count(query)
    site.guest.put(tmp_path / "slippery", "/tmp/slippery", mode=0o755)
    site.guest.run("/tmp/slippery")
    site.assert_all_is_well(f"slipped-{time.time_ns()}")
    assert site.count(query) == before + 1


def test_the_service_does_not_log_its_own_work(site: Deployment, rules: str) -> None:
    own = "process.executable:/usr/bin/sealtrace-agent and user.name:sealtrace-agent"
    # Rules are replaced one by one, so a little was logged while they changed.
    site.assert_all_is_well(f"loaded-{time.time_ns()}")
    before = site.count(own)
    site.assert_all_is_well(f"worked-{time.time_ns()}")
    assert site.count(own) == before > 0
    # A loop of any process would keep the log growing. The shell's own `read` waits unlogged.
    site.guest.wait_for("""
        size() { stat -c %s /var/log/audit/audit.log; }
        before=$(size); read -t 3 </dev/ptmx || true
        (($(size) - before < 100000))
    """)


def test_a_person_cannot_hide_behind_the_agent(site: Deployment, rules: str) -> None:
    query = (
        "process.executable:/usr/bin/sealtrace-agent and user.audit.id:1000 "
        f'and file.path:"{STATE}/identity.json"'
    )
    before = site.count(query)
    site.guest.run_as("alice", "sudo sealtrace-agent status")
    site.assert_all_is_well(f"looked-{time.time_ns()}")
    assert site.count(query) > before
