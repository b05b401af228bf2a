"""The paper's examples, as the package installs them."""

import shlex

import pytest

from e2e.monitor.watching import User, lines

EXAMPLES = "/usr/lib/sealtrace-agent/monitors"
# It serves whatever path it is asked for.
WEB_SERVER = r"""
use IO::Socket::INET;
my $door = IO::Socket::INET->new(LocalAddr => "127.0.0.1:8080", Listen => 5, ReuseAddr => 1);
warn "Serving\n";
while (my $caller = $door->accept) {
    next if fork;
    my ($path) = <$caller> =~ /GET (\S+)/;
    1 while <$caller> =~ /\S/;
    open my $page, "<", "/var/www$path";
    print $caller "HTTP/1.0 200 OK\r\n\r\n", <$page>;
    exit;
}
"""


@pytest.mark.smoke
def test_theft_of_a_pgp_key(alice: User) -> None:
    key = f"{alice.home}/.gnupg/private-keys-v1.d/A1.key"
    alice.run(f"mkdir -p $(dirname {key}); echo secret >{key}; echo hi >.gnupg/gpg.conf")
    alice.write(
        "game", "cat .gnupg/gpg.conf; ln -s .gnupg/priv*/A1.key score; cp score loot; exit 7"
    )

    played = alice.monitor(f"--spec {EXAMPLES}/pgp-key.toml -- sh game", check=False)

    assert (played.code, played.err) == (7, "hi\n")
    events = lines(played.stdout)
    assert {(event["command"], event["path"], event["uid"]) for event in events} == {
        ("cp", key, 1000)
    }
    assert events[0]["action"] == "open"
    assert events[0]["inode"] == int(alice.run(f"stat -c %i {key}").out)


def test_a_web_server_that_leaves_its_folder(alice: User) -> None:
    alice.guest.put(b"welcome\n", "/var/www/index.html")
    server = alice.start(f"perl -e {shlex.quote(WEB_SERVER)}", ready="Serving")
    monitor = alice.start_monitor(f"--spec {EXAMPLES}/web-server.toml --pid {server.pid}")

    assert alice.run("curl -s 127.0.0.1:8080/index.html").out == "welcome\n"
    assert "root:" in alice.run("curl -s --path-as-is 127.0.0.1:8080/../../etc/passwd").out

    assert {(event["command"], event["path"]) for event in monitor.stop()} == {
        ("perl", "/etc/passwd")
    }


def test_all_outgoing_connections(root: User, alice: User, bob: User) -> None:
    everyones, own = (
        user.start_monitor(f"--spec {EXAMPLES}/connections.toml") for user in (root, alice)
    )

    alice.run("(: >/dev/tcp/127.0.0.1/7001) || true; : >/dev/udp/127.0.0.2/7002")
    bob.run("(: >/dev/tcp/::1/7003) || true")

    alices = [(1000, "127.0.0.1", 7001, 6), (1000, "127.0.0.2", 7002, 17)]
    for monitor, expected in (everyones, [*alices, (1001, "::1", 7003, 6)]), (own, alices):
        keys = ("uid", "address", "port", "protocol")
        assert [tuple(map(event.get, keys)) for event in monitor.stop()] == expected


def test_a_logged_folder(alice: User) -> None:
    hour = int(alice.run("date -u +%-H").out)
    now, later = ([(hour + start) % 24, (hour + start + 2) % 24] for start in (0, 12))
    alice.run("mkdir -p books/2026; echo 1 >books/2026/ledger")
    alice.write(
        "policy.toml",
        f"""allow = [
            {{ programs = ["/bin/cat"], on = ["read"] }},
            {{ programs = ["/bin/tee"], on = ["write"], uids = [1000], hours = {now} }},
            {{ programs = ["/bin/head"], hours = {later} }},
            {{ programs = ["/bin/tail"], uids = [1001] }},
            {{ programs = ["/bin/chmod"], on = ["read"] }},
        ]""",
    )
    logger = alice.start(f"{EXAMPLES}/logged-folder books policy.toml", ready="Watching")

    alice.run("""
        cd books/2026
        cat ledger; echo 2 | tee -a ledger
        head ledger; tail ledger; chmod 600 ledger
        cp /bin/od ~/cat; ~/cat ledger >/dev/null
        rm ledger
    """)

    logger.await_output('"delete"')
    opens_and_changes = [event for event in logger.stop() if event["action"] != "read"]
    assert [(event["command"], event["action"]) for event in opens_and_changes] == [
        ("head", "open"),
        ("tail", "open"),
        ("chmod", "chmod"),
        ("cat", "open"),
        ("rm", "delete"),
    ]
    assert opens_and_changes[3]["program_inode"] == int(alice.run("stat -c %i cat").out)


def test_the_logged_folders_own_policy_is_sound_and_a_bad_one_is_refused(alice: User) -> None:
    alice.start(
        f"{EXAMPLES}/logged-folder . {EXAMPLES}/logged-folder.policy.toml", ready="Watching"
    )
    alice.write("bad.toml", "[[allow]]\nhours = [9, 25]")
    refused = alice.run(f"{EXAMPLES}/logged-folder . bad.toml", check=False)
    assert refused.code == 2
    assert "line 2: hours run from 0 to 24" in refused.err


def test_a_scheduled_task_that_did_not_run(alice: User) -> None:
    alice.run("printf '#!/bin/sh\\nexit $1\\n' >backup; chmod +x backup")
    patient, strict = (
        alice.start(f"{EXAMPLES}/missed-task backup {seconds}", ready="Watching")
        for seconds in (3600, 2)
    )

    alice.run("./backup 0; cat backup; ./backup 1 || true")

    patient.await_output("failed")
    assert [line["task"] for line in patient.stop()] == ["succeeded", "failed"]
    alice.run(
        f"missed() {{ grep -A1 failed {strict.files}.out | grep -q missed; }}; until_true missed"
    )
