"""Each source beside a real kernel and auditd. The tests share one guest, and run in order."""

import json
import re
import struct
import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

import pytest

from backend.tests.fleet.agents import GAP, LINE, RULES, records_in, wait_until
from backend.tests.support import ROOT
from e2e.fleet.deployment import STATE, Deployment

LOG = "/var/log/audit/audit.log"
VARIED_RULES = ROOT / "collectors/agent/src/kernel/fixtures/varied.rules"
SPOOL_FULL, AUDIT_BACKLOG, STREAM_MISSED = 1, 2, 6
DAC_READ_SEARCH, AUDIT_CONTROL = 1 << 2, 1 << 30
WORK = """
cat /etc/shadow $'odd\\nname' 2>/dev/null || true
sudo true
/bin/echo $(seq 3000) >/dev/null
"""


class Host:
    def __init__(self, site: Deployment) -> None:
        self.site, self.guest, self.run = site, site.guest, site.guest.run
        self.log = site.host()["log"]
        self.marks = 0

    def use(self, source: str, settings: str = "") -> None:
        self.guest.put(f'source = "{source}"\n{settings}'.encode(), "/etc/sealtrace/agent.toml")
        active = "yes" if source == "plugin" else "no"
        self.run(f"""
            sed -i 's/^active.*/active = {active}/' /etc/audit/plugins.d/sealtrace.conf
            auditctl --signal HUP
            systemctl restart sealtrace-agent""")

    def records(self, kind: int) -> list[bytes]:
        blocks = self.site.host()["blocks"]
        segments = sorted((self.site.cli.data / "evidence" / self.log).glob("*.seg"))
        found = (record for path in segments for record in records_in(path.read_bytes(), blocks))
        return [record for its_kind, record in found if its_kind == kind]

    def gaps(self, cause: int | None = None) -> list[int]:
        """Their counts; -1 is unknown."""
        gaps = (struct.unpack_from(">Hq", gap) for gap in self.records(GAP))
        return [lost for its_cause, lost in gaps if cause in (None, its_cause)]

    def settings(self) -> Any:
        return json.loads(self.records(RULES)[-1])

    def mark(self) -> bytes:
        """Returns once all that has happened so far is on the server."""
        self.marks += 1
        text = b"text=mark%dx" % self.marks
        self.run(f"auditctl -m mark{self.marks}x")
        wait_until(lambda: time.sleep(0.3) or any(text in line for line in self.records(LINE)))
        return text

    def assert_sealed_as_logged(self, since: bytes) -> None:
        until = self.mark()
        logged = self.run(f"cat $(ls -r {LOG}*)").stdout.split(b"\n")
        sealed, logged = (
            kernel_records(lines, since, until) for lines in (self.records(LINE), logged)
        )
        assert logged.total() > 20
        assert (logged - sealed, sealed - logged) == (Counter(), Counter())

    def status_of(self, pid: str) -> dict[str, str]:
        text = self.run(f"cat /proc/{pid}/status", check=False).out
        rows = (row.split(":", 1) for row in text.splitlines())
        return {name: value.strip() for name, value in rows}

    @property
    def pid(self) -> str:
        return self.run("systemctl show -P MainPID sealtrace-agent").out.strip()


def kernel_records(lines: list[bytes], since: bytes, until: bytes) -> Counter[bytes]:
    """Without what auditd adds, or says itself."""
    first, last = (next(n for n, line in enumerate(lines) if m in line) for m in (since, until))
    raw = (line.split(b"\x1d")[0].rstrip() for line in lines[first:last])
    return Counter(line for line in raw if not line.startswith(b"type=DAEMON_"))


@pytest.fixture(scope="module")
def host(site: Deployment) -> Iterator[Host]:
    site.guest.run(site.new_token()["command"])
    site.guest.put(VARIED_RULES, "/root/varied.rules")
    site.guest.run("auditctl -D; auditctl -R /root/varied.rules")
    yield Host(site)
    print(site.guest.run("journalctl -u sealtrace-agent -o cat").out)


def test_the_sealed_rules_are_those_in_force(host: Host) -> None:
    listed = host.run("auditctl -l").out.splitlines()
    assert len(listed) == len(VARIED_RULES.read_text().splitlines())
    wait_until(lambda: len(host.settings()["rules"]) == len(listed))
    status = dict(row.split()[:2] for row in host.run("auditctl -s").out.splitlines())
    settings = host.settings()
    assert settings["rules"] == listed
    for name in ("enabled", "failure", "pid", "rate_limit", "backlog_limit", "backlog_wait_time"):
        assert settings[name] == int(status[name])


@pytest.mark.parametrize("source", ["multicast", "plugin", "file"])
def test_a_source_gives_auditds_records_through_restarts(host: Host, source: str) -> None:
    since = host.mark()
    host.use(source)
    host.guest.run_as("alice", WORK)
    host.run("systemctl stop sealtrace-agent; auditctl --signal USR1")
    host.guest.run_as("alice", WORK)
    host.run("systemctl start sealtrace-agent; auditctl --signal HUP")
    host.guest.run_as("alice", WORK)
    host.assert_sealed_as_logged(since)

    host.run("systemctl restart auditd; auditctl -D; auditctl -R /root/varied.rules")
    since = host.mark()
    host.guest.run_as("alice", WORK)
    host.assert_sealed_as_logged(since)

    # A stream's lines are its own, and not the log's by way of filling in.
    host.run(f"mv {LOG} /root/moved.log" if source != "file" else "true")
    host.mark()
    host.run(f"mv /root/moved.log {LOG}" if source != "file" else "true")
    assert (host.gaps(), host.site.alerts()) == ([], [])


@pytest.mark.parametrize("source", ["multicast", "plugin"])
def test_a_reboot_loses_nothing(host: Host, source: str) -> None:
    host.use(source)
    since = host.mark()
    host.guest.reboot()
    host.assert_sealed_as_logged(since)
    assert (host.gaps(), host.site.alerts()) == ([], [])


def test_only_the_needed_capabilities_remain(host: Host) -> None:
    def assert_confined(pid: str, kept: int) -> None:
        for task in host.run(f"ls /proc/{pid}/task").out.split():
            # A thread that resolves a name is soon gone.
            if not (status := host.status_of(f"{pid}/task/{task}")) and task != pid:
                continue
            sets = [int(status[f"Cap{name}"], 16) for name in ("Prm", "Eff", "Inh", "Amb", "Bnd")]
            assert (sets, status["NoNewPrivs"]) == ([kept, kept, 0, 0, 0], "1")
            assert "0" not in status["Uid"].split() + status["Gid"].split()
        # The files of a process that is not dumpable belong to root.
        assert host.run(f"stat -c %u /proc/{pid}/mem").out == "0\n"

    def assert_both_confined(pid: str) -> None:
        assert_confined(pid, DAC_READ_SEARCH)
        assert_confined(host.run(f"cat /proc/{pid}/task/{pid}/children").out.strip(), AUDIT_CONTROL)

    host.use("multicast")
    assert_both_confined(host.pid)
    host.run(f"""
        systemctl stop sealtrace-agent
        chown -R root: {STATE}
        systemd-run -u as-root -p Type=notify sealtrace-agent run --user sealtrace-agent""")
    host.mark()
    assert_both_confined(host.run("systemctl show -P MainPID as-root").out.strip())
    host.run("systemctl stop as-root; systemctl start sealtrace-agent")


def test_the_log_fills_in_for_an_overrun_socket(host: Host) -> None:
    since = host.mark()
    host.run(f"""
        auditctl -a always,exit -F arch=b64 -S umask -k storm
        kill -STOP {host.pid}
        until awk '$2 == 9 && $9 > 0 {{ dropped = 1 }} END {{ exit !dropped }}' /proc/net/netlink
        do for round in $(seq 1000); do umask 022; done; done
        kill -CONT {host.pid}""")
    host.assert_sealed_as_logged(since)
    assert host.gaps() == []
    assert int(host.status_of(host.pid)["VmHWM"].split()[0]) < 50_000


def test_a_backlog_overflow_is_a_gap_with_the_kernels_count(host: Host) -> None:
    overflow = """
        auditctl -b 8 --backlog_wait_time 0
        daemon=$(pgrep -x auditd)
        kill -STOP $daemon
        for round in $(seq 500); do umask 022; done
        kill -CONT $daemon
        auditctl -b 8192 --backlog_wait_time 60000"""
    for script in (
        overflow,
        f"systemctl stop sealtrace-agent\n{overflow}\nsystemctl start sealtrace-agent",
    ):
        before = sum(host.gaps(AUDIT_BACKLOG))
        host.run(script)
        host.mark()
        [lost] = map(int, re.findall(r"^lost (\d+)", host.run("auditctl -s").out, re.MULTILINE))
        assert lost > before
        wait_until(lambda lost=lost: sum(host.gaps(AUDIT_BACKLOG)) >= lost)
        assert sum(host.gaps(AUDIT_BACKLOG)) == lost
    assert host.site.post("verify")["verdict"] == "gaps"


def test_locked_rules_hinder_nothing(host: Host) -> None:
    host.run("auditctl -e 2; systemctl restart sealtrace-agent")
    since = host.mark()
    host.guest.run_as("alice", WORK)
    host.assert_sealed_as_logged(since)
    assert host.settings()["enabled"] == 2
    # auditctl has a name of its own for this one 32-bit call.
    listed = host.run("auditctl -l").out.replace("sys_kexec_load", "kexec_load")
    assert host.settings()["rules"] == listed.splitlines()


def test_what_happened_unheard_and_unlogged_is_counted(host: Host) -> None:
    host.mark()
    before = host.gaps(STREAM_MISSED)
    host.run(f"""
        systemctl stop sealtrace-agent
        for round in $(seq 100); do umask 022; done
        sleep 1; rm {LOG}*
        systemctl start sealtrace-agent""")
    wait_until(lambda: host.gaps(STREAM_MISSED) != before)
    assert 100 <= host.gaps(STREAM_MISSED)[-1] < 200


def test_on_a_full_disk_challenges_are_still_answered(host: Host) -> None:
    host.run(f"""
        systemctl stop sealtrace-agent
        mv {STATE} /root/state; mkdir {STATE}
        mount -t tmpfs -o size=24m tmpfs {STATE}
        cp -a /root/state/. {STATE}; rm -f {STATE}/reserve""")
    host.use("multicast", "keep_hours = 0")
    host.guest.wait_for(f"test -s {STATE}/reserve")
    host.mark()
    host.run(f"cat /dev/zero >{STATE}/filler", check=False)
    host.run("for round in $(seq 1000); do umask 022; done")
    host.mark()
    assert host.site.challenge()["status"] == "passed"
    host.run(f"test ! -e {STATE}/reserve; rm {STATE}/filler")
    host.guest.wait_for(f"test -s {STATE}/reserve")
    assert host.gaps(SPOOL_FULL) == []
