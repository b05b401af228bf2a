"""Exhibits of logs that hosts sealed: key chains, supporting records, times, and what is gone."""

import errno
import time
from datetime import datetime

import pytest

from backend.tests.authority import Authority, serving, settings_of
from backend.tests.evidence.logs import Host, flip, segment
from backend.tests.exhibits.checked import exhibit, named, preview, refusal
from backend.tests.fleet import simulated
from backend.tests.fleet.simulated import RECOVERY, RULES, START, lifecycle
from backend.tests.in_process import admin
from backend.tests.index.test_probe_records import match, packed, referents, write
from sealtrace.backup.declaring import declare
from sealtrace.checkpoints import service as checkpoints
from sealtrace.exhibits import service
from sealtrace.ingest import commits
from sealtrace.ledger import notes
from sealtrace.ledger.key import server_key
from sealtrace.ledger.service import note
from sealtrace.retention.service import prune
from sealtrace.settings.service import change

LINE_PART, POSITION, GAP, CALL, REDUCTION, CHECKPOINT = 2, 7, 8, 12, 16, 5


def event(serial):
    return b"type=USER msg=audit(1740000000.000:%d): pid=1 msg='mark-%d-'\n" % (serial, serial)


def gap(detail):
    return GAP, (1).to_bytes(2) + (3).to_bytes(8) + detail


def rules(name):
    return RULES, b'{"rules": ["-w /%b"]}' % name


@pytest.fixture(autouse=True)
def no_gathering(monkeypatch):
    monkeypatch.setattr(commits, "GATHER_SECONDS", 0)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with simulated.running_site(tmp_path_factory.mktemp("hosts") / "data") as running:
        yield running


def idle(host, blocks):
    for _ in range(blocks):
        host.seal()
    host.ship().raise_for_status()


def seal_checkpoint(host, checkpoint=None):
    checkpoint = checkpoint or checkpoints.publish(host.site.folder)
    host.send(lifecycle(CHECKPOINT, checkpoint.note.encode()))


def test_a_selection_has_its_key_chain_and_what_was_in_force(site, tmp_path):
    host = site.add_host()
    host.send(rules(b"replaced"), (REDUCTION, b'{"version": 1, "act": "load"}'), gap(b"too-early"))
    host.send(rules(b"first"), event(1))
    idle(host, 40)
    host.send(event(2), event(3))
    host.send(gap(b"between"), event(4))
    host.start(RECOVERY)
    host.send(rules(b"unused"), rules(b"second"))
    idle(host, 70)
    host.send(event(5), gap(b"too-late"), rules(b"later"))
    made = exhibit(site.api, tmp_path, query=f"host.name:{host.name} and event.sequence:(3 or 5)")

    assert made.text == event(3) + event(5)
    kinds = ["REDUCTION", "RULES", "LINE", "GAP", "LIFECYCLE", "RULES", "LINE"]
    assert [it["kind_name"] for it in made.records] == kinds
    assert all(map(made.reveals, ("/first", "/second", "between")))
    absent = ("mark-1-", "mark-2-", "mark-4-", "/replaced", "/unused", "/later", "too-early")
    assert list(filter(made.reveals, (*absent, "too-late"))) == []
    [log] = made.result["logs"]
    assert (log["assurance"], log["host"], len(log["gaps"])) == ("software", host.name, 2)
    # Blocks 31 and 95 hand over.
    assert log["times"][-1]["block"] > 95
    assert {block["latest"]["by"] for block in log["times"]} == {"server"}


def test_rules_from_before_a_start_are_not_in_force(site):
    host = site.add_host()
    host.send(rules(b"old"))
    host.start(START)
    host.send(event(1))
    page = preview(site.api, {"query": f"host.name:{host.name}"})["page"]
    assert [it["kind"] for it in page] == ["LINE"]


def test_a_probes_entry_brings_only_what_it_refers_to(site, tmp_path):
    host = site.add_host()
    other = 11, packed(2, 1, 8, 1, 56, 0o100644, 0, 0, 0, 0, b"/unrelated", 0)
    host.send(*referents(), other, write(1), match(2, 9), write(40), (CALL, b"malformed-call"))
    own = f"host.name:{host.name} and "
    made = exhibit(site.api, tmp_path, query=own + "sealtrace.reconstructed:true")

    assert [it["kind_name"] for it in made.records] == ["REFERENT"] * 3 + ["TEMPLATE", "MATCH"]
    assert made.records[-1]["reconstructed"]["instances"] == 9
    assert made.result["notes"] == []
    assert not made.reveals("/unrelated")
    # The index's warning quotes it.
    assert b"malformed-call".hex().upper() in " ".join(made.made["warnings"])
    assert not made.reveals("malformed-call")

    wanted = {"query": own + "event.sequence:40"}
    *needed, call = preview(site.api, wanted)["page"]
    assert (len(needed), "syscall=1 " in call["text"]) == (3, True)
    threadless = preview(site.api, {**wanted, "withhold": named(needed[1:2])})
    assert "able to read 1 shown record" in " ".join(threadless["warnings"])
    hidden = exhibit(site.api, tmp_path, **wanted, withhold=named([call]))
    assert (hidden.result["records"], hidden.result["withheld"]) == (0, 4)
    assert not hidden.reveals("/bin/ctrl")


def position(offset):
    return POSITION, b'{"file": {"offset": %d, "fingerprint": "unsalted"}}' % offset


def test_a_position_that_hashes_a_withheld_line_is_withheld_too(site):
    host = site.add_host()
    secret, filler = b"the pin is 4711\n", b"." * 1022 + b"\n"
    in_stream = POSITION, b'{"file": null, "stream": {"last": {"digest": "unsalted"}}}'
    host.send(filler, b"\n", position(1024))
    host.send(secret, position(1040), in_stream, filler, position(2063))
    host.send(b"\n", position(2064), in_stream)
    # The next file has it in its first KiB, which each of its positions hashes.
    host.send(position(0), filler, secret, filler, filler, position(3085))
    host.send(b"\n", position(1))
    wanted = {"range": {"host": host.name}}
    withhold = named(preview(site.api, wanted, text="the pin is")["page"])
    page = preview(site.api, {**wanted, "withhold": withhold})["page"]
    withheld = [bool(it["withheld"]) for it in page if it["kind"] == "POSITION"]
    assert withheld == [False, True, True, True, False, False, False, True, False]


def test_a_long_line_is_extracted_whole_but_not_across_a_gap(site, tmp_path):
    host = site.add_host()
    host.send((LINE_PART, b"one "), position(4))
    host.send(b"line\n", (LINE_PART, b"cut"), gap(b"rotated"), b"another\n")
    made = exhibit(site.api, tmp_path, range={"host": host.name})
    assert made.text == b"one line\ncut\nanother\n"


def test_an_intruders_spelling_of_a_checkpoint_stops_no_exhibit(site, tmp_path):
    host = site.add_host()
    spellings = (
        lambda note: f"{note}— too-short AAAA\n",
        lambda note: f"{note}— a+b AAAAAAAA\n",
        # It differs only in base64's spare bits.
        lambda note: f"{note[:-3]}{chr(ord(note[-3]) + 1)}=\n",
    )
    for serial, spelled in enumerate(spellings):
        host.send(event(serial))
        sealed = spelled(checkpoints.publish(site.folder).note)
        host.send(lifecycle(CHECKPOINT, sealed.encode()))
    assert exhibit(site.api, tmp_path, range={"host": host.name}).text.count(b"mark-") == 3


def test_only_a_few_are_made_at_once_and_a_failure_leaves_nothing(site, monkeypatch):
    host, answers = site.add_host(), []
    host.send(event(1))

    def ask_again(*_):
        answers.append(site.api.post("exhibits", json={"range": {"host": host.name}}))
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(service, "render_report", ask_again)
    for _ in range(2):
        assert "disk is full" in refusal(site.api, 507, range={"host": host.name})
    assert [it.status_code for it in answers] == [503, 507] * 2
    assert "making 2 other exhibits" in answers[0].json()["detail"]
    assert list(site.folder.path.glob("exhibit*")) == []


def test_stamps_bound_a_record_on_both_sides(tmp_path):
    def seconds(bound):
        assert bound["by"] == "authority"
        return datetime.fromisoformat(bound["time"]).timestamp()

    with simulated.running_site(tmp_path / "data") as site, serving(Authority(tmp_path)) as tsa:
        host = site.add_host()
        site.api.patch("stamps/authority", json=settings_of(tsa)).raise_for_status()
        site.api.post("stamps").raise_for_status()
        seal_checkpoint(host)
        idle(host, 3)
        sealed_at = time.time()
        host.send(event(1))
        idle(host, 40)
        site.api.post("stamps").raise_for_status()
        host.send(event(2))
        tsa.answer = lambda _: (500, b"")
        asked = len(tsa.queries)
        stamped = exhibit(site.api, tmp_path, query="event.sequence:1")
        whole = exhibit(site.api, tmp_path, range={"host": host.name})

    assert len(tsa.queries) == asked
    block = stamped.result["logs"][0]["times"][-1]
    assert seconds(block["earliest"]) <= sealed_at <= seconds(block["latest"])
    assert {stamp["status"] for stamp in stamped.result["stamps"]} == {"valid"}
    assert (stamped.made["stamped"], stamped.made["warnings"]) == (True, [])
    assert whole.text == event(1) + event(2)
    assert whole.result["logs"][0]["times"][-1]["latest"]["by"] == "server"
    assert not whole.made["stamped"]
    assert "sealtrace stamps now" in whole.made["warnings"][0]


def test_a_revoked_keys_records_are_left_out(site, tmp_path):
    host = site.add_host()
    host.send(event(1))
    host.send(event(2))
    host.seen.revoke(from_block=2).raise_for_status()
    made = exhibit(site.api, tmp_path, range={"host": host.name})

    assert made.text == event(1)
    assert {"host.revoke", "alert.raise"} <= {it["kind"] for it in made.ledger}
    assert "revokedfromblock2on" in made.report
    only = f"host.name:{host.name} and event.sequence:2"
    assert "revoked from block 2 on" in refusal(site.api, 404, query=only)


def test_a_checkpoint_of_another_history_is_not_passed_over(site):
    host = site.add_host()
    seal_checkpoint(host, notes.sign(server_key(site.folder), 0, 2, bytes(32)))
    host.send(event(1))
    assert "does not lead on" in refusal(site.api, 409, query=f"host.name:{host.name}")


def test_a_checkpoint_that_a_restore_dropped_dates_nothing(folder, tmp_path):
    host = Host(folder)
    note(folder, "host.enrol", log=host.log, host="web-1")
    size = checkpoints.publish(folder).size
    dropped = notes.sign(server_key(folder), 0, size + 1, bytes(32))
    host.send(1, lifecycle(CHECKPOINT, dropped.note.encode()))
    declare(folder, "put back a snapshot")
    with admin(folder) as api:
        made = exhibit(api, tmp_path, query="")
    assert made.result["logs"][0]["times"][0]["earliest"] is None
    assert "restore" in {it["kind"] for it in made.ledger}


def test_pruned_lost_and_damaged_blocks(folder, tmp_path, monkeypatch):
    host = Host(folder)
    note(folder, "host.enrol", log=host.log, host="web-1")
    host.send(40)
    change(folder, {"retention_days": 1})
    assert prune(folder, now=time.time() + 3 * 86400)["blocks"] == 40
    host.send(2)
    with admin(folder) as api:
        rest = exhibit(api, tmp_path, range={"log": host.log})
        assert rest.result["logs"][0]["range"] == {"first": 40, "last": 41}
        assert "40 records" in " ".join(rest.made["warnings"])
        assert "log.prune" in {it["kind"] for it in rest.ledger}
        assert "pruned" in refusal(api, 404, range={"log": host.log, "last": 39})

        host.seal(60)
        host.send_past_hole()
        assert "records 40 to 41, 102 to 102" in refusal(api, 409, range={"log": host.log})
        around = exhibit(api, tmp_path, query="")
        assert [it["record"] for it in around.records] == [40, 41, 102]
        assert any("Any gaps" in warning for warning in around.made["warnings"])

        # Or the report would meet the bad signature before the finished zip is checked.
        monkeypatch.setattr(service, "render_report", lambda *_: b"")
        stored = segment(folder.path, host.log).with_stem("000000000102")
        for offset, cause in ((-1, "is damaged"), (300, "its own check gave `tampered`")):
            flip(stored, offset)
            assert cause in refusal(api, 500, range={"log": host.log, "first": 102})
            flip(stored, offset)
        assert len(api.get("exhibits").json()["exhibits"]) == 2
