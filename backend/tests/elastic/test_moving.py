"""Rebuilds, moves, copies and prunings leave one index for each folder, and nothing else."""

import json
import shutil
import time

import pytest

from backend.tests.audit_log import import_texts
from backend.tests.elastic.helpers import asked, call, copies, in_kibana, indices
from backend.tests.folders import new_folder
from backend.tests.in_process import LocalCli
from backend.tests.index.live import LiveLog
from sealtrace.checkpoints import service as checkpoints
from sealtrace.doctor.cluster import cluster
from sealtrace.elastic import placement
from sealtrace.errors import BadInput, DiskFull
from sealtrace.folder import DataFolder
from sealtrace.index import indexing, service
from sealtrace.retention.service import prune
from sealtrace.settings.service import change

pytestmark = pytest.mark.elasticsearch

EVENTS = copies(2)
TEXT, ALL = b"".join(EVENTS), (len(EVENTS), [])


def test_reindex_moves_either_way_while_the_old_index_answers(folder, monkeypatch):
    import_texts(folder, TEXT)
    old, ids = folder.index.placement.prefix, [hit["_id"] for hit in in_kibana(folder)]
    save, meanwhile = indexing.save, []
    monkeypatch.setattr(indexing, "save", lambda it: (save(it), meanwhile.append(asked(folder))))
    assert service.reindex(folder, to="duckdb")["store"] == "duckdb"
    assert asked(folder) == ALL and not list(folder.path.glob("elasticsearch*"))
    with monkeypatch.context() as patch, pytest.raises(BadInput, match="No cluster is named"):
        patch.delenv("SEALTRACE_ELASTICSEARCH")
        service.reindex(folder, to="elasticsearch")
    assert service.reindex(folder, to="elasticsearch")["warnings"] == []
    assert (asked(folder), meanwhile, indices(folder, old)) == (ALL, [ALL, ALL], [])
    assert [hit["_id"] for hit in in_kibana(folder)] == ids
    assert cluster(folder, 0).status in ("ok", "warning") and "Kibana" in cluster(folder, 0).message


def test_pruning_drops_the_indices_and_a_failed_rebuild_drops_its_own(folder, monkeypatch):
    LiveLog(folder).send(TEXT, settled=True)
    checkpoints.publish(folder)
    service.catch_up(folder)
    before = indices(folder)

    def fail(_):
        raise DiskFull

    with monkeypatch.context() as patch, pytest.raises(DiskFull):
        patch.setattr(indexing, "save", fail)
        service.reindex(folder)
    assert (indices(folder), asked(folder)) == (before, ALL)
    change(folder, {"retention_days": 1})
    assert prune(folder, now=time.time() + 3 * 86400)["blocks"]
    assert not set(indices(folder)) & set(before)
    assert (call(folder, "GET", "@-*/_count")["count"], asked(folder)) == (0, (0, []))


def test_a_copy_a_clone_and_a_restored_backup_leave_the_original_alone(local_cli, tmp_path):
    with DataFolder(new_folder(local_cli.data)) as folder:
        import_texts(folder, TEXT, host="first")
        prefix = folder.index.placement.prefix
    copy, clone = (shutil.copytree(local_cli.data, tmp_path / it) for it in ("copy", "clone"))
    local_cli.run("backup", "--out", tmp_path / "backup.tar")
    LocalCli(tmp_path / "restored").run("restore", tmp_path / "backup.tar")
    restored = json.loads((tmp_path / "restored/elasticsearch.json").read_text())
    assert restored["urls"] and "owner" not in restored
    # A clone of the disk would have the same inodes.
    placement.remember(clone, placement.of_folder(local_cli.data))

    with DataFolder(local_cli.data) as original:
        import_texts(original, TEXT, host="second")
        with DataFolder(copy) as folder:
            assert asked(folder) == ALL and folder.index.placement.prefix != prefix
        with DataFolder(clone) as folder:
            assert "clone of its disk" in import_texts(folder, TEXT, host="third")["pending"]
            service.reindex(folder)
            assert asked(folder) == (2 * len(EVENTS), [])
        assert asked(original) == (2 * len(EVENTS), [])
        assert {hit["_source"]["host.name"] for hit in in_kibana(original)} == {"first", "second"}
