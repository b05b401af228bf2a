"""What is sealed, but cannot be shown as events."""

from contextlib import suppress

from sealtrace import _engine
from sealtrace.errors import SealtraceError
from sealtrace.evidence.service import list_logs
from sealtrace.evidence.wording import counted
from sealtrace.folder import DataFolder
from sealtrace.index.database import Cursor
from sealtrace.index.service import name_logs
from sealtrace.text import display, lossless

_NAMED_HOSTS = 5
_SHOWN_CHARACTERS = 100

UNEXPANDED_REMEDY = (
    "Import the whole reduced log with its SEALTRACE_TEMPLATE lines unchanged, into a new data "
    "folder; `auditd.message_type:sealtrace_match` finds the matches."
)


def unexpanded(matches: int, whose: str = "") -> str:
    return (
        f"The events of {matches:,} template {'match' if matches == 1 else 'matches'}{whose} are "
        "missing: a definition is absent, does not hash to its id, or does not fit."
    )


def omission_warnings(folder: DataFolder, cursor: Cursor) -> list[str]:
    return _unexpanded_matches(cursor) + _malformed_records(folder, cursor)


def _malformed_records(folder: DataFolder, cursor: Cursor) -> list[str]:
    """Only an agent sends binary records, and its log has no report that could list them."""
    rows = cursor.execute(
        "SELECT log, min(record), count(*) FROM unparsed WHERE is_binary GROUP BY 1 ORDER BY 1"
    ).fetchall()
    if not rows:
        return []
    number, record, _ = rows[0]
    log = next(log for log in list_logs(folder) if log.number == number)
    message = (
        f"Unparsed, and so missing here: {counted(sum(row[2] for row in rows), 'record')} from the "
        f"probe or a monitor on {name_logs(folder, {row[0] for row in rows})}. Upgrade the "
        f"server if the agent is newer. The first is record {record} of log {log.id[:16]}"
    )
    # It may have been pruned since.
    with suppress(SealtraceError):
        (text,) = _engine.record_texts(folder.evidence_path, log, [record], _SHOWN_CHARACTERS)
        message += f" ({display(lossless(text))})"
    return [f"{message}."]


def _unexpanded_matches(cursor: Cursor) -> list[str]:
    rows = cursor.execute(
        "SELECT host, count(*) FROM unexpanded JOIN boots USING (boot) GROUP BY 1 ORDER BY 1"
    ).fetchall()
    if not rows:
        return []
    names = ", ".join(display(host) for host, _ in rows[:_NAMED_HOSTS])
    if len(rows) > _NAMED_HOSTS:
        names += f" and {counted(len(rows) - _NAMED_HOSTS, 'other host')}"
    message = unexpanded(sum(matches for _, matches in rows), f" of {names}")
    return [f"{message} Search for `auditd.message_type:sealtrace_match` to see them."]
