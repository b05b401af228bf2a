"""The kernel's matcher, against the full capture of the same history and the user-space matcher.

A limit is either 1 ns, which nothing meets, or far from the time that the script takes.
"""

import socket
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from random import Random

import pytest

from backend.tests.support import Cli
from e2e.probe.recording import I386, Event, Recorder
from e2e.probe.scripting import (
    COMPAT,
    NUMBERS,
    NUMBERS_32,
    Log,
    Probe,
    Step,
    Template,
    act,
    assert_restores,
    play,
    wait,
)

HERE = pytest.param("here", marks=pytest.mark.smoke)
smoke = pytest.mark.parametrize("recorder", [HERE, "guest"], indirect=True)
both = pytest.mark.parametrize("recorder", ["here", "guest"], indirect=True)

DEVICES = [act("open", 3, word="/dev/zero"), act("open", 4, word="/dev/null")]
READ = Step("read", 3, 'path = "/dev/zero"')
WRITE = Step("write", 4, 'path = "/dev/null"')
LOOP = Template((READ, WRITE))
# The full capture shows a wait only through the call that follows it.
OTHER = act("call", NUMBERS["close"], 999)
LIMIT, STALL = "500 ms", act("stall", 600)
HOLDS = 128


def free_port() -> int:
    with socket.socket(type=socket.SOCK_DGRAM) as taken:
        taken.bind(("127.0.0.1", 0))
        return int(taken.getsockname()[1])


def any_steps(folder: Path, port: int) -> list[Step]:
    """Some can never be met: the wrong path, peer, kind or result."""
    file, peer = f'path = "{folder}/a"', f'peer = "127.0.0.1:{port}"'
    possible = [
        *(replace(step, size=size) for step in (READ, WRITE) for size in (1, 2, None)),
        replace(READ, call="pread64", size=None, result=1),
        replace(WRITE, call="writev", size=2, result=2),
        Step("write", 5, file),
        Step("read", 6, 'object = "pipe"', result=-11),
        Step("write", 6, 'object = "pipe"', result=-9),
        Step("sendto", 7, peer),
        Step("sendmsg", 7, 'object = "socket"', size=None),
        Step("write", 8, peer),
    ]
    impossible = [
        Step("write", 5, file.replace('/a"', '/ab"')),
        Step("sendto", 7, f'peer = "127.0.0.2:{port}"'),
        Step("read", 6, 'object = "socket"', result=-11),
        Step("read", 6, 'object = "pipe"'),
    ]
    return possible * 5 + impossible


def any_templates(random: Random, steps: list[Step]) -> list[Template]:
    trunk = [READ, *random.choices(steps, k=4)]

    def template() -> Template:
        return Template(
            (*trunk[: random.randrange(5)], *random.choices(steps, k=random.randint(1, 3))),
            wait=random.choice(["poll", "poll", "nanosleep"]),
            thread=random.choice([None, None, None, "thread-1", "thread-2"]),
            duration=random.choice([None, None, LIMIT, LIMIT, "1 ns"]),
            interval=random.choice([None, None, None, LIMIT, "1 ns"]),
        )

    shared = Template((READ, Step("write", 5, steps[8].object)), duration=LIMIT)
    return list(dict.fromkeys([shared, *(template() for _ in range(random.choice([8, 31])))]))


def any_history(random: Random, templates: list[Template], steps: list[Step]) -> list[str]:
    history, template = [wait()], templates[0]
    stalled = random.sample(range(20, 150), 2)
    for index in range(150):
        if random.random() < 0.4:
            template = random.choice([templates[0], *templates])
        calls = [step.made(random.choice([1, 1, 2])) for step in template.steps]
        place, last = random.randrange(len(calls)), [wait(template.wait)]
        match "stall" if index in stalled else random.randrange(24):
            case "stall":
                calls.insert(place, STALL)
            case 0:
                calls[place] = random.choice(steps).made()
            case 1:
                calls.insert(place + random.randrange(2), OTHER)
            case 2:
                del calls[place:]
            case 3:
                calls.append(random.choice(steps).made())
            case 4:
                last.insert(random.randrange(2), wait(random.choice(["poll", "nanosleep"])))
        history += calls + last
    return history


def decisions(events: list[Event]) -> list[object]:
    """Blocks close at different times, so runs are taken apart."""
    found: list[object] = []
    for event in events:
        if event.all("MATCH"):
            found += [event["template"]] * int(event["count"])
        else:
            found.append((event["syscall"], event["a0"], event.all("DEVIATION")))
    return found


def blocks(log: Log) -> int:
    """At most so many closed during the history, at one a second."""
    return (int(log.events[-1]["exited"]) - int(log.events[0]["entered"])) // 10**9 + 1


def splits(events: list[Event]) -> int:
    """How often a match follows one of the same template."""
    names = [event["template"] if event.all("MATCH") else None for event in events]
    return sum(first is not None and first == second for first, second in pairwise(names))


def in_user_space(local_cli: Cli, folder: Path, full: Log, templates: str, *options: str) -> Log:
    log, file, out = (folder / name for name in ("full.log", "tried.toml", "tried.log"))
    log.write_text(full.text)
    file.write_text(templates)
    out.unlink(missing_ok=True)
    local_cli.run("templates", "try", log, "--templates", file, "--reduced", out, *options)
    return Log.of(out.read_text())


@pytest.mark.parametrize(
    ("recorder", "seed"),
    [
        pytest.param("here", 0, marks=pytest.mark.smoke),
        *(("here", seed) for seed in range(1, 8)),
        *(("guest", seed) for seed in (8, 9)),
    ],
    indirect=["recorder"],
)
def test_both_matchers_decide_alike(recorder: Recorder, local_cli: Cli, seed: int) -> None:
    random, port = Random(seed), free_port()
    steps = any_steps(recorder.folder, port)
    templates = any_templates(random, steps)
    objects = [
        act("open", 5, word="a"),
        act("pipe", 6),
        *(act("udp", 7 + n, port, 4 + 2 * n) for n in (0, 1)),
    ]
    threads = [
        [act("name", word=f"thread-{number}"), *any_history(random, templates, steps), OTHER]
        for number in (1, 2, 3)
    ]
    probes = Probe(), Probe(templates), Probe(templates, "--merge")
    full, plain, merged = play(recorder, [DEVICES + objects, *threads], *probes)

    for kernel, options in ((plain, []), (merged, ["--merge"])):
        assert_restores(kernel, full)
        user = in_user_space(local_cli, recorder.folder, full, kernel.templates, *options)
        for tid, events in kernel.threads().items():
            assert decisions(events) == decisions(user.threads()[tid])
    assert {match["count"] for match in plain.matches} == {"1"}
    assert all(splits(events) <= blocks(full) for events in merged.threads().values())
    assert len(plain.matches) > len(merged.matches) > 10
    assert {reason for reason, _ in plain.deviations} >= {"call", "unfinished"}


@both
def test_each_deviation_has_its_reason_and_step(recorder: Recorder) -> None:
    slow, late = Template((WRITE, READ), duration=LIMIT), Template((WRITE,), interval=LIMIT)
    warm = [wait(), *LOOP.instance()]
    threads = {
        "call": [*warm, READ.made(), READ.made(), wait()],
        "other": [*warm, OTHER, wait()],
        "early": [*warm, READ.made(), wait()],
        "ended": [*warm, READ.made()],
        "slow": [*warm, WRITE.made(), STALL, READ.made(), wait()],
        "dawdling": [*warm, WRITE.made(), READ.made(), STALL, wait()],
        "late": [*warm, STALL, *late.instance()],
        "renamed": [*warm, READ.made(), act("name", word="new"), WRITE.made(), wait()],
        "stranger": [wait(), READ.made(), READ.made(), wait()],
    }
    named = [[act("name", word=name), *acts] for name, acts in threads.items()]
    full, log = play(recorder, [DEVICES, *named], Probe(), Probe([LOOP, slow]))
    (timed,) = play(recorder, [DEVICES, named[6]], Probe([LOOP, late]))

    assert_restores(log, full)
    assert timed.deviations == [("late", 1)]
    found = [event for event in log.events if event.all("DEVIATION")]
    assert sorted((event["comm"], event["reason"], event["step"]) for event in found) == [
        ("call", "call", "1"),
        ("dawdling", "slow", "2"),
        ("early", "unfinished", "1"),
        ("ended", "unfinished", "1"),
        ("late", "unfinished", "1"),
        ("other", "call", "0"),
        ("slow", "slow", "1"),
    ]
    assert all(log.threads()[event["tid"]][1] is event for event in found)


@both
def test_an_exec_is_a_deviation(recorder: Recorder) -> None:
    script = [*DEVICES, wait(), *LOOP.instance() * 3, act("exec", word="/bin/true")]
    full, log = play(recorder, [script], Probe(), Probe([LOOP], "--merge"))

    assert_restores(log, full)
    assert [event["exe"] for event in log.events if event.all("DEVIATION")] == ["/usr/bin/true"]


@both
def test_the_longest_template_matches_or_is_flushed_whole(recorder: Recorder) -> None:
    longest = Template(tuple(replace(READ, size=1 + index % 60) for index in range(511)))
    spoiled = [*longest.instance()[:510], WRITE.made(), wait()]
    overlong = [*longest.instance()[:511], READ.made(), wait()]
    script = [*DEVICES, wait(), *longest.instance(), *spoiled, *overlong, *longest.instance()]
    full, log = play(recorder, [script], Probe(), Probe([longest]))

    assert_restores(log, full)
    assert len(log.matches) == 2
    assert log.deviations == [("call", 510), ("call", 511)]


@both
def test_32_bit_calls_match_under_their_own_architecture(recorder: Recorder) -> None:
    calls = [act("call", COMPAT + NUMBERS_32[step.call], step.fd, 1) for step in LOOP.steps]
    script = [*DEVICES, wait(), *[*calls, wait()] * 3, calls[0], WRITE.made(), wait()]
    full, log = play(recorder, [script], Probe(), Probe([LOOP]))

    assert_restores(log, full)
    assert [match["arch"] for match in log.matches] == [I386] * 3


@smoke
def test_what_was_held_keeps_its_place_among_other_threads(recorder: Recorder) -> None:
    def in_turns(first: int, calls: list[list[str]]) -> list[str]:
        turns = (
            [act("await", first + 2 * turn), *acts, act("post")] for turn, acts in enumerate(calls)
        )
        return [line for turn in turns for line in turn]

    read, write = READ.made(), WRITE.made()
    periodic = in_turns(0, [[wait(), read], [write, wait(), read], [write], [read]])
    sibling = in_turns(1, [[act("call", NUMBERS["close"], 0x100 + turn)] for turn in range(4)])
    for log in play(
        recorder, [DEVICES, periodic, sibling], Probe([LOOP]), Probe([LOOP], "--merge")
    ):
        events = [event for event in log.events if event["tid"] != event["pid"]]
        order = [event.get("a0") or "match" for event in events]
        assert order == ["match", "100", "3", "101", "4", "102", "3", "103"]


@smoke
@pytest.mark.parametrize(("name", "reason"), [("b", "call"), ("a", "object")])
def test_a_siblings_dup2_cannot_hide_a_write(recorder: Recorder, name: str, reason: str) -> None:
    saving = Template((READ, Step("write", 5, f'path = "{recorder.folder}/a"')))
    before, (read, write, rest) = saving.instance() * 3, saving.instance()
    periodic = [wait(), *before, read, act("post"), act("await", 2), write, rest]
    sibling = [act("await", 1), act("unlink", word="a"), act("open", 5, word=name), act("post")]
    script = [[*DEVICES, act("open", 5, word="a")], periodic, sibling]
    full, log = play(recorder, script, Probe(), Probe([saving], "--merge"))

    assert_restores(log, full)
    (observed,) = log.calls(NUMBERS["write"])
    assert observed["inode"] == recorder.run(f"stat -c %i {name}")[0].strip()
    assert log.deviations == [(reason, 1)]


@both
def test_nor_can_one_that_races_the_write(recorder: Recorder) -> None:
    saving = Template((Step("write", 5, f'path = "{recorder.folder}/a"'),))
    files = [act("open", number, word=name) for number, name in ((5, "a"), (6, "a"), (7, "b"))]
    periodic = [wait(), *saving.instance() * 5, act("post"), *saving.instance() * 3000]
    sibling = [act("await", 1), *[act("dup2", 7, 5), act("dup2", 6, 5)] * 3000]
    (log,) = play(recorder, [files, periodic, sibling], Probe([saving], "--merge"))

    in_a, in_b = map(int, recorder.run("stat -c %s a b")[0].split())
    folded, writes = sum(int(match["count"]) for match in log.matches), log.calls(NUMBERS["write"])
    to_b = [call for call in writes if any(it["name"].endswith("/b") for it in call.all("OBJECT"))]
    assert 5 <= folded <= in_a
    assert len(to_b) >= in_b
    assert folded + len(writes) == in_a + in_b == 3005


@smoke
def test_a_blocked_threads_held_calls_arrive_while_it_is_blocked(recorder: Recorder) -> None:
    loop = replace(LOOP, duration=LIMIT)
    script = [*DEVICES, wait(), *loop.instance() * 4, READ.made(), act("await", 1)]
    arrival = "timeout 60 sh -c 'until grep -q reason=slow 0.log; do sleep 0.1; done'"
    (log,) = play(recorder, [script], Probe([loop], "--merge"), during=arrival)

    assert sum(int(match["count"]) for match in log.matches) == 4
    assert log.deviations == [("slow", 1)]
    assert log.events[-1]["syscall"] == str(NUMBERS["read"])


@both
def test_stopping_flushes_what_is_held(recorder: Recorder) -> None:
    script = [*DEVICES, wait(), *LOOP.instance() * 4, READ.made(), act("await", 1)]
    seen = "until [ $(grep -c ' syscall=0 ' 1.log) = 5 ]; do sleep 0.02; done"
    log, full = play(recorder, [script], Probe([LOOP], "--merge"), Probe(), during=seen)

    assert_restores(log, full)
    assert sum(int(match["count"]) for match in log.matches) == 4


@both
def test_an_exhausted_pool_means_logging_in_full(recorder: Recorder) -> None:
    count = HOLDS + 12
    thread = [wait(), READ.made(), act("post"), act("await", count), WRITE.made(), wait()]
    full, log = play(recorder, [DEVICES, *[thread] * count], Probe(), Probe([LOOP]))

    assert_restores(log, full)
    assert len(log.matches) <= HOLDS


@both
@pytest.mark.parametrize("fills_in", ["flush", "match"])
def test_a_full_ring_loses_nothing_held_and_counts_the_rest(
    recorder: Recorder, fills_in: str
) -> None:
    if fills_in == "flush":
        template = Template((READ,) * 500 + (WRITE,))
        instances = [*[READ.made()] * 500, wait()] * 30
    else:
        template, instances = LOOP, LOOP.instance() * 12_000
    threads = [DEVICES, [wait(), *instances]]
    probe = Probe([template], "--ring-mib 1")
    full, log = play(recorder, threads, Probe(), probe, before="kill -STOP $probe1")

    assert log.lost > full.lost == 0
    assert len(list(log.expanded(log.events))) + log.lost == len(full.events)
    if fills_in == "flush":
        assert len(log.calls(NUMBERS["read"])) % 500 == 0


# The Ellipsis paper's Table 2: each task's sequences as (length, I times p), and its f.
TASKS = {
    "arducopter": ([(14, 95), (15, 2), (17, 1), (17, 1), (18, 1)], 679),
    "ap-rcin": ([(16, 182)], 2),
    "ap-spi-0": ([(1, 1032), (1, 291), (1, 272), (2, 2), (2, 2)], 0),
}


@pytest.mark.parametrize(
    ("recorder", "n"),
    [pytest.param("here", 3, marks=pytest.mark.smoke), ("here", 1), ("guest", 5)],
    indirect=["recorder"],
)
def test_the_papers_event_formulas_hold(recorder: Recorder, n: int) -> None:
    templates, threads = [], [DEVICES]
    for task, (sequences, f) in TASKS.items():
        acts = [act("name", word=task), *[WRITE.made()] * f, wait()]
        for index, (length, times) in enumerate(sequences):
            steps = (READ,) * (length - 1) + (replace(WRITE, size=1 + index),)
            template = Template(steps, thread=task)
            templates += [template] if index < n else []
            # Formula 6 is for the best case, where equal sequences come in a row.
            acts += template.instance() * times
        threads.append(acts)
    probes = Probe(), Probe(templates), Probe(templates, "--merge")
    full, plain, merged = play(recorder, threads, *probes)

    for task, (sequences, f) in TASKS.items():
        audit, ellipsis, hp = (
            [event for event in log.events if event["comm"] == task]
            for log in (full, plain, merged)
        )
        unreduced = sum(length * times for length, times in sequences[n:])
        assert len(audit) == sum(length * times for length, times in sequences) + f
        assert len(ellipsis) == sum(times for _, times in sequences[:n]) + unreduced + f
        assert len(hp) - splits(hp) == len(sequences[:n]) + unreduced + f
        assert splits(hp) <= blocks(full)
    assert_restores(merged, full)
