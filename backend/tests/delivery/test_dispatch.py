"""When notices go out, and how many."""

from backend.tests.alerts.findings import LOG, NOW, finding, refusing_writes, silence
from backend.tests.support import PATIENCE_SECONDS
from sealtrace.alerts import review, service
from sealtrace.alerts.announcing import announce
from sealtrace.delivery import service as channels
from sealtrace.delivery.dispatch import BURST, PACE_SECONDS, Dispatcher
from sealtrace.delivery.outbox import REPEAT_SECONDS
from sealtrace.folder import DataFolder
from sealtrace.settings import service as settings


def add(folder, hooks, name, minimum="warning"):
    request = {"name": name, "target": hooks.target(f"/{name}"), "minimum_verdict": minimum}
    channels.add_channel(folder, request)


def tick(folder, seconds=0):
    announce(folder, NOW + seconds)
    folder.shared(Dispatcher).run(NOW + seconds, PATIENCE_SECONDS)


def events(hooks, name):
    return [[(n["kind"], n["event"]) for n in body["notices"]] for body in hooks.take(f"/{name}")]


def states(folder, alert=1):
    return {d["channel"]: d["state"] for d in review.show_alert(folder, alert)["deliveries"]}


def test_repeats_wait_but_worse_news_and_good_news_do_not(folder, hooks):
    add(folder, hooks, "all")
    add(folder, hooks, "pager", "suspicious")
    settings.change(folder, {"public_url": "https://sealtrace.example.org"})
    service.raise_findings(folder, [finding(1)], now=NOW)
    assert states(folder) == {"all": "pending"}
    tick(folder)
    assert hooks.take("/all")[0]["notices"][0]["url"] == "https://sealtrace.example.org/alerts/1"
    assert states(folder) == {"all": "sent"}

    for second in (1, 2, 3):
        service.raise_findings(folder, [finding(1 + second)], now=NOW + second)
        tick(folder, second)
    assert hooks.requests == []
    tick(folder, REPEAT_SECONDS)
    assert [(n["event"], n["count"]) for n in hooks.take("/all")[0]["notices"]] == [("repeated", 4)]

    later = REPEAT_SECONDS + 1
    service.raise_findings(folder, [finding(9, verdict="suspicious")], now=NOW + later)
    tick(folder, later)
    service.clear(folder, LOG, "gap", "It was harmless.", now=NOW + later)
    tick(folder, later)
    assert events(hooks, "all") == [[("gap", "worsened")], [("gap", "cleared")]]
    assert events(hooks, "pager") == [[("gap", "raised")], [("gap", "cleared")]]


def test_a_storm_is_a_few_messages_that_miss_no_host(folder, hooks):
    add(folder, hooks, "chat")
    for second in range(10):
        logs = [f"{second}-{host}" for host in range(3)]
        service.raise_findings(folder, [silence(log=n, host=n) for n in logs], now=NOW + second)
        tick(folder, second)
    service.raise_findings(folder, [finding(verdict="tampered")], now=NOW + 10)
    tick(folder, PACE_SECONDS)
    bodies = hooks.take("/chat")
    assert [len(body["notices"]) for body in bodies] == [3] * BURST + [16]
    assert bodies[-1]["text"].startswith(
        "Sealtrace, 16 notices: 1 tampered, 15 suspicious\n`web-1`"
    )


def test_a_failing_channel_is_retried_warned_of_and_served_after_a_restart(cli, hooks):
    hooks.statuses["/down"] = 503
    with DataFolder(cli.data) as folder:
        for name in ("down", "up"):
            add(folder, hooks, name)
        service.raise_findings(folder, [finding()], now=NOW)
        tried = []
        for second in range(8):
            tick(folder, second)
            tried += [second] * len(hooks.take("/down"))
        assert tried == [0, 2, 6]
        assert states(folder) == {"down": "failing", "up": "sent"}
        assert events(hooks, "up") == [[("gap", "raised")], [("channel-failing:down", "raised")]]
        assert "HTTP 503" in service.warnings(folder)[0]["message"]
        channels.change_channel(folder, "down", {"enabled": False})
        tick(folder, 60)
        assert (service.warnings(folder), events(hooks, "down")) == ([], [])
        channels.change_channel(folder, "down", {"enabled": True})
    hooks.statuses.clear()
    with DataFolder(cli.data) as folder:
        tick(folder, 61)
        assert events(hooks, "down") == [[("gap", "raised")]]
        service.raise_findings(folder, [finding(8)], now=NOW + 62)
        channels.remove_channel(folder, "down")
        assert states(folder) == {"down": "abandoned", "up": "pending"}


def test_a_hanging_channel_delays_no_other(folder, hooks):
    for name in ("hanging", "quick"):
        add(folder, hooks, name)
    service.raise_findings(folder, [finding()], now=NOW)
    while states(folder)["quick"] == "pending":
        folder.shared(Dispatcher).run(NOW, 0.05)
    assert states(folder) == {"hanging": "pending", "quick": "sent"}
    # News that comes while a notice is on its way is not taken for sent.
    service.clear(folder, LOG, "gap", "It was harmless.", now=NOW)
    hooks.release.set()
    tick(folder)
    tick(folder)
    assert events(hooks, "hanging") == [[("gap", "raised")], [("gap", "cleared")]]


def test_everything_is_sent_once_while_the_disk_is_full(folder, hooks):
    add(folder, hooks, "chat")
    service.raise_findings(folder, [finding()], now=NOW)
    with refusing_writes(folder):
        service.warn(folder, "disk-full", "The disk is full.", "Free some space.")
        service.raise_findings(folder, [finding(kind="forged", verdict="tampered")], now=NOW)
        for second in range(3):
            tick(folder, second)
        [sent] = events(hooks, "chat")
        assert [kind for kind, _ in sent] == ["forged", "gap", "disk-full", "alerts-unstored"]
    service.unwarn(folder, "disk-full")
    tick(folder, 3)
    [sent] = events(hooks, "chat")
    assert set(sent) == {
        ("forged", "raised"),
        ("disk-full", "resolved"),
        ("alerts-unstored", "resolved"),
    }
    assert states(folder, 1) == states(folder, 2) == {"chat": "sent"}
