"""Sessions and transcripts, for a person at a terminal."""

import posixpath

from sealtrace.console import output
from sealtrace.logins.schemas import (
    LoginChoice,
    LoginSession,
    LoginSessionList,
    SessionEntry,
    Transcript,
)
from sealtrace.text import display

_DEEPEST_INDENT = 20


def show_sessions(answer: LoginSessionList, kind: LoginChoice) -> None:
    if sessions := answer["sessions"]:
        output.print_table(
            ["ID", "Began", "Host", "User", "From", "Program", "Commands", "Notes"],
            (
                [
                    it["id"],
                    it["first"],
                    display(it["host"]),
                    _user(it),
                    display(it["source"] or it["terminal"] or ""),
                    _program(it["program"]),
                    f"{it['commands']:,}",
                    ", ".join(_remarks(it)),
                ]
                for it in sessions
            ),
            right=["Commands"],
        )
    else:
        output.print_line("No session matches.")
    if len(sessions) < answer["total"]:
        output.warn(f"These are {len(sessions):,} of {answer['total']:,}; --offset gives others.")
    if kind == "people" and answer["automatic"]:
        output.warn(f"Sessions of cron and systemd ({answer['automatic']:,}) need --kind all.")
    for warning in answer["warnings"]:
        output.warn(warning)


def show_transcript(answer: Transcript) -> None:
    session = answer["session"]
    origin = f" from {display(session['source'])}" if session["source"] else ""
    method = f" ({session['method']})" if session["method"] else ""
    by = f" by {_program(session['program'])}{method}" if session["has_login"] else ""
    output.print_line(
        f"{_user(session)} on {display(session['host'])}{origin}{by}, session {session['number']}"
    )
    end = f"logged out {session['ended']}" if session["ended"] else f"last seen {session['last']}"
    output.print_line(", ".join([f"Began {session['first']}", end, *_remarks(session)]))
    output.print_line()
    for failure in answer["failures"]:
        account = display(failure["account"] or "an unknown user")
        output.print_line(f"{failure['time']}  ! failed login as {account}  [{failure['event']}]")
    for entry in answer["entries"]:
        indent = "  " * min(entry["depth"], _DEEPEST_INDENT)
        output.print_line(f"{entry['time']}  {indent}{_line(entry)}  [{entry['event']}]")
    if answer["start"]:
        output.warn(f"What came before {answer['start']} is left out.")
    if answer["next"]:
        output.warn(f"The session goes on; add --from {answer['next']} for its next part.")
    for warning in answer["warnings"]:
        output.warn(warning)


def _line(entry: SessionEntry) -> str:
    program, account = _program(entry["executable"]), display(entry["account"] or "a user")
    user, command = display(entry["user"] or "?"), display(entry["command"] or "")
    match entry["kind"]:
        case "refused-password":
            return f"! {program} refused the password for {account}"
        case "refused-command":
            return f"! {program or 'sudo'} refused: {command or account}"
        case "switch":
            return f"* {program} opened a session as {account}"
        case "sudo":
            return f"* sudo allowed: {command}"
    remarks = [
        *(["already running"] if entry["kind"] == "running" else []),
        *([f"now {user}"] if entry["switched"] else []),
        *(
            [f"exit {entry['exit_code']}"]
            if entry["exit_code"] and entry["kind"] == "command"
            else []
        ),
        *(f"{mark['level']}: {mark['title']}" for mark in entry["detections"]),
    ]
    prompt = f"{user}{'#' if user == 'root' else '$'}"
    return f"{prompt} {command or program}" + (f"  ({'; '.join(remarks)})" if remarks else "")


def _user(session: LoginSession) -> str:
    return display(session["user"] or f"uid {session['user_id'] or '?'}")


def _program(executable: str | None) -> str:
    return display(posixpath.basename(executable or ""))


def _remarks(session: LoginSession) -> list[str]:
    remarks = {
        f"failed logins before: {session['failures']:,}": session["failures"],
        "became root": session["as_root"],
        f"refused: {session['refusals']:,}": session["refusals"],
        "no login record": not session["has_login"],
    }
    return [remark for remark, applies in remarks.items() if applies]
