"""Plays a script of calls under several probes at once, so that they all see the same history."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from e2e.probe.recording import I386, X86_64, Event, Recorder, Recording, parse

COMPAT = 1024
NUMBERS = {
    "read": 0,
    "write": 1,
    "close": 3,
    "poll": 7,
    "pread64": 17,
    "writev": 20,
    "nanosleep": 35,
    "sendto": 44,
    "sendmsg": 46,
}
NUMBERS_32 = {"read": 3, "write": 4}


def act(name: str, a: int = 0, b: int = 0, c: int = 0, word: str = "-") -> str:
    """One of those that `workloads/scripted.c` knows."""
    return f"{name} {a} {b} {c} {word}"


def wait(name: str = "poll") -> str:
    return act("wait", NUMBERS[name])


@dataclass(frozen=True)
class Step:
    """`object` is as a template file spells it. `None` leaves the size open."""

    call: str
    fd: int
    object: str
    size: int | None = 1
    result: int | str = "positive"

    def made(self, size: int = 1) -> str:
        return act("call", NUMBERS[self.call], self.fd, self.size or size)

    def text(self) -> str:
        size = "" if self.size is None else f"size = {self.size}, "
        result = json.dumps(self.result)
        return f'{{call = "{self.call}", fd = {self.fd}, {self.object}, {size}result = {result}}}'


@dataclass(frozen=True)
class Template:
    steps: tuple[Step, ...]
    wait: str = "poll"
    thread: str | None = None
    duration: str | None = None
    interval: str | None = None

    def instance(self) -> list[str]:
        return [*(step.made() for step in self.steps), wait(self.wait)]

    def text(self, program: str) -> str:
        given = {key: getattr(self, key) for key in ("thread", "duration", "interval")}
        keys = "".join(f'{key} = "{value}"\n' for key, value in given.items() if value)
        steps = "".join(f"{step.text()},\n" for step in self.steps)
        last = f'{{call = "{self.wait}"}}'
        return f'[[template]]\nprogram = "{program}"\n{keys}steps = [\n{steps}{last}]\n'


@dataclass
class Probe:
    templates: Sequence[Template] = ()
    options: str = ""


@dataclass
class Log(Recording):
    text: str = ""
    templates: str = ""
    steps: dict[str, list[dict[str, object]]] = field(init=False)

    def __post_init__(self) -> None:
        sealed = re.findall(r" id=(\w{64}) definition=(.*)", self.text)
        self.steps = {name: json.loads(text)["steps"][:-1] for name, text in sealed}

    @classmethod
    def of(cls, text: str, err: str = "", templates: str = "") -> "Log":
        events = [event for event in parse(text) if not event.all("PROCESS")]
        return cls(events, "", err, text, templates)

    @property
    def matches(self) -> list[Event]:
        return [event for event in self.events if event.all("MATCH")]

    @property
    def deviations(self) -> list[tuple[str, int]]:
        found = (record for event in self.events for record in event.all("DEVIATION"))
        return [(record["reason"], int(record["step"])) for record in found]

    def threads(self) -> dict[str, list[Event]]:
        threads = defaultdict(list)
        for event in self.events:
            threads[event["tid"]].append(event)
        return threads

    def expanded(self, events: Iterable[Event]) -> Iterator[tuple[Event, dict[str, object] | None]]:
        """Each call, or for each call of a match the match and the sealed step."""
        for event in events:
            if event.all("MATCH"):
                steps = self.steps[event["template"]] * int(event["count"])
                yield from ((event, step) for step in steps)
            else:
                yield event, None


def play(
    recorder: Recorder,
    threads: Sequence[Sequence[str]],
    *probes: Probe,
    before: str = "",
    during: str = "wait $played",
) -> list[Log]:
    """The first thread prepares for the others. The shell has `$played`, `$probe0` and `0.log`."""
    program = recorder.workload("scripted")
    lines = (f"{thread} {line}\n" for thread, acts in enumerate(threads) for line in acts)
    files = {"script": "".join(lines)}
    script = [
        "trap 'kill -KILL $(jobs -p) 2>/dev/null || true' EXIT",
        f"{program} script & played=$!",
        "until grep -q '^State:.T' /proc/$played/status; do kill -0 $played; sleep 0.02; done",
    ]
    for index, probe in enumerate(probes):
        options = f"--out {index}.log --scope tree:$played {probe.options}"
        if probe.templates:
            texts = (template.text(program) for template in probe.templates)
            files[f"{index}.toml"] = "version = 1\n" + "".join(texts)
            options += f" --templates {index}.toml"
        script.append(f": >{index}.err")
        script.append(f"{recorder.agent} record {options} 2>{index}.err & probe{index}=$!")
    for index in range(len(probes)):
        script.append(
            f"until grep -q Recording {index}.err; do\n"
            f"kill -0 $probe{index} || {{ cat {index}.err >&2; exit 1; }}; sleep 0.05; done"
        )
    script += [before, "kill -CONT $played", during]
    for index in range(len(probes)):
        script.append(f"kill $probe{index}; kill -CONT $probe{index} || true")
        script.append(f"wait $probe{index} || {{ cat {index}.err >&2; exit 1; }}")
    for name, text in files.items():
        _put(recorder, name, text)
    _put(recorder, "play", "\n".join(script))
    recorder.run("bash -e play")
    outputs = (
        recorder.run(f"cat {index}.log; cat {index}.err >&2") for index in range(len(probes))
    )
    return [Log.of(*output, files.get(f"{index}.toml", "")) for index, output in enumerate(outputs)]


def _put(recorder: Recorder, name: str, text: str) -> None:
    recorder.run("true")
    if recorder.guest is None:
        (recorder.folder / name).write_text(text)
        return
    with TemporaryDirectory() as scratch:
        (Path(scratch) / name).write_text(text)
        recorder.guest.put(Path(scratch) / name, str(recorder.folder / name), 0o644)


def assert_restores(reduced: Log, full: Log) -> None:
    """Each thread's calls are there in order: as they were observed, or as a step that they fit."""
    assert reduced.lost == full.lost == 0
    assert reduced.threads().keys() == full.threads().keys()
    for tid, events in reduced.threads().items():
        for (event, step), call in zip(reduced.expanded(events), full.threads()[tid], strict=True):
            if step is None:
                assert event.all("SYSCALL") == call.all("SYSCALL")
                assert event.all("OBJECT") == call.all("OBJECT")
                continue
            numbers = {X86_64: NUMBERS, I386: NUMBERS_32}[event["arch"]]
            result, size = int(call["exit"]), int(call["a2"], 16)
            assert (numbers[str(step["call"])], step["fd"]) == (
                int(call["syscall"]),
                int(call["fd"]),
            )
            assert step["result"] in (result, result > 0 and "positive")
            assert step.get("size", size) == size
            assert step.get("path", call.get("name")) == call.get("name")
            assert call.all("OBJECT")[0] in event.all("OBJECT")
