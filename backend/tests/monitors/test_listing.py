"""The list of each host's monitors."""

from backend.tests.fleet.simulated import RECOVERY
from backend.tests.monitors.records import HIT, REPORT, MadeUp
from sealtrace.monitors import following


def listed(site, host, **wanted):
    answer = site.api.get("monitors", params={"host": host.name, **wanted})
    return answer.raise_for_status().json()


def columns(site, host, *names, **wanted):
    return [tuple(it[name] for name in names) for it in listed(site, host, **wanted)["monitors"]]


def test_a_monitor_is_listed_from_its_start_to_its_end(site, host):
    sealed, counted = MadeUp(owner=0), MadeUp("mail", seal=False)
    mail = {"ops": ["connect"], "network": "::/0", "ports": [25, 25], "droppable": True}
    host.send(sealed.start(), counted.start(mail, processes="process 9"), sealed.hit())
    host.send(sealed.hit(), counted.report(hits=70, dropped=3, lost=3, enabled=False))
    assert columns(site, host, "name", "owner_name", "state", "hits", "sealed_hits", "dropped") == [
        ("pgp key", "root", "running", 2, 2, 0),
        ("mail", "alice", "disabled", 70, 0, 3),
    ]
    assert columns(site, host, "processes", "watches", state="losing") == [
        ("process 9", ["connecting to any address, port 25 (droppable)"])
    ]
    for wanted in ({"owner": "alice"}, {"owner": "1000"}, {"text": "PORT 25"}, {"offset": 1}):
        assert columns(site, host, "name", **wanted) == [("mail",)]
    assert columns(site, host, "name", text="%") == []

    host.send(counted.end(hits=71, dropped=3))
    assert columns(site, host, "name") == [("pgp key",)]
    assert columns(site, host, "hits", "reason", state="ended") == [(71, "its owner closed it")]
    host.seen.assert_calm()


def test_a_monitor_is_not_called_running_once_its_host_is_gone(site, host):
    host.send(MadeUp().start())
    host.is_running = False
    site.wait(100)
    assert columns(site, host, "state") == [("unknown",)]
    host.start(RECOVERY)
    host.send(MadeUp("next").start())
    assert columns(site, host, "state", "reason", state="all") == [
        ("running", None),
        ("ended", "the agent did not stop cleanly"),
    ]


def test_one_users_churn_pushes_out_nobody_elses(site, host):
    roots, bobs, running = MadeUp(owner=0), MadeUp(owner=1001), MadeUp("lasting")
    host.send(roots.start(), roots.end(), bobs.start(), bobs.end(), running.start())
    for _ in range(following.BATCH + 3):
        host.seal(*(record for it in (MadeUp(), MadeUp()) for record in (it.start(), it.end())))
    host.send(running.report(unlisted=1000))
    answer = listed(site, host, state="all")
    owners = [it["owner"] for it in answer["monitors"]]
    assert [owners.count(owner) for owner in (0, 1001, 1000)] == [1, 1, 1 + 50]
    assert [it["monitors"] for it in answer["unlisted"]] == [1000 + 70 - 50]


def test_what_an_intruder_seals_breaks_nothing(site, host):
    odd = MadeUp(alert=True)
    host.send(
        (HIT, b"\xff{"),
        (REPORT, b"[" * 100_000),
        odd.report(hits=2**63),
        odd.report(time=2**62),
        MadeUp("x”, seen by root's monitor “y", alert=True).hit(),
        odd.hit(path="/\x1b[2J\n"),
    )
    assert columns(site, host, "hits", "processes", "started_at") == [(1, None, None)]
    [alert] = site.api.get("monitors/alerts", params={"log": host.seen.log}).json()["alerts"]
    assert alert["message"].isprintable()
    found = site.api.get("events", params={"query": f"host.name:{host.name}"}).json()
    assert "5 records from the probe or a monitor" in found["warnings"][0]
    for wanted in ({"limit": 1001}, {"offset": 2**70}, {"state": "odd"}):
        assert site.api.get("monitors", params=wanted).status_code in (400, 422)


def test_the_commands_work_without_a_server(own_site, local_cli):
    host, monitor = own_site.add_host("web01"), MadeUp(alert=True)
    host.send(monitor.start(), monitor.hit())
    own_site.stop()
    row = " ".join(local_cli.text("monitors", "list").splitlines()[1].split())
    assert row.startswith("web01 alice (uid 1000) pgp key running sealed, alerting 1 0 0 all proc")
    assert "1 hit for alice (uid 1000)" in local_cli.text("monitors", "alerts")
    assert local_cli.json("monitors", "acknowledge", 1, "--reason", "a backup")["open"] == 0
    assert "uid 1000" in local_cli.text("monitors", "mute", "--owner", 1000, "--reason", "noisy")
    assert local_cli.json("monitors", "unmute", 1) == local_cli.json("monitors", "mutes")
    assert "no mute 1" in local_cli.refusal("monitors", "unmute", 1)
