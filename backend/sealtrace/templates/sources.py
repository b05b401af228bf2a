"""The evidence that is learned from or tried on: a host's history, or files sealed for a while."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from json import loads
from pathlib import Path
from typing import NamedTuple

from sealtrace import _engine
from sealtrace.errors import BadInput, NotFound
from sealtrace.evidence.models import Log
from sealtrace.folder import DataFolder
from sealtrace.imports.paths import Selection
from sealtrace.periods import TIME_FORMS, time_span
from sealtrace.progress import Progress
from sealtrace.templates.schemas import History
from sealtrace.text import display

_ALWAYS = (-(2**63), 2**63 - 1)
_NAMED = 5


class Stretch(NamedTuple):
    """A log's records up to `last`. Those before `first` only show what descriptors stand for."""

    log: int
    boot_start: int
    first: int
    last: int


@dataclass(frozen=True)
class Source:
    """The engine reads these fields. Without a host, the logs are taken whole."""

    evidence: Path
    logs: list[Log]
    host: str | None = None
    stretches: list[Stretch] = field(default_factory=list)
    period: tuple[int, int] = _ALWAYS
    warnings: list[str] = field(default_factory=list)


@contextmanager
def of_files(selection: Selection, progress: Progress) -> Iterator[Source]:
    """Takes the files in as an import does, but into a private folder that is then removed."""
    with tempfile.TemporaryDirectory(prefix="sealtrace-") as name:
        scratch = Path(name)
        with progress.task("Reading", selection.total_bytes, "bytes") as task:
            log_id, head, text, _ = _engine.seal_import(
                scratch, selection.offers(), None, None, None, task.advance
            )
        _engine.publish_log(scratch, log_id)
        manifest = loads(text)
        remarks = manifest["warnings"] + manifest["skipped"]
        warnings = [f"{display(it['path'])} {it['reason']}." for it in remarks[:_NAMED]]
        if len(remarks) > _NAMED:
            warnings.append(f"{len(remarks) - _NAMED:,} more files were skipped or are damaged.")
        yield Source(
            scratch, [Log(1, log_id, "import", None, "server", 0, head)], warnings=warnings
        )


def of_history(folder: DataFolder, history: History) -> Source:
    from sealtrace.elastic.picks import need_outermost, where
    from sealtrace.evidence.service import list_logs
    from sealtrace.index.asking import asking
    from sealtrace.index.boots import boots_of
    from sealtrace.index.needs import Between

    host, period = history["host"], _period(history)
    with asking(folder, graph=False) as (cursor, warnings):
        hosts = [name for (name,) in cursor.execute(_HOSTS).fetchall()]
        if host not in hosts:
            known = ", ".join(map(display, hosts[:_NAMED])) + ", ..." * (len(hosts) > _NAMED)
            advice = f"the hosts with events are {known}" if hosts else "import a log first"
            raise NotFound(f"No event is from a host named '{display(host[:255])}'; {advice}.")
        for times in {Between(_ALWAYS[0], period[1]), Between(*period)}:
            own = where(boot=boots_of(cursor, host), time=times)
            need_outermost(cursor, "all_events", own, ["boot", "log"])
        parameters = {"host": host, "start": period[0], "end": period[1]}
        stretches = [Stretch(*row) for row in cursor.execute(_STRETCHES, parameters).fetchall()]
    if not stretches:
        raise NotFound(f"{display(host)} logged nothing in that time; choose a longer one.")
    numbers = {stretch.log for stretch in stretches}
    logs = [log for log in list_logs(folder) if log.number in numbers]
    return Source(folder.evidence_path, logs, host, stretches, period, warnings)


_HOSTS = "SELECT DISTINCT host FROM boots ORDER BY host"
# A boot may lie in several imports, so one that ends before the period can matter too.
_STRETCHES = """
    WITH logged AS NOT MATERIALIZED (
        FROM (
            SELECT boot, log, record, time FROM events
            UNION ALL SELECT boot, log, record, time FROM matches
        ) WHERE time <= $end AND boot IN (SELECT boot FROM boots WHERE host = $host)
    )
    SELECT log, min(record), coalesce(min(record) FILTER (time >= $start), max(record)), max(record)
    FROM logged WHERE boot IN (SELECT boot FROM logged WHERE time >= $start)
    GROUP BY log ORDER BY log
"""


def _period(history: History) -> tuple[int, int]:
    now = time.time_ns() // 1_000_000

    def span(name: str, text: str | None) -> tuple[int, int]:
        if text is None:
            return _ALWAYS
        if found := time_span(text.strip(), now):
            return found
        raise BadInput(f"The `{name}` time '{text[:60]}' is not a time; {TIME_FORMS}.")

    start, end = span("from", history.get("start"))[0], span("to", history.get("end"))[1]
    if start > end:
        raise BadInput("The `from` time is after the `to` time; swap them.")
    return start, end
