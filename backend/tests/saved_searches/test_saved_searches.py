import json

import pytest

from backend.tests.audit_log import AuditLog, import_texts
from backend.tests.folders import new_folder
from backend.tests.in_process import admin
from sealtrace.errors import BadInput
from sealtrace.folder import DataFolder
from sealtrace.masking.viewer import viewing_as
from sealtrace.saved_searches import service
from sealtrace.search.parameters import criteria_of


def test_saving_renaming_updating_and_deleting(folder):
    api = admin(folder)
    parameters = {"query": "curl", "from": "now-1h", "columns": "user.id,message"}
    saved = api.post("saved-searches", json={"name": " Up  loads", "parameters": parameters}).json()
    assert (saved["name"], saved["parameters"]) == ("Up loads", parameters)
    assert (
        api.post("saved-searches", json={"name": "UP LOADS", "parameters": {}}).status_code == 409
    )

    renamed = api.patch("saved-searches/1", json={"revision": 1, "name": "Uploads"}).json()
    assert renamed["parameters"] == parameters
    answers = [
        api.patch("saved-searches/1", json={"revision": revision, "parameters": {"query": "wget"}})
        for revision in (1, 2)
    ]
    assert [answer.status_code for answer in answers] == [409, 200]
    assert api.get("saved-searches").json() == {"searches": [answers[1].json()]}
    assert [api.delete("saved-searches/1").status_code for _ in range(2)] == [200, 404]
    entries = api.get("ledger", params={"kind": "saved-search"}).json()["entries"]
    assert [it["kind"].partition(".")[2] for it in entries] == ["delete", "change", "change", "add"]


def test_only_a_search_that_can_run_is_saved_and_secrets_in_it_are_masked(folder):
    for parameters, sentence in [
        ({"query": "a:("}, "Bad query"),
        ({"query": "a) or (b", "filter": '[{"field":"a"}]'}, "Bad query"),
        ({"from": "soon"}, "not a time"),
        ({"filter": '[{"field":"a or b"}]'}, "no list of filters"),
        ({"filter": "[" * 5000}, "no list of filters"),
        ({"<b>": "x"}, "leave it out"),
        ({"columns": "x" * 20_000}, "shorten it"),
    ]:
        with pytest.raises(BadInput, match=sentence):
            service.save_search(folder, {"name": "x", "parameters": parameters})
    service.save_search(folder, {"name": "x", "parameters": {"query": '"password=hunter2"'}})
    assert "hunter2" in str(service.list_searches(folder))
    with viewing_as("analyst"):
        assert "hunter2" not in str(service.list_searches(folder))


def test_a_masked_filter_is_still_a_filter(folder):
    filters = json.dumps([{"field": "process.title", "value": "sshpass\t-p hunter2"}])
    service.save_search(folder, {"name": "x", "parameters": {"filter": filters}})
    with viewing_as("analyst"):
        (search,) = service.list_searches(folder)["searches"]
    assert criteria_of(search["parameters"]).query == r'process.title:"sshpass\t-p [masked]"'


def test_filters_narrow_the_whole_query():
    filters = [
        {"field": "file.path", "value": 'a"\n*', "negated": True},
        {"field": "user.id"},
        {"field": "host.name", "value": "x", "off": True},
    ]
    criteria = criteria_of({"query": "a or b", "filter": json.dumps(filters)})
    assert criteria.query == r'(a or b) and not file.path:"a\"\n*" and user.id:*'


def test_the_command_line_saves_and_runs_a_search(local_cli):
    log = AuditLog()
    for pid in (5, 6, 7):
        log.process(pid)
    with DataFolder(new_folder(local_cli.data, with_index=True)) as folder:
        import_texts(folder, log)

    def count(*arguments):
        return local_cli.json("searches", "run", *arguments, "--count")["count"]

    local_cli.run("searches", "save", "Two", "process.pid:5 or process.pid:6", "--to", "2020")
    assert count("two") == 0
    assert count("two", "--to", "now") == 2
    assert count("two", "not process.pid:5", "--to", "now") == 1
    local_cli.run("searches", "save", "Two", "--replace")
    local_cli.run("searches", "rename", "Two", "All")
    assert count("All") == 3
    assert "All" in local_cli.text("searches", "list")
    local_cli.run("searches", "delete", "all")
    assert "No saved search is named" in local_cli.refusal("searches", "run", "All")
