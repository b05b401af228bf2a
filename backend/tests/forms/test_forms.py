"""One log gives the same events and the same trace in every form, but for what docs/log-forms.md
says that the form drops."""

import re
from pathlib import Path

import pytest

from backend.tests.forms import documents, texts
from backend.tests.forms.imported import Imported, differences
from backend.tests.forms.records import Event

FORMS = texts.FORMS | documents.FORMS | documents.LAYOUTS

#: auditd's additions, which the summary quotes.
NAMES = r"(user|group)\.(.*\.)?name|file\.(owner|group)|related\.user|message"
DROPPED = {"kernel-log": NAMES, "journal-json": NAMES}


@pytest.mark.parametrize("form", sorted(FORMS.keys() - {"journal-text", "auditbeat"}))
def test_a_form_gives_the_same_events_and_trace(
    form: str, events: list[Event], clean: Imported, tmp_path: Path
) -> None:
    imported = Imported(tmp_path, FORMS[form](events))

    assert differences(clean.events, imported.events, DROPPED.get(form, "")) == {}
    assert imported.spread == clean.spread
    assert imported.report["unparsed"] == 0


def test_auditbeat_events_are_rebuilt_from_their_fields(
    events: list[Event], clean: Imported, tmp_path: Path
) -> None:
    imported = Imported(tmp_path, FORMS["auditbeat"](events))

    # Auditbeat replaces invalid UTF-8, and drops abstract socket names, prose and repeated keys.
    def is_kept(value: object) -> bool:
        return not re.search(r"\\\\x[89a-f]|odd abstract", repr(value))

    pairs = [pair for pair in zip(clean.events, imported.events, strict=True) if is_kept(pair[0])]
    assert len(pairs) > 0.95 * len(events)
    expected, found = map(list, zip(*pairs, strict=True))
    assert (
        differences(expected, found, r"file\.(owner|group)|auditd\.data\.(text|key|subj)|message")
        == {}
    )
    lost = {name for name in clean.spread - imported.spread if is_kept(name)}
    assert lost <= {"file /srv/odd/from-abstract.txt"}
    assert "rebuilt from the fields" in imported.assumptions


def test_the_journals_text_is_joined_into_events_by_order(
    events: list[Event], clean: Imported, tmp_path: Path
) -> None:
    imported = Imported(tmp_path, texts.journal_text(events))

    assert differences(clean.events, imported.events, NAMES + r"|.*\.sequence") == {}
    # These passed between two processes whose calls overlap.
    awaited = {"file /srv/odd/from-unix.txt", "file /srv/odd/from-abstract.txt"}
    assert imported.spread == clean.spread - awaited
    assert "serial is missing" in imported.assumptions


def test_a_copy_in_another_form_is_a_duplicate(
    events: list[Event], log: bytes, tmp_path: Path
) -> None:
    imported = Imported(tmp_path, log)
    for form in ("syslog-3164", "kernel-log", "laurel", "auditbeat"):
        report = imported.add(FORMS[form](events))
        assert report["duplicates"] == len(events), form

    assert imported.cli.json("search", "--count") == {"count": len(events)}


def test_a_prompt_is_reported_and_a_cut_value_is_not_believed(log: bytes, tmp_path: Path) -> None:
    cut = log[: log.index(b'exe="/usr/bin/cp"') + len(b'exe="/usr/bin/c')]
    imported = Imported(tmp_path, b"root@web01:~# cat audit.log\n" + cut)

    assert [line["line"] for line in imported.report["unparsed_lines"]] == [1]
    (event,) = imported.cli.json_lines("search", "process.name:cp")
    assert "executable" not in event["process"]
    assert "cut short" in imported.assumptions
