"""The ledger as its writers and readers meet it."""

import json
from base64 import b64decode
from hashlib import sha256

import pytest

from backend.tests.in_process import LocalCli, admin
from sealtrace.actor import acting_as
from sealtrace.checkpoints import service as checkpoints
from sealtrace.evidence.repository import logs
from sealtrace.evidence.service import add_agent_log
from sealtrace.folder import DataFolder
from sealtrace.ledger import heads, merkle, notes
from sealtrace.ledger.ed25519 import PublicKey
from sealtrace.ledger.service import entries_of, note, record

LINE = b"type=USER_LOGIN msg=audit(1700000000.000:1): pid=1 uid=0 msg='res=success'\n"


def test_an_entry_is_undone_with_its_transaction_and_an_idle_server_adds_none(written):
    with DataFolder(written) as folder:
        before = checkpoints.latest(folder)
        with pytest.raises(ZeroDivisionError), folder.transaction() as connection:
            record(connection, "host.revoke")
            raise ZeroDivisionError
        assert checkpoints.publish(folder) == checkpoints.publish(folder) == before


def test_a_head_is_recorded_once_and_never_backwards(folder):
    with folder.transaction() as connection:
        log = add_agent_log(connection, "a" * 64, "web-1")
    for blocks in (0, 3, 3, 2, 5, "damaged"):
        with folder.transaction() as connection:
            head = json.dumps(json.loads(log.head) | {"blocks": blocks})
            connection.execute(logs.update().values(head=head))
        checkpoints.publish(folder)
    with folder.reading() as connection:
        assert [head["blocks"] for head in entries_of(connection, "log.head", log.id)] == [3, 5]
        assert heads.recorded_heads(connection) == {log.id: (5, log.last_id)}


def test_entries_are_filtered_and_paged(written):
    with DataFolder(written) as folder:
        with acting_as("user:ada (token 3)"):
            note(folder, "host.revoke", log="ab" * 32)
            note(folder, "log.head", log="ab" * 32)
        api = admin(folder)

        def numbers(**wanted):
            return [entry["number"] for entry in api.get("ledger", params=wanted).json()["entries"]]

        assert numbers(actor="user:ada") == numbers(kind="host") == numbers(log="abab") == [13]
        assert numbers(actor="user:ada", heads=True) == [14, 13]
        assert numbers(kind="hos") == numbers(to="2020") == numbers(**{"from": "now+1h"}) == []
        assert numbers(**{"from": "now-1d", "to": "now"}) == list(range(13, -1, -1))
        assert api.get("ledger?limit=5").json()["next"] == 9
        assert numbers(limit=2, before=9) == [8, 7]
        assert api.get("ledger?limit=9&before=9").json()["next"] is None
        assert "is not a time" in api.get("ledger?from=noon").json()["detail"]
        for path in ("entries/99/proof", f"entries/{10**30}/proof", "entries/-1/proof"):
            assert api.get(f"ledger/{path}").status_code == 404
        for sizes in ("old_size=-1", "old_size=9&new_size=5", f"old_size=1&new_size={10**30}"):
            assert api.get(f"ledger/consistency?{sizes}").status_code == 400


def test_an_import_and_its_export_can_be_proved_to_a_stranger(folder):
    api = admin(folder)
    (file,) = api.post("imports", files={"files": ("audit.log", LINE)}).json()["files"]
    first = notes.parse(api.get("checkpoint", headers={"Authorization": ""}).content)
    assert api.get(f"files/{file['id']}/original").content == LINE
    entries = {entry["kind"]: entry for entry in api.get("ledger?heads=true").json()["entries"]}
    assert entries["import"]["details"]["files"][0]["sha256"] == sha256(LINE).hexdigest()
    assert entries["import"]["number"] + 1 == entries["log.head"]["number"] < first.size
    assert (entries["export"]["actor"], entries["export"]["details"]["file"]) == (
        "owner",
        file["id"],
    )

    proved = api.get(f"ledger/entries/{entries['export']['number']}/proof").json()
    second = notes.parse(proved["checkpoint"]["note"].encode())
    assert second.is_signed_by(PublicKey(bytes.fromhex(api.get("ledger/key").json()["public"])))
    # The newest entry's siblings are all to its left.
    root = sha256(b"\0" + b64decode(proved["bytes"])).digest()
    for sibling in proved["proof"]:
        root = sha256(b"\1" + b64decode(sibling) + root).digest()
    assert root == second.root
    proof = list(
        map(b64decode, api.get(f"ledger/consistency?old_size={first.size}").json()["proof"])
    )
    assert merkle.is_consistent(proof, first.size, first.root, second.size, second.root)


def test_hostile_text_stays_on_its_line(written):
    with DataFolder(written) as folder, acting_as("user:a b\n"):
        note(folder, "sign-in", name='x" admin=true\n\x1b[2J\u202e\udcff' + "y" * 20_000)
    done = LocalCli(written).run("ledger", "list", "--limit", 1)
    (line,) = done.stdout.decode().splitlines()
    assert line.isascii() and line.isprintable() and len(line) < 17_000
    assert 'name="x\\" admin=true\\n' in line
    assert b"--limit 0" in done.stderr
