"""The probe's binary records, written here by `docs/probe-format.md`."""

import json

from backend.tests.audit_log import START_MILLIS, import_texts
from backend.tests.index.live import LiveLog
from backend.tests.index.periodic import definition, step
from sealtrace.index import service
from sealtrace.ingest.service import accept_blocks
from sealtrace.scrub.comparison import compare_index
from sealtrace.search.service import Criteria, count_events, find_events, get_event

X86_64 = 0xC000003E
TEMPLATE, TEXT = definition([step("write", 3, size=8, result=8)] * 2)


def packed(*values):
    """Postcard, for unsigned numbers and byte strings. A signed number is given doubled."""
    out = bytearray()
    for value in values:
        number = len(value) if isinstance(value, bytes) else value
        while number > 127:
            out.append(number & 127 | 128)
            number >>= 7
        out += bytes([number]) + (value if isinstance(value, bytes) else b"")
    return bytes(out)


def referents(text=TEXT):
    names = b"", b"ctrl", b"/bin/ctrl", b"ctrl"
    return [
        (11, packed(0, 1, 0, 2 * START_MILLIS * 10**6)),
        (11, packed(1, 0, 7, 8, 1, 7, *[0] * 10, *names, 1, b"/", *[1] * 6, b"plc")),
        (11, packed(2, 0, 8, 1, 55, 0o100644, 0, 0, 0, 0, b"/dev/port3", 0)),
        (14, bytes.fromhex(TEMPLATE) + packed(text.encode())),
    ]


def write(serial):
    place = serial, 2 * serial * 10**6, 2 * 1500
    return 12, packed(*place, 0, X86_64, 1, 0, 1, 6, 0, 6, 0, 16, 0, 1, 16, 0)


def match(serial, instances):
    head = packed(serial, 2 * serial * 10**6, 2 * 10**6, 0, X86_64)
    return 15, head + bytes.fromhex(TEMPLATE) + packed(2, 1, 6, 0, instances)


def send(log, records):
    block = log.sealer.seal(records, False)
    assert accept_blocks(log.folder, log.id, block).outcome == "stored"
    service.follow(log.folder)


def find(folder, query=""):
    return [json.loads(each) for each in find_events(folder, Criteria(query), 100).documents]


def test_calls_and_matches_are_searchable_at_once(folder):
    log = LiveLog(folder, "plc")
    send(log, [*referents(), write(1), match(2, 5)])
    send(log, [*referents(), match(3, 1), write(6)])
    assert len(find(folder, "process.thread.id:8 and file.path:/dev/port3")) == 14

    observed = find(folder, "event.duration:1500")
    assert [event["event"]["sequence"] for event in observed] == [1, 6]
    detail = get_event(folder, observed[0]["event"]["id"])
    assert detail["binary"]
    assert detail["event"]["event"]["original"][0].startswith("type=SYSCALL msg=audit(")
    assert [record["text"] for record in detail["records"]] == [
        f"binary record of kind {kind}: {sealed.hex().upper()}"
        for kind, sealed in [*referents()[:3], write(1)]
    ]

    expanded = find(folder, "not event.duration:*")
    assert len(expanded) == 12
    assert not any("duration" in event["event"] for event in expanded)
    assert len(get_event(folder, expanded[-1]["event"]["id"])["records"]) == 5
    assert compare_index(folder) == ([], [])


def test_the_decoded_lines_import_alike_without_advice_on_audit_rules(folder):
    send(LiveLog(folder, "plc"), [*referents(), write(1), write(2)])
    lines = [line for event in find(folder) for line in event["event"]["original"]]
    report = import_texts(folder, "".join(f"{line}\n" for line in lines).encode(), host="copy")
    assert report["hosts"][0]["blind_spots"] == []
    assert len(find(folder, "host.name:copy and process.thread.id:8 and event.duration:1500")) == 2


def test_malformed_records_and_false_definitions_are_reported(folder):
    forged = referents(TEXT.replace("port3", "port4"))
    send(LiveLog(folder, "plc"), [*forged, write(1), (12, b"\xff"), match(2, 5)])
    answer = count_events(folder, Criteria())
    assert answer["count"] == len(find(folder)) == 2
    unexpanded, malformed = answer["warnings"]
    assert "1 template match of plc" in unexpanded
    assert "1 record from the probe or a monitor on plc" in malformed
    assert "binary record of kind 12: FF" in malformed
