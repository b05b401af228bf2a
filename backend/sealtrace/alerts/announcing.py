"""The job that hands to `delivery` what is known only in memory."""

import time
from collections import Counter

from sealtrace.alerts import notices, service
from sealtrace.alerts.backlog import Backlog
from sealtrace.alerts.health import Health
from sealtrace.delivery.dispatch import Dispatcher
from sealtrace.evidence.wording import counted
from sealtrace.folder import DataFolder

#: One failed attempt is everyday life.
FAILURES_TO_WARN = 2

_CHANNEL_FAILING = "channel-failing:"


def announce(folder: DataFolder, now: float | None = None) -> None:
    now = time.time() if now is None else now
    dispatcher = folder.shared(Dispatcher)
    _watch_backlog(folder, dispatcher, now)
    _watch_channels(folder, dispatcher)
    come, gone = folder.shared(Health).take_news()
    for warning in come + gone:
        notice = notices.of_warning(warning, "raised" if warning in come else "resolved", now)
        is_channel = warning["kind"].startswith(_CHANNEL_FAILING)
        dispatcher.post(notice, now, warning["kind"].partition(":")[2] if is_channel else None)


def _watch_backlog(folder: DataFolder, dispatcher: Dispatcher, now: float) -> None:
    backlog = folder.shared(Backlog)
    backlog.store([])
    if not (waiting := backlog.findings()):
        backlog.set_room_aside()
        service.unwarn(folder, "alerts-unstored")
        return
    service.warn(
        folder,
        "alerts-unstored",
        f"The database has not taken {counted(len(waiting), 'finding')} yet. {backlog.failure}",
        "Mend the disk; they then become alerts. `sealtrace alerts list` shows them meanwhile.",
    )
    counts = Counter((finding["log"], finding["kind"]) for finding in waiting)
    for finding in backlog.take_unannounced():
        count = counts[finding["log"], finding["kind"]] or 1
        dispatcher.post(notices.of_unstored(finding, count, now), now)


def _watch_channels(folder: DataFolder, dispatcher: Dispatcher) -> None:
    failing = set()
    for channel in dispatcher.channels():
        line = dispatcher.line(channel)
        # With no failures, a problem is that of a batch that only some recipients took.
        if channel.enabled and line.problem and not 0 < line.failures < FAILURES_TO_WARN:
            failing.add(kind := _CHANNEL_FAILING + channel.name)
            remedy = f"Mend the channel, then run `sealtrace channels test {channel.name}`."
            service.warn(folder, kind, f"Channel {channel.name}: {line.problem}", remedy)
    for warning in service.warnings(folder):
        if warning["kind"].startswith(_CHANNEL_FAILING) and warning["kind"] not in failing:
            service.unwarn(folder, warning["kind"])
