import pytest
from sqlalchemy.exc import IntegrityError

from backend.tests.alerts.findings import LOG, NOW, finding, ledger, refusing_writes, silence
from backend.tests.in_process import admin
from sealtrace.alerts import maintenance, raising, repository, review, service
from sealtrace.alerts.announcing import announce
from sealtrace.alerts.backlog import MAX_WAITING, RESERVE_BYTES, RESERVE_FILE
from sealtrace.errors import BadInput, Conflict
from sealtrace.folder import DataFolder

BACK = "2030-03-17T18:00:00Z"


def listed(folder, status="current"):
    return [
        (a["id"], a["status"], a["count"]) for a in review.list_alerts(folder, status)["alerts"]
    ]


def acknowledge(folder, number):
    review.acknowledge(folder, [{"id": number}], "Looked into it.", NOW)


def test_findings_group_and_a_known_one_never_comes_back(folder):
    service.raise_findings(folder, [finding(1), finding(1)], now=NOW)
    service.raise_findings(folder, [finding(1), finding(2, verdict="suspicious")], now=NOW + 60)
    service.raise_findings(folder, [finding(3), finding(3, log=None, host=None)], now=NOW + 90)
    alert = review.show_alert(folder, 1)
    assert (alert["count"], alert["verdict"], alert["blocks"]["first"]) == (3, "suspicious", 2)
    assert (alert["first_seen"][11:19], alert["last_seen"][11:19]) == ("17:46:40", "17:48:10")
    assert [o["finding"]["blocks"]["first"] for o in alert["occurrences"]] == [3, 2, 1]
    with folder.reading() as connection:
        assert service.standing(connection) == {LOG: ("suspicious", 1)}

    acknowledge(folder, 1)
    service.raise_findings(folder, [finding(1), finding(3, log=None, host=None)])
    assert listed(folder) == [(2, "open", 1), (1, "acknowledged", 3)]
    service.raise_findings(folder, [finding(4)])
    assert sorted(listed(folder, "open")) == [(2, "open", 1), (3, "open", 1)]
    actions = [entry["action"] for entry in review.show_alert(folder, 1)["history"]]
    assert actions == ["raised", "repeated", "repeated", "acknowledged"]
    assert [entry["alert"] for entry in ledger(folder, "alert.raise")] == [1, 1, 2, 3]


def test_a_harmless_silence_clears_only_itself(folder):
    service.raise_findings(folder, [silence()], "first")
    service.clear(folder, LOG, "silent", "It was a partition.")
    service.raise_findings(folder, [silence()], "first")
    assert (listed(folder), listed(folder, "all")) == ([], [(1, "cleared", 1)])

    service.raise_findings(folder, [silence(message="Killed.")], "second")
    service.end(folder, LOG, "silent", "Back, in a new run.", BACK)
    service.raise_findings(folder, [silence(message="Partitioned.")], "third")
    assert review.show_alert(folder, 2)["ended_at"] is None
    service.clear(folder, LOG, "silent", "It was a partition.")
    alert = review.show_alert(folder, 2)
    assert (alert["status"], alert["message"], alert["before"]) == ("open", "Killed.", BACK)
    assert [o["state"] for o in alert["occurrences"]] == ["cleared", "ended"]
    assert alert["ended_at"]


def test_tampering_is_never_cleared_excused_or_deleted(folder):
    request = {"hosts": ["*"], "reason": "Patching.", "duration_seconds": 600}
    maintenance.add_window(folder, request, NOW)
    service.raise_findings(folder, [finding(verdict="tampered")], now=NOW)
    service.clear(folder, LOG, "gap", "Nothing to see.")
    assert listed(folder) == [(1, "open", 1)]
    for table in ("alerts", "alert_occurrences", "alert_history", "maintenance_windows"):
        with pytest.raises(IntegrityError, match="kept for good"), folder.transaction() as database:
            database.exec_driver_sql(f"DELETE FROM {table}")


def test_a_host_cannot_grow_the_tables(folder, monkeypatch):
    monkeypatch.setattr(raising, "MAX_OCCURRENCES", 5)
    monkeypatch.setattr(repository, "MAX_HISTORY", 4)
    flood = [finding(block, message="\n" * 100_000) for block in range(0, 40, 2)]
    service.raise_findings(folder, flood)
    acknowledge(folder, 1)
    service.raise_findings(folder, flood)
    alert = review.show_alert(folder, 1)
    assert listed(folder) == [(1, "acknowledged", 20)]
    assert [o["count"] for o in alert["occurrences"]] == [15, 1, 1, 1, 1, 1]
    assert alert["occurrences"][0]["finding"]["blocks"] == {"first": 10, "last": 38}
    assert [len(alert["history"]), len(alert["message"])] == [5, 1000]
    # What was folded and acknowledged does not hide tampering between its blocks.
    service.raise_findings(folder, [finding(11, verdict="tampered")])
    assert listed(folder, "open") == [(2, "open", 1)]

    for flap in range(8):
        service.raise_findings(folder, [silence()], str(flap), now=NOW + flap)
        assert len(listed(folder, "open")) == 2
        service.clear(folder, LOG, "silent", "It was a partition.", now=NOW + flap)
    assert [count for _, _, count in listed(folder, "cleared")] == [4, 1, 1, 1, 1]


def test_findings_outlast_a_full_disk_and_a_restart(cli):
    with DataFolder(cli.data) as folder:
        announce(folder)
        with refusing_writes(folder):
            for _ in range(2):
                service.raise_findings(folder, [finding(block) for block in range(30)])
            service.raise_findings(folder, [finding(99, verdict="tampered")])
            service.raise_findings(folder, [silence()], "a")
            service.clear(folder, LOG, "silent", "It was a partition.")
            announce(folder)
            shown = review.list_alerts(folder, warnings=True)
        assert (shown["alerts"], len(shown["unstored"])) == ([], MAX_WAITING + 2)
        assert [warning["kind"] for warning in shown["warnings"]] == ["alerts-unstored"]
    assert (cli.data / RESERVE_FILE).stat().st_size == RESERVE_BYTES
    with (cli.data / RESERVE_FILE).open("ab") as reserve:
        reserve.write(b'\n{"version": 1, "change": {"action": "raise"}}\n{"vers')
    with DataFolder(cli.data) as folder:
        assert listed(folder, "all") == [(1, "open", MAX_WAITING + 1), (2, "cleared", 1)]
        assert review.show_alert(folder, 1)["verdict"] == "tampered"
    assert (cli.data / RESERVE_FILE).read_bytes().strip() == b""


def test_acknowledging_over_http(folder):
    api = admin(folder)
    service.raise_findings(folder, [finding(1), finding(2), silence()])
    service.warn(folder, "spool-filling", "The spool is 90% full.", "Mend the link.", LOG, "web-1")
    assert "warnings" not in api.get("alerts").json()
    assert api.get("alerts?warnings=true").json()["warnings"][0]["host"] == "web-1"
    service.unwarn(folder, "spool-filling", LOG)
    assert api.get("alerts?warnings=true&limit=0").json() == {
        "alerts": [],
        "total": 2,
        "open": {"gaps": 1, "suspicious": 1, "tampered": 0},
        "unstored": [],
        "warnings": [],
    }
    one = {"alerts": [{"id": 1}]}
    assert api.post("alerts/acknowledge", json=one | {"reason": " \n"}).status_code == 400
    assert api.get(f"alerts/{10**30}").status_code == 404
    assert api.delete("alerts/1").status_code in (404, 405)

    body = {"reason": "Power cut.", "alerts": [{"id": 2}, {"id": 1, "count": 1}]}
    refusal = api.post("alerts/acknowledge", json=body)
    assert (refusal.status_code, refusal.json()["code"]) == (409, "unseen-occurrences")
    assert len(listed(folder, "open")) == 2
    body["alerts"][1]["count"] = 2
    done = api.post("alerts/acknowledge", json=body).json()["alerts"]
    assert {(a["acknowledged_by"], a["reason"]) for a in done} == {("owner", "Power cut.")}
    assert [entry["count"] for entry in ledger(folder, "alert.acknowledge")] == [1, 2]
    assert api.post("alerts/acknowledge", json=one | {"reason": "Again."}).status_code == 409


def test_a_window_covers_its_hosts_from_now_until_it_is_ended(folder):
    request = {"hosts": ["db-*", "web-1"], "reason": "Patching.", "ends_at": "2030-03-17T20:00+01"}
    assert not service.in_maintenance(folder, "db-7", NOW)
    window = maintenance.add_window(folder, {**request, "starts_at": "2030-03-01"}, NOW)
    assert (window["state"], window["ends_at"]) == ("active", "2030-03-17T19:00:00Z")
    assert [service.in_maintenance(folder, h, NOW) for h in ("DB-7", "web-1", "web-10")] == [
        1,
        1,
        0,
    ]
    assert not service.in_maintenance(folder, "db-7", NOW - 1)

    maintenance.end_window(folder, 1, NOW + 60)
    assert [service.in_maintenance(folder, "db-7", NOW + s) for s in (59, 60)] == [True, False]
    assert maintenance.list_windows(folder, NOW + 61) == {"windows": []}
    assert maintenance.list_windows(folder, NOW + 61, past=True)["windows"][0]["ended_by"]
    assert len(ledger(folder, "maintenance.add") + ledger(folder, "maintenance.end")) == 2
    with pytest.raises(Conflict):
        maintenance.end_window(folder, 1, NOW + 90)
    for wrong in (
        {"hosts": []},
        {"hosts": ["a,b"]},
        {"reason": ""},
        {"ends_at": "soon"},
        {"ends_at": "2030-03-01"},
        {"ends_at": "2031-01-01"},
        {"ends_at": None},
        {"duration_seconds": 5},
        {"ends_at": None, "duration_seconds": 10**400},
    ):
        with pytest.raises(BadInput):
            maintenance.add_window(folder, {**request, **wrong}, NOW)


def test_the_command_line(local_cli):
    with DataFolder(local_cli.data) as folder:
        service.raise_findings(folder, [finding(1, message="\x1b[2J"), finding(2)])
    [alert] = local_cli.json("alerts", "list")["alerts"]
    assert (alert["host"], alert["verdict"]) == ("web-1", "gaps")
    shown = local_cli.text("alerts", "show", 1)
    assert "Still provable: Every stored block." in shown
    assert "\\u001b[2J" in shown
    assert "alert 1 on web-1" in local_cli.text("alerts", "acknowledge", "1:2", "--reason", "Seen.")
