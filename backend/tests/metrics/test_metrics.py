import re

from prometheus_client.parser import text_string_to_metric_families

from backend.tests.alerts.findings import LOG, finding
from backend.tests.in_process import admin
from backend.tests.support import ROOT
from sealtrace.alerts import service
from sealtrace.checkpoints.service import publish
from sealtrace.delivery.service import add_channel
from sealtrace.errors import StorageFailure
from sealtrace.fleet.schemas import Host
from sealtrace.metrics import service as metrics


def scrape(api):
    families = text_string_to_metric_families(api.get("metrics").raise_for_status().text)
    return {
        (sample.name.removeprefix("sealtrace_"), *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }


def test_the_servers_figures_outlast_a_broken_part(folder, monkeypatch):
    target = {"kind": "syslog", "host": "127.0.0.1"}
    add_channel(folder, {"name": "siem", "target": target})
    service.raise_findings(folder, [finding(verdict="tampered")])
    service.warn(folder, "disk-full", "The disk is full.", "Free some space.")
    size, api = publish(folder).size, admin(folder)
    figures = scrape(api)
    assert [figures["alerts_open", verdict] for verdict in ("gaps", "tampered")] == [0, 1]
    assert figures["warnings", "disk-full"] == figures["deliveries_pending", "siem"] == 1
    assert figures["checkpoint_entries",] == figures["ledger_entries",] == size
    assert figures["index_lag_blocks",] == 0
    assert api.get("metrics", headers={"Authorization": ""}).status_code == 401

    rules = re.findall("expr: .*", (ROOT / "docs/alerts.md").read_text())
    documented = set(re.findall(r"sealtrace_(?!host_|scrub_)(\w+)", "\n".join(rules)))
    assert documented <= {name for name, *_ in figures}

    def broken(_):
        raise StorageFailure("The index is damaged.")

    monkeypatch.setattr(metrics.index, "lag", broken)
    figures = scrape(api)
    assert figures["metrics_failed", "index"] == figures["alerts_open", "tampered"] == 1


def test_a_hosts_figures_leave_out_what_is_not_known(folder, monkeypatch):
    name = 'web"} 1\nforged_metric{a="'
    host = dict.fromkeys(Host.__annotations__) | {"name": name, "log": LOG, "blocks": 9}
    host |= {"status": "silent", "assurance": "software", "verdict": "suspicious"}
    host |= {"last_block_at": "2030-03-17T17:46:40.000Z"}
    monkeypatch.setattr(metrics, "list_hosts", lambda _: {"hosts": [host]})
    figures = scrape(admin(folder))
    own = {key[0]: value for key, value in figures.items() if name.replace("\n", r"\n") in key}
    assert own == {
        "host_info": 1,
        "host_verdict": 2,
        "host_blocks_total": 9,
        "host_last_block_timestamp_seconds": 1_900_000_000,
    }
    assert (figures["hosts", "silent"], figures["hosts", "live"]) == (1, 0)
