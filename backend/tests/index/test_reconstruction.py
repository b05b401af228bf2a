"""A match is one row, yet every answer is as if its events were stored."""

import json
from collections import Counter
from random import Random

import pytest

from backend.tests.audit_log import START_MILLIS, import_texts
from backend.tests.index.live import LiveLog, portions
from backend.tests.index.periodic import History, definition, line, match, step
from backend.tests.search.oracle import Queries, flatten
from sealtrace.errors import NotFound
from sealtrace.index import service
from sealtrace.scrub.comparison import compare_index
from sealtrace.search.service import (
    Criteria,
    count_events,
    count_over_time,
    find_events,
    get_event,
)
from sealtrace.search.table import print_events

STEPS = [step("write", 3, size=8, result=8), step("read", 4, result="positive")]
#: What no expanded event has, or not each, and what tells two imports apart.
NOT_KEPT = (
    *("@timestamp", "event.id", "event.sequence", "auditd.sequence", "auditd.data.a"),
    *("auditd.data.exit", "host.", "sealtrace.", "process.entity_id"),
)


def count(folder, query="", **times):
    return count_events(folder, Criteria(query, **times))["count"]


def documents(folder, query="", page_size=5000):
    found, after = [], None
    while True:
        page = find_events(folder, Criteria(query), page_size, after)
        found += map(json.loads, page.documents)
        if not (after := page.next):
            return found


def calls(events):
    return Counter(
        (event["process"]["pid"], event["auditd"]["data"]["syscall"]) for event in events
    )


def boots(report):
    return [
        (boot["events"], boot["missing_serials"], boot["last_serial"])
        for boot in report["hosts"][0]["boots"]
    ]


def test_a_reduced_log_answers_as_the_full_one(folder):
    for seed in range(3):
        history = History(Random(seed))
        import_texts(folder, history.full(), host=f"full{seed}")
        report = import_texts(folder, history.reduced()[0], host=f"reduced{seed}")
        assert (report["events"], boots(report)) == (300, [(300, 0, 300)])
        assert report["reconstructed"] > 200

        full = list(map(flatten, documents(folder, f"host.name:full{seed}")))
        kept = [{f: v for f, v in event.items() if not f.startswith(NOT_KEPT)} for event in full]
        queries = Queries(kept, seed)
        for _ in range(8):
            query, _ = queries.query(depth=2)
            if "*:" not in query and all(part[0] != '"' for part in query.split("(") if part):
                both = {
                    count(folder, f"host.name:{h}{seed} and ({query})") for h in ("full", "reduced")
                }
                assert len(both) == 1, query
        reduced = map(flatten, documents(folder, f"host.name:reduced{seed}"))
        shown = [{f: v for f, v in event.items() if f in queries.values} for event in reduced]
        assert sorted(map(str, shown)) == sorted(map(str, kept))


def test_queries_and_pages_agree_with_the_expanded_documents(folder):
    import_texts(folder, History(Random(5), length=120).reduced(most_merged=12)[0])
    events = documents(folder)
    assert len({event["event"]["id"] for event in events}) == 120
    assert documents(folder, page_size=23) == events

    flat = list(map(flatten, events))
    queries = Queries(flat, seed=5)
    cases = [case for field in ("event.id", "auditd.data.a2") for case in queries.clauses(field)]
    cases += [queries.clause(field) for field in ("event.sequence", "auditd.data.a1", "event.end")]
    named = next(event["event.id"][0] for event in flat if event["event.id"][0].endswith("-1-1"))
    cases += [
        (f"not event.id:{named}", lambda event: event["event.id"] != [named]),
        ("event.id:*-2-*", lambda event: "-2-" in event["event.id"][0]),
        ("not event.sequence:*", lambda event: "sealtrace.reconstructed" in event),
    ]
    for query, test in cases:
        assert count(folder, query) == sum(map(test, flat)), query


def test_millions_of_instances_are_one_row(folder, capsys):
    instances, end = 16_000_000, START_MILLIS + 60_000
    text = match(STEPS, 7, instances, (1, START_MILLIS), (3 * instances, end))
    assert import_texts(folder, text.encode())["events"] == 3 * instances
    with folder.index.cursor() as cursor:
        sizes = "SELECT (SELECT count(*) FROM matches), (SELECT count(*) FROM steps)"
        assert cursor.execute(sizes).fetchall() == [(1, 3)]
    assert count(folder, "auditd.data.syscall:write", start=str(end), end=str(end)) == instances
    assert count(folder, start=str(end + 1)) == 0

    page = find_events(folder, Criteria(), 2)
    first = json.loads(page.documents[0])["event"]["id"].removesuffix("-0-0")
    bookmark = page.next.split(".")
    bookmark[4] = "9000000"
    later = find_events(folder, Criteria(), 2, ".".join(bookmark))
    ids = [json.loads(document)["event"]["id"] for document in later.documents]
    assert ids == [f"{first}-9000000-2", f"{first}-9000001-0"]

    detail = get_event(folder, f"{first}-{instances - 1}-1")
    event = detail["event"]
    assert event["sealtrace"]["template"] == definition(STEPS)[0]
    assert event["event"]["end"] == "2025-06-15T15:07:40.000Z"
    assert not {"a1", "a2", "a3", "exit"} & event["auditd"]["data"].keys()
    assert "sequence" not in event["event"]
    assert [record["text"] for record in detail["records"]] == text.splitlines()
    for absent in (first, f"{first}-{instances}-0", f"{first}-0-3"):
        with pytest.raises(NotFound):
            get_event(folder, absent)

    print_events([page])
    row = capsys.readouterr().out.splitlines()[1]
    assert row.startswith("~2025-06-15 15:06:40.000")
    assert f"[reconstructed: by 15:07:40.000, template {definition(STEPS)[0][:12]}]" in row


def test_a_histogram_adds_up(folder):
    report = import_texts(folder, History(Random(1)).reduced()[0])
    whole = count_over_time(folder, Criteria(), 60)
    assert (whole["count"], whole["bucket_millis"]) == (300, 50)
    assert sum(bucket["reconstructed"] for bucket in whole["buckets"]) == report["reconstructed"]

    period = {"start": str(START_MILLIS + 1000), "end": str(START_MILLIS + 4999)}
    part = count_over_time(folder, Criteria(**period), 4)
    assert part["count"] == count(folder, **period) < 300
    assert [bucket["start"][-7:] for bucket in part["buckets"]] == [f"4{n}.000Z" for n in "1234"]
    assert count_over_time(folder, Criteria("process.pid:1"), 60)["buckets"] == []


def test_loss_beside_matches_is_counted_exactly(folder):
    for seed in range(3):
        text, lost = History(Random(seed)).reduced(loss=0.5)
        assert lost
        assert boots(import_texts(folder, text, host=f"h{seed}")) == [(300 - lost, lost, 300)]


def test_a_reboot_into_the_hidden_serials_is_found(folder):
    hour = 3_600_000
    text = match(STEPS, 7, 1000, (10, START_MILLIS), (3009, START_MILLIS + hour))
    text += match(STEPS, 7, 10, (20, START_MILLIS + 2 * hour), (49, START_MILLIS + 3 * hour))
    assert boots(import_texts(folder, text.encode())) == [(3000, 0, 3009), (30, 0, 49)]


@pytest.mark.parametrize(
    "order",
    [
        *("reduced reduced", "reduced single", "single reduced"),
        *("reduced full", "full reduced", "reduced start", "end reduced"),
    ],
)
def test_each_event_counts_once_and_the_observed_one_stays(folder, order):
    history = History(Random(order))
    texts = {"reduced": history.reduced()[0], "single": history.reduced(most_merged=1)[0]}
    parts = {"full": slice(None), "start": slice(131), "end": slice(131, None)}
    texts |= {name: history.full(part) for name, part in parts.items()}
    for padding, name in enumerate(order.split()):
        report = import_texts(folder, texts[name] + b"\n" * padding)
    assert boots(report) == [(300, 0, 300)]
    events = documents(folder)
    assert calls(events) == Counter((call.pid, call.step["call"]) for call in history.calls)
    observed = {event["event"].get("sequence") for event in events}
    for part in filter(None, map(parts.get, order.split())):
        assert {call.serial for call in history.calls[part]} <= observed
    if order == "reduced reduced":
        assert (report["events"], report["duplicates"]) == (0, 300)
    assert compare_index(folder) == ([], [])


@pytest.mark.parametrize("damage", [("/dev/port3", "/dev/port5"), ("_TEMPLATE", "_OTHER")])
def test_a_match_without_its_true_definition_is_reported(folder, damage):
    text = match(STEPS, 7, 10, (1, START_MILLIS), (30, START_MILLIS + 5)).replace(*damage)
    text += line("LOGIN", 31, START_MILLIS + 9, "pid=1")
    report = import_texts(folder, text.encode(), host="plc")
    assert (report["reconstructed"], boots(report)) == (0, [(2, 29, 31)])
    assert "1 template match are missing" in report["hosts"][0]["blind_spots"][0]["message"]
    answer = count_events(folder, Criteria("auditd.record_types:sealtrace_match"))
    assert answer["count"] == 1
    assert "1 template match of plc" in answer["warnings"][0]


def test_rounds_crashes_and_a_late_full_log_give_the_index_of_one_pass(folder):
    chance = Random(3)
    history, log = History(chance), LiveLog(folder)
    for block in portions(history.reduced()[0], chance, 50):
        log.send(block)
        service.follow(folder)
        if chance.random() < 0.3:
            folder.index.indexer = folder.index.position = None
    log.send(b"", settled=True)
    assert count(folder) == 300
    assert compare_index(folder) == ([], [])
    import_texts(folder, history.full(slice(250, None)))
    assert count(folder) == 300
    assert compare_index(folder) == ([], [])
    assert service.reindex(folder)["events"] == 300


def test_the_scrub_covers_the_tables_of_reduction(folder):
    history = History(Random(2))
    deviation = f"template={definition(STEPS)[0]} step=1 reason=slow"
    visible = next(call for call in history.calls if call.instance is None)
    text = history.reduced()[0] + line("SEALTRACE_DEVIATION", *visible.stamp, deviation).encode()
    import_texts(
        folder, text, match(STEPS, 7, 1, (301, START_MILLIS + 2500), (301, START_MILLIS)).encode()
    )
    with folder.index.cursor() as cursor:
        cursor.execute(
            "UPDATE matches SET bytes = 1; UPDATE steps SET a0 = 9; DELETE FROM definitions;"
            " UPDATE deviations SET reason = 'late'; DELETE FROM unexpanded"
        )
    (finding,), _ = compare_index(folder)
    assert "definitions, deviations, matches, steps, unexpanded" in finding["message"]
