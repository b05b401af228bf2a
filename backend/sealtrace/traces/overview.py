"""What is in the index, and where to start."""

import time
from itertools import groupby
from typing import NamedTuple

from sealtrace.assurance import levels
from sealtrace.evidence.models import Log
from sealtrace.evidence.service import list_logs
from sealtrace.folder import DataFolder
from sealtrace.index.asking import asking
from sealtrace.index.blind_spots import blind_spots
from sealtrace.index.boots import BootCounts, iso_millis, logged_calls, read_boots
from sealtrace.index.database import Cursor
from sealtrace.index.needs import remote
from sealtrace.traces.leads import find_leads
from sealtrace.traces.peers import REMOTE_SQL
from sealtrace.traces.remote.counts import totals
from sealtrace.traces.schemas import HostOverview, Lead, Overview

#: While agents add events, a survey is reused for this many times as long as it took.
_REUSE = 60
#: A quicker one is simply made again.
_CHEAP_SECONDS = 0.5


class _Survey(NamedTuple):
    """It holds no command line, so every caller may see it."""

    leads: list[Lead]
    programs: int
    files: int
    peers: int


class _Surveyor:
    def __init__(self, _: DataFolder) -> None:
        self._latest: tuple[object, int, float, _Survey] | None = None

    def survey(self, cursor: Cursor, boots: list[BootCounts]) -> _Survey:
        # An import, a refold or a pruning changes these. An agent's new events do not.
        sources = [(boot.number, boot.counts["first"], *boot.counts["shares"]) for boot in boots]
        sources += cursor.execute("SELECT prunings FROM status").fetchall()
        events, began = sum(boot.counts["events"] for boot in boots), time.monotonic()
        if self._latest:
            known_sources, known_events, fresh_until, known = self._latest
            if known_sources == sources and (known_events == events or began < fresh_until):
                return known
        made = _Survey(find_leads(cursor), *_totals(cursor))
        took = time.monotonic() - began
        self._latest = sources, events, began + _REUSE * took * (took > _CHEAP_SECONDS), made
        return made


def _totals(cursor: Cursor) -> tuple[int, int, int]:
    if reading := remote(cursor):
        return totals(reading)
    (counts,) = cursor.execute(
        f"""
        SELECT (SELECT count(DISTINCT executable) FROM nodes),
            (SELECT count(DISTINCT path) FROM names),
            (SELECT count(DISTINCT regexp_replace(remote, ':[0-9]+$', '')) FROM nodes
                WHERE remote IS NOT NULL AND {REMOTE_SQL})
        """
    ).fetchall()
    return counts


def overview(folder: DataFolder) -> Overview:
    with asking(folder, graph=True) as (cursor, _):
        boots = read_boots(cursor)
        survey = folder.shared(_Surveyor).survey(cursor, boots)
    logs = list_logs(folder)
    hosts = [
        _host(folder, name, list(own), logs) for name, own in groupby(boots, lambda boot: boot.host)
    ]
    return Overview(
        events=sum(host["events"] for host in hosts),
        programs=survey.programs,
        files=survey.files,
        peers=survey.peers,
        first=min((host["first"] for host in hosts), default=None),
        last=max((host["last"] for host in hosts), default=None),
        hosts=hosts,
        leads=survey.leads,
    )


def _host(folder: DataFolder, name: str, boots: list[BootCounts], logs: list[Log]) -> HostOverview:
    own = [log for log in logs if any(boot.share(log.number) for boot in boots)]
    of_kernel = [boot for boot in boots if boot.is_kernel]
    return HostOverview(
        name=name,
        events=sum(boot.counts["events"] for boot in boots),
        first=iso_millis(min(boot.counts["first"] for boot in boots)),
        last=iso_millis(max(boot.counts["last"] for boot in boots)),
        assurance=sorted({level for log in own for level in levels.of_log(folder, log)}),
        missing_serials=sum(boot.counts["missing_serials"] for boot in of_kernel),
        blind_spots=[spot["message"] for spot in blind_spots(logged_calls(of_kernel))],
    )
