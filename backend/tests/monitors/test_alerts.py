"""Alerts on hits: enough to be heard, and no way for a user to bury the admin in them."""

import sqlalchemy as sa

from backend.tests.monitors.records import KEY, MadeUp
from sealtrace.delivery.outbox import outbox
from sealtrace.forwarding import alerts as forwarded
from sealtrace.index.service import reindex


def alerts(site, host, **wanted):
    answer = site.api.get("monitors/alerts", params={"log": host.seen.log, **wanted})
    return answer.raise_for_status().json()["alerts"]


def found(site, query):
    return site.api.get("events/count", params={"query": query}).raise_for_status().json()["count"]


def test_hits_join_one_alert_until_it_is_acknowledged(own_site):
    site, monitor, quiet = own_site, MadeUp(alert=True), MadeUp("quiet")
    # No job runs here, so nothing is sent.
    target = {"kind": "webhook", "url": "https://hooks.invalid/"}
    site.api.post("channels", json={"name": "hook", "target": target}).raise_for_status()
    host = site.add_host("web01")
    host.send(monitor.start(), quiet.start(), monitor.hit(), quiet.hit())
    host.send(monitor.hit(action="exec", arguments=["login", "--password", "hunter2"]))
    site.stop()
    site.start()
    reindex(site.folder)

    [alert] = alerts(site, host)
    assert alert["message"] == f"cat ran {KEY}, seen by alice's monitor “pgp key”"
    assert (alert["count"], found(site, alert["query"])) == (2, 2)
    assert site.api.get(f"events/{alert['event']}").json()["event"]["event"]["action"] == "executed"
    with site.folder.reading() as connection:
        [notice] = connection.scalars(sa.select(outbox.c.notice))
    assert (notice["verdict"], notice["kind"], notice["count"]) == ("warning", "monitor", 2)
    assert notice["facts"]["Owner"] == "alice (uid 1000)"
    [document] = forwarded.after(site.folder, {}, None, "server").documents
    assert (document["event"]["action"], document["host"]) == ("monitor.raise", {"name": "web01"})

    seen = {"alerts": [alert["id"]], "reason": "a backup"}
    site.api.post("monitors/alerts/acknowledge", json=seen).raise_for_status()
    assert site.api.post("monitors/alerts/acknowledge", json=seen).status_code == 409
    host.send(monitor.hit())
    both = alerts(site, host, acknowledged=True)
    assert [(it["status"], found(site, it["query"])) for it in both] == [
        ("open", 1),
        ("acknowledged", 2),
    ]
    host.seen.assert_calm()


def test_many_monitors_names_and_uids_make_few_alerts_and_roots_come_first(site, host):
    host.send(*(MadeUp(name, owner=0, alert=True).hit() for name in ("shadow", "sudoers")))
    host.send(*(MadeUp(name, alert=True).hit() for name in ("shadow", "root", *"abcdefgh")))
    for _ in range(2):
        host.send(*(MadeUp(owner=uid, alert=True).hit() for uid in range(100_000, 100_100)))
    listed = alerts(site, host)
    assert {(it["owner"], it["name"], it["count"]) for it in listed[:2]} == {
        (0, "shadow", 1),
        (0, "sudoers", 1),
    }
    of_users = {it["owner"]: it["count"] for it in listed[2:]}
    assert of_users == {1000: 10, None: 192} | dict.fromkeys(range(100_000, 100_004), 2)


def test_a_muted_users_hits_are_still_counted(site, host):
    alices, bobs, roots = (MadeUp(owner=owner, alert=True) for owner in (1000, 1001, 0))

    def mute(**request):
        return site.api.post("monitors/mutes", json={"host": host.name, "reason": "x", **request})

    def counts_after_hits():
        host.send(alices.hit(), bobs.hit(), roots.hit())
        return {it["owner"]: it["count"] for it in alerts(site, host)}

    mute(owner=1000).raise_for_status()
    assert counts_after_hits() == {1001: 1, 0: 1}
    made = mute().json()["mutes"]
    assert counts_after_hits() == {1001: 1, 0: 2}
    listed = site.api.get("monitors", params={"host": host.name}).json()["monitors"]
    assert {(it["hits"], it["muted"]) for it in listed if it["owner"]} == {(2, True)}
    refused = mute(), mute(owner=0), mute(owner=2**64), mute(host="nowhere")
    assert [answer.status_code for answer in refused] == [409, 400, 400, 404]
    for it in made:
        site.api.delete(f"monitors/mutes/{it['id']}").raise_for_status()
    assert counts_after_hits() == {1000: 1, 1001: 2, 0: 3}
    assert len(site.ledger("monitor.mute")) == len(site.ledger("monitor.unmute")) == 2
