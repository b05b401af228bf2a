"""Random histories of periodic tasks, in full and reduced. It shares no code with the reducer."""

import hashlib
import json
from dataclasses import dataclass
from itertools import count

from backend.tests.audit_log import START_MILLIS

NUMBERS = {"read": 0, "write": 1, "close": 3, "nanosleep": 35}


def definition(steps):
    """The id and the text."""
    spelled = {"version": 1, "program": "/bin/ctrl", "steps": [*steps, {"call": "nanosleep"}]}
    text = json.dumps(spelled, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest(), text


def step(call, fd, **known):
    return {"call": call, "fd": fd, "path": f"/dev/port{fd}", **known}


def line(kind, serial, millis, body):
    return f"type={kind} msg=audit({millis // 1000}.{millis % 1000:03}:{serial}): {body}\n"


def caller(pid):
    return f'ppid=1 pid={pid} auid=0 uid={pid % 2} gid=0 ses=1 comm="ctrl" exe="/bin/ctrl"'


def match(steps, pid, instances, first, last):
    """`first` and `last` are each a serial and a time."""
    template, text = definition(steps)
    body = (
        f"v=1 template={template} count={instances} end={last[1]} last={last[0]} bytes=1000 "
        f'keys={len(steps) + 1}*"io" arch=c000003e {caller(pid)}'
    )
    return (
        line("SEALTRACE_TEMPLATE", *first, f"id={template} definition={text}")
        + line("SEALTRACE_MATCH", *first, body)
        + line("PROCTITLE", *first, 'proctitle="ctrl"')
    )


@dataclass
class Call:
    serial: int
    pid: int
    step: dict
    #: The number of its instance, if that fits the task's template.
    instance: int | None

    @property
    def stamp(self):
        return self.serial, START_MILLIS + self.serial * 7

    def __str__(self):
        result = 0 if self.step["call"] == "nanosleep" else self.step.get("size", 5)
        body = (
            f"arch=c000003e syscall={NUMBERS[self.step['call']]} success=yes exit={result} "
            f"a0={self.step.get('fd', 0x7FFC):x} a1=7ffd a2={self.step.get('size', 64):x} a3=0 "
            f'items=0 {caller(self.pid)} key="io"'
        )
        title = line("PROCTITLE", *self.stamp, 'proctitle="ctrl"')
        return line("SYSCALL", *self.stamp, body) + title


class History:
    def __init__(self, chance, length=300, tasks=3, first_serial=1):
        self.chance = chance
        choices = [step("write", 3, size=8, result=8), step("read", 4, result="positive")]
        self.steps = {
            pid: chance.choices(choices, k=chance.randint(1, 4)) for pid in range(10, 10 + tasks)
        }
        running = {pid: self._task(pid) for pid in self.steps}
        self.calls = []
        for serial in range(first_serial, first_serial + length):
            pid = chance.choice(list(running))
            self.calls.append(Call(serial, pid, *next(running[pid])))

    def _task(self, pid):
        for instance in count():
            if self.chance.random() < 0.15:
                yield {"call": "close", "fd": 9}, None
            for each in [*self.steps[pid], {"call": "nanosleep"}]:
                yield each, instance

    def full(self, part=slice(None)):
        return "".join(map(str, self.calls[part])).encode()

    def reduced(self, most_merged=20, loss=0.0):
        """The text, and how many of the events that it should show were dropped from it."""
        texts = {call.serial: str(call) for call in self.calls}
        hidden = set()
        for pid, steps in self.steps.items():
            own, length = [call for call in self.calls if call.pid == pid], len(steps) + 1
            while own:
                most = self.chance.randint(1, most_merged) * length
                run = next((n for n, call in enumerate(own) if call.instance is None), len(own))
                taken = own[: min(most, run) // length * length]
                del own[: len(taken) or 1]
                for call in taken:
                    texts[call.serial] = ""
                    hidden.add(call.serial)
                if taken:
                    ends = taken[0].stamp, taken[-1].stamp
                    texts[taken[0].serial] = match(steps, pid, len(taken) // length, *ends)
        inner = [serial for serial in list(texts)[1:-1] if serial not in hidden]
        lost = {serial for serial in inner if self.chance.random() < loss}
        return "".join(text for at, text in texts.items() if at not in lost).encode(), len(lost)
