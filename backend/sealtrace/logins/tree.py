"""Arranges a session's processes and records as a transcript."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from sealtrace.detections.schemas import Mark
from sealtrace.index.boots import iso_millis
from sealtrace.logins.repository import Process, Record
from sealtrace.logins.schemas import EntryKind, LoginSession, SessionEntry
from sealtrace.rule_levels import LEVELS

#: The event has all of a longer one.
MAX_COMMAND = 2000


@dataclass(eq=False)
class Line:
    kind: EntryKind
    source: Process | Record
    children: list["Line"] = field(default_factory=list)
    #: Its own node, and the forks of it that never became another program.
    nodes: list[int] = field(default_factory=list)


def arrange(
    processes: list[Process], parents: Mapping[int, int], records: list[Record]
) -> list[Line]:
    """The lines at the top. Both lists are oldest first."""
    top: list[Line] = []
    owners: dict[int, Line] = {}
    by_pid: dict[int | None, list[tuple[int, Line]]] = defaultdict(list)
    for process in processes:
        line = above = _owner(process.node, parents, owners)
        if process.was_executed or line is None:
            line = Line("command" if process.was_executed else "running", process)
            (above.children if above else top).append(line)
        line.nodes.append(process.node)
        owners[process.node] = line
        by_pid[process.pid].append((process.time, line))
    for record in records:
        earlier = (line for time, line in reversed(by_pid[record.pid]) if time <= record.time)
        above = next(earlier, None)
        # A success adds nothing to a command that is shown with what it started.
        if record.outcome == "failure" or not (above and above.kind == "command"):
            (above.children if above else top).append(Line(_kind(record), record))
    return top


def _owner(node: int, parents: Mapping[int, int], owners: Mapping[int, Line]) -> Line | None:
    passed = {node}
    while (node := parents.get(node, node)) not in passed:
        if node in owners:
            return owners[node]
        passed.add(node)
    return None


def _kind(record: Record) -> EntryKind:
    if record.outcome != "failure":
        return "sudo" if record.type == "user_cmd" else "switch"
    return "refused-password" if record.type == "user_auth" else "refused-command"


def in_order(top: list[Line], login_id: str | None) -> Iterator[tuple[Line, int, bool]]:
    """Each line, its depth, and whether it switched users. A chain of execs can be very deep.

    The login program starts as root, and its change to the user who logged in is no switch.
    """
    waiting: list[tuple[Line, int, str | None]] = [(line, 0, None) for line in _newest_first(top)]
    while waiting:
        line, depth, user_above = waiting.pop()
        user = line.source.user_id if isinstance(line.source, Process) else user_above
        if user_above is None and user != login_id:
            user = None
        yield line, depth, user_above is not None and user != user_above
        waiting += ((child, depth + 1, user) for child in _newest_first(line.children))


def _newest_first(lines: list[Line]) -> list[Line]:
    return sorted(lines, key=lambda line: line.source.time)[::-1]


def to_entry(
    line: Line, depth: int, switched: bool, session: LoginSession, marks: Mapping[int, list[Mark]]
) -> SessionEntry:
    source, command = line.source, line.source.command
    own_marks = {mark["rule"]: mark for node in line.nodes[::-1] for mark in marks.get(node, [])}
    return SessionEntry(
        event=source.event,
        kind=line.kind,
        depth=depth,
        time=iso_millis(source.time),
        pid=source.pid,
        command=command[:MAX_COMMAND] + "…" if command and len(command) > MAX_COMMAND else command,
        executable=source.executable,
        directory=source.directory,
        user=_user(source, session),
        account=source.account if isinstance(source, Record) else None,
        switched=switched,
        exit_code=source.exit_code if isinstance(source, Process) else None,
        detections=sorted(own_marks.values(), key=lambda mark: -LEVELS.index(mark["level"])),
    )


def _user(source: Process | Record, session: LoginSession) -> str | None:
    """A RAW log and the probe give only ids."""
    if source.user_name or source.user_id is None:
        return source.user_name
    if source.user_id == session["user_id"] and session["user"]:
        return session["user"]
    return "root" if source.user_id == "0" else f"uid {source.user_id}"
