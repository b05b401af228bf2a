"""Each answer covers everything that was sealed before the question."""

from sealtrace import clock
from sealtrace.detections.marks import marks_on
from sealtrace.errors import BadInput
from sealtrace.folder import DataFolder
from sealtrace.index.asking import asking, note_question
from sealtrace.index.boots import iso_millis, logged_calls, read_boots
from sealtrace.index.database import Cursor
from sealtrace.logins import repository, tree
from sealtrace.logins.listing import find_sessions
from sealtrace.logins.repository import Process, Record
from sealtrace.logins.schemas import LoginChoice, LoginSessionList, Transcript
from sealtrace.logins.uptimes import Uptime, uptimes
from sealtrace.logins.wanted import Wanted

MAX_LISTED = 1000
MAX_OFFSET = 10**9
#: Of one part of a transcript. A command is mostly two processes: a fork, and an exec.
MAX_PROCESSES = 20_000
_BEGINNING = -(2**63)


def list_sessions(
    folder: DataFolder,
    kind: LoginChoice = "people",
    text: str | None = None,
    start: str | None = None,
    end: str | None = None,
    offset: int = 0,
    limit: int = 100,
) -> LoginSessionList:
    if not (1 <= limit <= MAX_LISTED and 0 <= offset <= MAX_OFFSET):
        raise BadInput(f"Give a limit from 1 to {MAX_LISTED:,}, and an offset from 0.")
    wanted = Wanted(kind, text, _millis(start), _millis(end), offset=offset, limit=limit)
    unrecorded = note_question(folder, "sessions.list", text=text or None, start=start, end=end)
    with asking(folder, graph=False) as (cursor, lacks):
        found = find_sessions(cursor, uptimes(read_boots(cursor)), wanted)
    totals = {"people": found.people, "automatic": found.automatic}
    return LoginSessionList(
        sessions=[session for session, _ in found.sessions],
        total=totals.get(kind, found.people + found.automatic),
        people=found.people,
        automatic=found.automatic,
        warnings=lacks + found.warnings + unrecorded,
    )


def show_session(folder: DataFolder, event: str, start: str | None = None) -> Transcript:
    """The session of any event. Unless `start` is given, it is the part that has the event."""
    since = _millis(start)
    with asking(folder, graph=True) as (cursor, lacks):
        place = repository.locate(cursor, event)
        own = [
            uptime
            for uptime in uptimes(read_boots(cursor))
            if any(boot.number == place.boot for boot in uptime.boots)
        ]
        found = find_sessions(cursor, own, Wanted(number=place.session))
        if not found.sessions:
            raise repository.outside_sessions(event)
        (uptime,), ((session, failures),) = own, found.sessions
        processes, records, cut = _part(cursor, uptime, place.session, since)
        if since is None and cut is not None and place.time >= cut:
            since = place.time
            processes, records, cut = _part(cursor, uptime, place.session, since)
        top = tree.arrange(processes, repository.parents(cursor, processes), records)
        marks = marks_on(folder, cursor, (process.node for process in processes))
    lines = list(tree.in_order(top, session["user_id"]))
    holders = [it for it, *_ in lines if it.source.event == event]
    holders += (it for it, *_ in lines if place.process in it.nodes)
    unrecorded = note_question(
        folder, "sessions.show", host=session["host"], session=place.session, event=session["id"]
    )
    return Transcript(
        session=session,
        failures=failures,
        entries=[tree.to_entry(*line, session, marks) for line in lines],
        focus=holders[0].source.event if holders else None,
        start=None if since is None else iso_millis(since),
        next=None if cut is None else iso_millis(cut),
        warnings=lacks + found.warnings + _blind_spots(uptime) + unrecorded,
    )


def _part(
    cursor: Cursor, uptime: Uptime, session: int, since: int | None
) -> tuple[list[Process], list[Record], int | None]:
    """What happened from `since` on, and the time at which that had to be cut off."""
    start = _BEGINNING if since is None else since
    processes = repository.processes(cursor, uptime, session, start, MAX_PROCESSES + 1)
    records = repository.switches(cursor, uptime, session, start, MAX_PROCESSES + 1)
    cuts = [rows[-1].time for rows in (processes, records) if len(rows) > MAX_PROCESSES]
    if not cuts:
        return processes, records, None
    cut = max(min(cuts), start + 1)
    return [it for it in processes if it.time < cut], [it for it in records if it.time < cut], cut


def _blind_spots(uptime: Uptime) -> list[str]:
    notes = []
    logged = logged_calls(uptime.boots)
    if "execs" not in logged:
        notes.append("This host's rules do not log execve, so most commands are missing.")
    if "changes_only" in logged:
        notes.append("This guest's tracer logged only changes, so most commands are missing.")
    if missing := sum(boot.counts["missing_serials"] for boot in uptime.boots):
        notes.append(f"Serials are missing from the log ({missing:,}), so commands may be too.")
    return notes


def _millis(time: str | None) -> int | None:
    return None if time is None else round(clock.moment(time) * 1000)
