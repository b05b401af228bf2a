"""What the report says, as it is read back from the PDF."""

import json
from hashlib import sha256

import pytest

from backend.tests.exhibit_vectors import records, samples
from backend.tests.exhibit_vectors.exhibits import Exhibit
from backend.tests.exhibit_vectors.logs import Log
from backend.tests.exhibit_vectors.records import Record
from backend.tests.exhibit_vectors.seals import SERVER
from backend.tests.exhibits.reports import VECTORS, Report, of_exhibit, of_vector
from sealtrace import _engine
from sealtrace.errors import StorageFailure
from sealtrace.exhibits.report import Citation, Inference, periods
from sealtrace.exhibits.report.facts import Bound, Period, Source
from sealtrace.exhibits.report.phrases import long_time
from sealtrace.fingerprints import fingerprint


@pytest.fixture(scope="module")
def hosts() -> tuple[Exhibit, Report]:
    """A host's range, with a gap, a match, a withheld password and two inferences."""
    ledger = samples.new_ledger()
    log = samples.enrolled(ledger)
    log.append(records.start(), records.rules(), records.checkpoint(ledger.checkpoint().note))
    log.append(
        records.line(3, "EXECVE", 'argc=2 a0="mysql" a1="-phunter2"'),
        records.line(4, "USER_CMD", "pid=7 uid=0 msg='cmd=\"whoami\" res=success'"),
        records.gap(17),
        records.text_template(),
        records.text_match(5),
    )
    ledger.head(log)
    ledger.add("hold.add", log=log.id.hex(), reason="the lawsuit")
    ledger.add("keys.export", sha256="7b" * 32)
    ledger.add("host.revoke", log=log.id.hex(), from_block=9)
    extract = log.extract(range(8), withheld=[3])
    extract.range = {"first": 3, "last": 7}
    exhibit = Exhibit(ledger, [extract])
    inferred = [
        Inference("The password was hunter2.", "A trace", [Citation(log.id.hex(), 3)]),
        Inference("Then root looked around.", "A trace", [Citation(log.id.hex(), 4)]),
    ]
    reasons = ["It holds a password."]
    return exhibit, of_exhibit(exhibit, inferred=inferred, withheld_because=reasons)


@pytest.fixture(scope="module")
def imported() -> Report:
    """One line that `ausearch -i` printed in Berlin, and a chunk of the file."""
    ledger = samples.new_ledger()
    log = Log("an import", ledger.clock, SERVER)
    line = b"type=USER_CMD msg=audit(19/02/25 21:25:11.250:311) : pid=7 uid=root \n"
    log.append(Record(records.LINE, line), Record(4, b"another line with hunter2"))
    file = {"path": "audit.txt", "records": {"start": 0, "end": 2}}
    clock = {"timezone": "Europe/Berlin", "date_order": "dmy"}
    manifest = {
        "version": 1,
        "options": clock,
        "files": [file | {"sha256": "5a" * 32, "size": 1234, "sealed_as": "chunks"}],
        "sources": [file | {"clock": clock}],
        "skipped": [],
        "warnings": [],
    }
    log.append(Record(records.MANIFEST, json.dumps(manifest).encode()))
    ledger.admit(log, "db-1")
    return of_exhibit(Exhibit(ledger, [log.extract(range(3))]))


def test_page_one_answers_a_judges_questions(hosts: tuple[Exhibit, Report]) -> None:
    exhibit, report = hosts
    for words in (
        "7 records from an activity log of the computer web-1",
        "sealed on the computer itself",
        "on the operator's word",
        "1 record is withheld",
        "report 1 gap",
        "recorded 1 incident",
        "10 events are reconstructed",
        "1 statement is inferred",
        "This report is not the proof",
        fingerprint(sha256(exhibit.key.public).digest()),
    ):
        assert words in report.page(0)


def test_each_section_has_its_facts(hosts: tuple[Exhibit, Report]) -> None:
    exhibit, report = hosts
    assert "3\u20137" in report.part("What the exhibit shows")
    assert "-w /etc/shadow" in report.part("How the records were acquired")
    assert "5 17 The agent's spool was full" in report.part("Gaps and withheld records")
    assert "It holds a password." in report.part("Gaps and withheld records")
    assert "reason: the lawsuit" in report.part("Chain of custody")
    assert "What a withheld record says" in report.part("What this exhibit does not prove")
    assert "That nothing was left out" not in report.text
    for digest in exhibit.extract.log.id, b"\x7b" * 32:
        assert fingerprint(digest) in report.part("How to check this exhibit")


def test_observed_reconstructed_and_inferred_items_stay_apart(
    hosts: tuple[Exhibit, Report],
) -> None:
    _, report = hosts
    marks = {
        "Observed events": "whoami",
        "Reconstructed events": "ctrl",
        "Inferred statements": "Then root looked around. Log 0: 4",
    }
    for heading, own in marks.items():
        assert [mark for mark in marks.values() if mark in report.part(heading)] == [own]


def test_nothing_gives_a_withheld_record_away(
    hosts: tuple[Exhibit, Report], imported: Report
) -> None:
    _, report = hosts
    assert "A withheld record may be part of this event" in report.part("Observed events")
    assert "3 Withheld" in report.part("The records")
    assert "resting on withheld records: 1 statement" in report.part("Inferred statements")
    assert "hunter2" not in report.text + imported.text


def test_an_import_claims_no_more_than_it_proves(imported: Report) -> None:
    assert "only when a copy of the log was given to the server" in imported.page(0)
    assert "this is a selection" in imported.page(0)
    assert "Not proved." in imported.page(0)
    assert "Where an imported log came from" in imported.part("What this exhibit does not prove")
    acquired = imported.part("How the records were acquired")
    assert "audit.txt, 1,234 bytes" in acquired
    assert "5a" * 32 in acquired


def test_printed_times_are_read_in_the_imports_zone(imported: Report) -> None:
    assert "2025-02-19 20:25:11.250" in imported.part("Observed events")


def test_the_certification_is_a_draft_that_claims_no_check(imported: Report) -> None:
    draft = imported.part("Draft certification")
    for words in "902(13)", "902(14)", "902(11)", "28 U.S.C. § 1746", "The imported files.":
        assert words in draft
    assert "under penalty of perjury that the foregoing is true and correct" in draft
    assert "verified" not in draft
    assert "DRAFT: NOT SIGNED" in imported.page(len(imported.reader.pages) - 1)
    assert "DRAFT" not in imported.page(2)


def test_provable_times_are_the_verifiers() -> None:
    folder = VECTORS / "times-by-authority"
    result = _engine.verify_exhibit(folder / "exhibit.zip", (folder / "trust.json").read_bytes())
    block = json.loads(result)["logs"][0]["times"][1]
    earliest, latest = (block[end]["time"][:-1].replace("T", " ") for end in ("earliest", "latest"))
    report = of_vector(folder.name)
    table = report.part("When the records were sealed")
    assert f"{earliest} time stamp {latest} time stamp" in table
    assert f"{earliest} time stamp not proved" in table
    assert f"no earlier than {earliest} (time stamp) and by {latest}" in report.part("The records")
    assert "Not proved for every record" in report.page(0)


def test_joined_rows_claim_no_more_than_any_of_them() -> None:
    def period(index: int, by: Source, has_earliest: bool = True) -> Period:
        earliest = Bound(time=f"2030-01-0{index}", by="authority") if has_earliest else None
        latest = Bound(time=f"2030-02-0{index}", by=by)
        return Period(first=index, last=index, earliest=earliest, latest=latest, clock=None)

    each = [period(1, "server"), period(2, "authority"), period(3, "authority", False)]
    first, second = periods.at_most([*each, period(4, "authority")], 2)
    assert first["earliest"] == {"time": "2030-01-01", "by": "authority"}
    assert first["latest"] == {"time": "2030-02-02", "by": "server"}
    assert (second["first"], second["last"], second["earliest"]) == (3, 4, None)
    assert long_time("2030-01-31T23:59:59.001Z", round_up=True) == "1 February 2030, 00:00:00 UTC"


def test_parts_that_do_not_verify_get_no_report() -> None:
    with pytest.raises(StorageFailure, match=r"would not verify\. Record \d+"):
        of_vector("record-changed-re-signed")
