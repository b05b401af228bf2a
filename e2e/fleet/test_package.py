"""The package, the unit and the install script, on one guest, in the order of a host's life."""

import re

import pytest

from e2e.fleet.deployment import STATE, Deployment

UNIT = "sealtrace-agent.service"
CAP_DAC_READ_SEARCH = 1 << 2


def is_installed(site: Deployment) -> bool:
    return site.guest.run("test -e /usr/bin/sealtrace-agent", check=False).code == 0


def main_pid(site: Deployment) -> int:
    return int(site.guest.run(f"systemctl show --value -p MainPID {UNIT}").out)


def test_a_server_with_another_key_is_told_nothing(site: Deployment) -> None:
    command = re.sub(r"sha256//\S+", f"sha256//{'A' * 43}=", site.new_token()["command"])
    refused = site.guest.run(command, check=False)
    assert (refused.code, is_installed(site)) == (90, False)
    assert "pinned public key" in refused.err


def test_a_host_that_the_server_has_no_package_for_is_told_so(site: Deployment) -> None:
    site.guest.put(b"#!/bin/sh\necho riscv64\n", "/usr/local/bin/uname", mode=0o755)
    refused = site.guest.run(site.new_token()["command"], check=False)
    site.guest.run("rm /usr/local/bin/uname")
    assert (refused.code, is_installed(site)) == (2, False)
    assert "has no sealtrace-agent_VERSION_riscv64.deb; build it with" in refused.err


@pytest.fixture(scope="module")
def command(site: Deployment) -> str:
    """It has been run once, under locked rules."""
    site.guest.run("auditctl -e 2")
    pasted = site.new_token()["command"]
    assert "The audit rules are locked" in site.guest.run(pasted).err
    return pasted


def test_running_the_command_again_changes_nothing(site: Deployment, command: str) -> None:
    before = (main_pid(site), site.host()["log"])
    for again in (command, site.new_token()["command"]):
        assert "enrolled already" in site.guest.run(again).err
    assert (main_pid(site), site.host()["log"]) == before


def test_the_service_is_confined(site: Deployment, command: str) -> None:
    assert site.guest.run(f"systemd-analyze verify --man=no {UNIT}").err == ""
    lines = site.guest.get(f"/proc/{main_pid(site)}/status").decode().splitlines()
    status = {name: value.split() for name, value in (line.split(":", 1) for line in lines)}
    assert "0" not in status["Uid"]
    assert int(status["CapPrm"][0], 16) == CAP_DAC_READ_SEARCH
    assert (status["NoNewPrivs"], status["Seccomp"]) == (["1"], ["2"])


def test_a_reboot_loses_nothing_and_loads_the_rules(site: Deployment, command: str) -> None:
    site.guest.run(f"""
        systemd-run --remain-after-exit -p DefaultDependencies=no -p Conflicts=shutdown.target \
            -p 'Before={UNIT} shutdown.target' -p After=auditd.service \
            -p 'ExecStop=auditctl -m after-the-agent-stopped' true
    """)
    site.guest.reboot()
    assert "-k programs" in site.guest.run("auditctl -l").out.replace("-F key=", "-k ")
    site.assert_all_is_well("after-reboot")
    assert site.count("after-the-agent-stopped") == 1

    log = site.guest.get("/var/log/audit/audit.log")
    stamps = set(re.findall(rb"msg=audit\(([0-9.:]+)\)", log))
    site.assert_all_is_well("after-counting")
    assert site.count("") >= len(stamps)


def test_an_upgrade_restarts_it_and_keeps_the_settings(site: Deployment, command, package) -> None:
    before = main_pid(site)
    site.guest.put(package, "/tmp/agent.deb")
    site.guest.run("echo 'keep_hours = 1' >>/etc/sealtrace/agent.toml; dpkg -i /tmp/agent.deb")
    assert main_pid(site) not in (0, before)
    assert site.guest.get("/etc/sealtrace/agent.toml").endswith(b"keep_hours = 1\n")
    site.assert_all_is_well("after-upgrade")


def test_purging_keeps_the_state_for_a_later_install(site: Deployment, command: str) -> None:
    assert f"{STATE} is kept" in site.guest.run("dpkg --purge sealtrace-agent").out
    assert (main_pid(site), is_installed(site)) == (0, False)
    site.guest.run("test ! -e /etc/sealtrace; auditctl -m while-purged")

    # This time as on a host without dpkg, which gets the .tgz.
    site.guest.run("mv /usr/bin/dpkg /usr/bin/dpkg.away")
    assert "enrolled already" in site.guest.run(site.new_token()["command"]).err
    site.assert_all_is_well("after-reinstall")
    site.await_event("while-purged")


def test_a_killed_agent_comes_back_with_a_gap(site: Deployment, command: str) -> None:
    site.guest.run(f"kill -9 {main_pid(site)}; auditctl -m while-dead")
    site.await_event("while-dead")
    assert site.post("verify")["verdict"] == "gaps"
