"""The admin's policy, and the broker's place in the agent's service."""

import json

from e2e.fleet.deployment import STATE, Deployment
from e2e.monitor.watching import HELPERS, SOCKET, Broker, User, lines
from e2e.monitor.witnessing import assert_broker_serves, broker_status, hang_a_thread, hanging_file

KILL, SYS_PTRACE, DAC_READ_SEARCH, PERFMON, BPF = (1 << bit for bit in (5, 19, 2, 38, 39))


def refusal(user: User, options: str = "--process exec") -> str:
    outcome = user.monitor(f"{options} -- true", check=False)
    assert outcome.code == 2
    return outcome.err


def test_a_group_is_allowed_where_others_are_denied(
    broker: Broker, alice: User, bob: User, root: User
) -> None:
    broker.start(
        "version = 1\ndefault.allow = false\n[[exception]]\ngroups = ['bob']\nallow = true"
    )
    assert "allows you no monitors" in refusal(alice)
    assert_broker_serves(bob)
    assert_broker_serves(root)


def test_a_narrowed_monitor_is_told_and_sees_no_more(broker: Broker, alice: User) -> None:
    broker.start("version = 1\n[default]\noperations = ['write']\nfields = ['path']")
    outcome = alice.monitor(
        "--file . --on read,write --process exec --fields path,data -- sh -c 'echo a >b; cat b'"
    )
    assert "does not allow to watch read" in outcome.err
    assert "does not allow the field data" in outcome.err
    seen = lines(outcome.stdout)
    assert {op for line in seen for op in line["ops"]} == {"open", "write"}
    assert not any("data" in line for line in seen)


def test_a_new_policy_applies_without_ending_monitors(
    broker: Broker, alice: User, bob: User
) -> None:
    broker.start("version = 1\n")
    alice.run("touch key")
    monitor = alice.start_monitor("--file key --on open")
    broker.guest.run(f"""{HELPERS}
        echo 'default.monitors = 1' >>/run/broker.toml
        until_true grep -q 'read anew' /run/broker.log
        echo 'default.rules = "many"' >>/run/broker.toml
        faulty() {{ sealtrace-agent broker --status | grep 'line 3'; }}
        until_true faulty
    """)
    assert "quota of monitors is 1" in refusal(alice)
    assert_broker_serves(bob)
    assert 1000 in [it["uid"] for it in broker_status(broker.guest)["monitors"]]
    alice.run(": <key")
    assert len(monitor.stop()) == 1


def test_a_buffer_over_the_quota_is_refused(alice: User) -> None:
    assert "quota of events of buffer is 262144" in refusal(alice, "--process exec --buffer 300000")


def test_a_second_broker_and_a_bad_policy_are_refused(broker: Broker) -> None:
    assert "Another broker" in broker.guest.run("sealtrace-agent broker", check=False).err
    bad = "echo 'version = 7' >/run/bad.toml; sealtrace-agent broker --policy /run/bad.toml"
    assert "/run/bad.toml, line 1" in broker.guest.run(bad, check=False).err


def test_a_broker_that_becomes_another_user_still_watches_and_holds(
    broker: Broker, alice: User
) -> None:
    broker.start("version = 1", "--user sealtrace-agent")
    alice.run("touch key")
    assert len(alice.watch("--file key --on open --synchronous", "cat key")) == 1
    uid = broker.guest.run("id -u sealtrace-agent").out.strip()
    for pid in (broker.pid, f"$(pgrep -P {broker.pid})"):
        assert broker.guest.run(f"grep ^Uid /proc/{pid}/status").out.split()[1:] == [uid] * 4


def test_the_service_keeps_a_broker_running_and_each_part_has_only_its_own_rights(
    site: Deployment, broker: Broker, alice: User, root: User
) -> None:
    def capabilities(pid: str) -> int:
        return int(site.guest.run(f"grep CapPrm /proc/{pid}/status").out.split()[1], 16)

    broker.stop()
    token = site.new_token()
    url = token["command"].split("https://")[1].split("/")[0].split()[0]
    try:
        site.guest.run(f"""{HELPERS}
            rm -r /run/sealtrace
            test -e {STATE}/sealtrace-agent-format ||
                sealtrace-agent enrol --server https://{url} --token {token["token"]}
            sed -i 's/^#monitors = false/monitors = true/' /etc/sealtrace/agent.toml
            cd /usr/share/sealtrace-agent
            install -Dt /etc/systemd/system/sealtrace-agent.service.d probe.conf user-monitors.conf
            systemctl daemon-reload
            systemctl start sealtrace-agent
            until_true test -S {SOCKET} || {{ journalctl -u sealtrace-agent; false; }}
        """)
        alice.run("touch key")
        assert len(alice.watch("--file key --on open --synchronous", "cat key")) == 1
        status = json.loads(site.guest.run("sealtrace-agent status --json").out)["monitors"]
        assert capabilities("$(systemctl show -P MainPID sealtrace-agent)") == 0
        assert capabilities(status["pid"]) == KILL | SYS_PTRACE | DAC_READ_SEARCH | PERFMON | BPF
        assert capabilities(f"$(pgrep -P {status['pid']})") == KILL | SYS_PTRACE

        site.guest.run(f"kill -9 {status['pid']}")
        alice.run("until_true sealtrace-agent monitor --process exit -- true")
        with hanging_file(root) as server:
            hang_a_thread(alice, server)
            site.guest.run(f"""{HELPERS}
                systemctl stop sealtrace-agent
                test $(systemctl show -P Result sealtrace-agent) = success
                systemctl start sealtrace-agent
                until_true test -S {SOCKET}
            """)
            assert_broker_serves(root)
    finally:
        site.guest.run("""
            systemctl stop sealtrace-agent
            rm -rf /etc/systemd/system/sealtrace-agent.service.d
            sed -i 's/^monitors = true/#monitors = false/' /etc/sealtrace/agent.toml
        """)
