"""Traces of random histories, against an oracle that tries every flow until nothing changes.

A toy kernel makes the history. It writes the log and, apart from that, notes each flow between its
own objects. The oracle sees only those notes, and the product only the log.
"""

import random
from dataclasses import dataclass, field
from typing import NamedTuple

import pytest

from backend.tests.audit_log import O_CLOEXEC, O_RDWR, O_TRUNC, AuditLog, import_texts
from backend.tests.traces.probe_log import ProbeLog
from sealtrace.index.boots import iso_millis
from sealtrace.traces import service
from sealtrace.traces.starts import Subject


class Flow(NamedTuple):
    source: tuple
    target: tuple
    start: int
    end: int
    action: str = "data"


@dataclass(eq=False)
class Thing:
    """A file or a pipe. A node is known by its kind and the time at which it began."""

    node: tuple
    inode: int = 0
    names: list = field(default_factory=list)


@dataclass(eq=False)
class Task:
    process: object
    node: tuple
    #: Each descriptor's thing, and whether an exec closes it.
    table: dict
    last: int


class Kernel:
    def __init__(self, seed, log):
        self.random, self.log = random.Random(seed), log
        self.flows, self.files, self.had, self.gone = [], [], {}, set()
        first = self.log.process(100)
        if not self.log.events:
            first.load_libraries()
        self.tasks = [Task(first, self.new("process"), {}, self.log.millis)]
        steps = [self.create, self.fork, self.pipe, self.open, self.dup, self.exec] * 2
        steps += [self.read, self.write] * 9 + [self.copy, self.close, self.exit, self.fail]
        steps += [self.unlink, self.rename, self.link, self.truncate]
        for _ in range(400):
            task, before = self.random.choice(self.tasks), self.log.millis
            self.random.choice(steps)(task)
            if self.log.millis != before:
                task.last = self.log.millis
        for task in self.tasks:
            task.process.load_libraries()

    def new(self, kind):
        return kind, self.log.millis

    def flow(self, source, target, action="data", start=None):
        self.flows.append(Flow(source, target, start or self.log.millis, self.log.millis, action))

    def free_fd(self, task, besides=None):
        return min(set(range(3, 80)) - task.table.keys() - {besides})

    def any_fd(self, task, kind=None):
        fds = [fd for fd, (thing, _) in task.table.items() if kind in (None, thing.node[0])]
        return self.random.choice(fds) if fds else None

    def any_file(self):
        named = [file for file in self.files if file.names]
        return self.random.choice(named) if named else None

    def name(self, file, name=None):
        name = name or f"/work/{self.log.serial}"
        file.names.append(name)
        self.had.setdefault(name, set()).add(file.node)

    def unname(self, file, name):
        file.names.remove(name)
        if not file.names:
            self.gone.add(file.node)

    def create(self, task):
        held = [thing for other in self.tasks for thing, _ in other.table.values()]
        busy = {file.inode for file in self.files if file.names or file in held}
        inode, fd, name = (
            min(set(range(10, 500)) - busy),
            self.free_fd(task),
            f"/work/{self.log.serial}",
        )
        task.process.create(fd, name, inode, O_RDWR)
        file = Thing(self.new("file"), inode)
        self.files.append(file)
        self.name(file, name)
        task.table[fd] = file, False
        self.flow(task.node, file.node, "change")

    def open(self, task):
        if file := self.any_file():
            fd, flags = self.free_fd(task), self.random.choice([0, 0, O_CLOEXEC, O_TRUNC])
            task.process.open(fd, self.random.choice(file.names), file.inode, O_RDWR | flags)
            task.table[fd] = file, flags == O_CLOEXEC
            if flags == O_TRUNC:
                self.empty(task, file)

    def truncate(self, task):
        if (fd := self.any_fd(task, "file")) and task.table[fd][0].names:
            task.process.call("ftruncate", fd, 0)
            self.empty(task, task.table[fd][0])

    def empty(self, task, file):
        self.gone.add(file.node)
        file.node = self.new("file")
        for name in file.names:
            self.had[name].add(file.node)
        self.flow(task.node, file.node, "change")

    def unlink(self, task):
        if file := self.any_file():
            task.process.unlink(file.names[0], file.inode)
            self.unname(file, file.names[0])
            self.flow(task.node, file.node, "delete")

    def link(self, task):
        if file := self.any_file():
            self.name(file)
            task.process.link(file.names[0], file.names[-1], file.inode)
            self.flow(task.node, file.node, "change")

    def rename(self, task):
        file, victim = self.any_file(), self.any_file()
        if file is not victim:
            old, new = file.names[0], victim.names[0]
            task.process.rename(old, new, file.inode, replaced=victim.inode)
            self.unname(victim, new)
            self.name(file, new)
            self.unname(file, old)
            self.flow(task.node, file.node, "change")
            self.flow(task.node, victim.node, "delete")

    def pipe(self, task):
        ends = self.free_fd(task), self.free_fd(task, besides=self.free_fd(task))
        task.process.pipe(*ends)
        task.table.update(dict.fromkeys(ends, (Thing(self.new("pipe")), False)))

    def dup(self, task):
        if (old := self.any_fd(task)) and (new := self.random.randrange(3, 9)) != old:
            task.process.call("dup2", old, new, exit=new)
            task.table[new] = task.table[old][0], False

    def close(self, task):
        if fd := self.any_fd(task):
            task.process.call("close", fd)
            del task.table[fd]

    def read(self, task):
        if fd := self.any_fd(task):
            task.process.read(fd)
            self.flow(task.table[fd][0].node, task.node)

    def write(self, task):
        if fd := self.any_fd(task):
            task.process.write(fd)
            node = task.table[fd][0].node
            # Unless the log has the write's entry, a pipe's reader may have had the data at any
            # time since the writer's last event.
            is_vague = node[0] == "pipe" and not isinstance(self.log, ProbeLog)
            self.flow(task.node, node, start=task.last if is_vague else None)

    def copy(self, task):
        if source := self.any_fd(task, "file"):
            target = self.any_fd(task, "file")
            task.process.call("copy_file_range", source, 0, target, exit=10)
            self.flow(task.table[source][0].node, task.node)
            self.flow(task.node, task.table[target][0].node)

    def fail(self, task):
        if fd := self.any_fd(task):
            task.process.call(self.random.choice(["read", "write"]), fd, exit=-5)

    def fork(self, task):
        pid = min(set(range(100, 500)) - {other.process.pid for other in self.tasks})
        child = Task(task.process.fork(pid), self.new("process"), dict(task.table), self.log.millis)
        self.tasks.append(child)
        self.flow(task.node, child.node)

    def exec(self, task):
        if file := self.any_file():
            task.process.exec(file.names[0], file.inode, load=False)
            self.gone.add(task.node)
            self.flow(task.node, self.new("process"))
            task.node = self.new("process")
            self.flow(file.node, task.node)
            task.table = {fd: entry for fd, entry in task.table.items() if not entry[1]}
            task.process.load_libraries()

    def exit(self, task):
        if task is not self.tasks[0]:
            task.process.exit()
            self.gone.add(task.node)
            self.tasks.remove(task)


def oracle(flows, starts, direction, data_only):
    if direction == "backward":
        flows = [Flow(f.target, f.source, -f.end, -f.start, f.action) for f in flows]
    arrival, touched = dict.fromkeys(starts, float("-inf")), set()
    while True:
        before = dict(arrival)
        for source, target, start, end, action in flows:
            if arrival.get(source, float("inf")) > end or (data_only and action != "data"):
                continue
            touched.add(target)
            made_the_start = direction == "backward" and source in starts and action == "change"
            if action == "data" or made_the_start:
                arrival[target] = min(
                    arrival.get(target, float("inf")), max(arrival[source], start)
                )
        if arrival == before:
            return touched | starts


def found(graph):
    return sorted((node["kind"], node["first"]) for node in graph["nodes"])


def expected(nodes):
    return sorted((kind, iso_millis(millis)) for kind, millis in nodes)


class LossyProbeLog(ProbeLog):
    """Only the objects on each call can tell what a descriptor stands for."""

    unlogged = ("dup2", "close")


@pytest.mark.parametrize(
    ("seed", "log"), list(enumerate([AuditLog] * 12 + [ProbeLog, LossyProbeLog] * 2))
)
def test_traces_agree_with_the_oracle(folder, seed, log):
    kernel = Kernel(seed, log())
    import_texts(folder, kernel.log)
    sizes = set()
    for name in kernel.random.sample(sorted(kernel.had), 5):
        starts = kernel.had[name]
        for direction in ("forward", "backward"):
            reached = oracle(kernel.flows, starts, direction, data_only=False)
            assert found(service.trace(folder, Subject(file=name), direction)) == expected(reached)
            sizes.add(len(reached))
        ever = oracle(kernel.flows, starts, "forward", data_only=True)
        assert found(service.diffusion(folder, name, "ever")) == expected(ever)
        current = {node for node in ever - kernel.gone if node[0] != "pipe"}
        assert found(service.diffusion(folder, name, "current")) == expected(current)
    assert len(sizes) > 3, "the history is too plain to test anything"
