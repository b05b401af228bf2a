"""Managing channels. To send something, see `outbox.enqueue`."""

from sqlalchemy import Connection

from sealtrace.actor import current_actor
from sealtrace.clock import iso_second
from sealtrace.delivery import outbox, repository, targets
from sealtrace.delivery.batch import Batch
from sealtrace.delivery.dispatch import Dispatcher
from sealtrace.delivery.repository import StoredChannel
from sealtrace.delivery.schemas import (
    Channel,
    ChannelChange,
    ChannelList,
    ChannelRequest,
    ChannelTest,
    Notice,
    check_name,
)
from sealtrace.delivery.sending import attempt
from sealtrace.errors import Conflict, NotFound
from sealtrace.folder import DataFolder
from sealtrace.ledger import service as ledger
from sealtrace.settings import service as settings

MAX_CHANNELS = 32


def list_channels(folder: DataFolder) -> ChannelList:
    dispatcher = folder.shared(Dispatcher)
    waiting, listed = dispatcher.waiting(), []
    with folder.reading() as connection:
        for channel in repository.list_channels(connection):
            line = dispatcher.line(channel)
            sent_at = line.sent_at or outbox.last_sent_at(connection, channel.id)
            pending, failed = waiting.get(channel.id, (0, 0))
            listed.append(
                Channel(
                    name=channel.name,
                    kind=channel.kind,
                    destination=targets.destination(channel.target),
                    minimum_verdict=channel.minimum_verdict,
                    enabled=channel.enabled,
                    has_secret=bool(targets.secret(channel.target)),
                    pending=pending,
                    failed=failed,
                    last_sent_at=iso_second(sent_at) if sent_at else None,
                    error=line.problem,
                )
            )
    return {"channels": listed}


def add_channel(folder: DataFolder, request: ChannelRequest) -> Channel:
    name, target = check_name(request["name"]), targets.checked(request["target"])
    with folder.transaction() as connection:
        names = [channel.name for channel in repository.list_channels(connection)]
        if name in names:
            raise Conflict(f"There is a channel named {name} already; choose another name.")
        if len(names) >= MAX_CHANNELS:
            raise Conflict(f"There are {MAX_CHANNELS} channels, which is the limit; remove one.")
        repository.add_channel(connection, name, request.get("minimum_verdict", "warning"), target)
        _record(connection, "channel.add", name)
    return _shown(folder, name)


def change_channel(folder: DataFolder, name: str, change: ChannelChange) -> Channel:
    values = dict(change)
    if "target" in change:
        values |= {"target": targets.checked(change["target"]), "kind": change["target"]["kind"]}
    with folder.transaction() as connection:
        channel = _find(connection, name)
        if values:
            repository.change_channel(connection, channel.id, **values)
            _record(connection, "channel.change", name)
    return _shown(folder, name)


def remove_channel(folder: DataFolder, name: str) -> Channel:
    removed = _shown(folder, name)
    with folder.transaction() as connection:
        channel = _find(connection, name)
        _record(connection, "channel.remove", name)
        outbox.abandon(connection, channel.id)
        repository.change_channel(connection, channel.id, target=None, enabled=False)
    return removed


def try_channel(folder: DataFolder, name: str, now: float) -> ChannelTest:
    """Send a test notice at once, past the outbox."""
    with folder.reading() as connection:
        channel = _find(connection, name)
    notice = Notice(
        subject="test",
        event="test",
        verdict="warning",
        kind="test",
        title="This channel works",
        host=None,
        log=None,
        message=f"{current_actor()} tested the channel {name}. Nothing is wrong.",
        facts={},
        count=1,
        time=iso_second(now),
        page="/alerts",
    )
    outcome = attempt(channel.target, Batch([notice], settings.current(folder)["public_url"], now))
    if outcome.delivered:
        folder.shared(Dispatcher).line(channel).note(outcome, now)
    sent = f"A test notice went to {targets.destination(channel.target)}."
    if channel.target.get("transport") == "udp":
        sent += " UDP confirms nothing, so look for it there."
    return {"delivered": outcome.problem is None, "message": outcome.problem or sent}


def _find(connection: Connection, name: str) -> StoredChannel:
    for channel in repository.list_channels(connection):
        if channel.name == name:
            return channel
    raise _unknown(name)


def _shown(folder: DataFolder, name: str) -> Channel:
    for channel in list_channels(folder)["channels"]:
        if channel["name"] == name:
            return channel
    raise _unknown(name)


def _unknown(name: str) -> NotFound:
    return NotFound(f"There is no channel {name[:64]!r}; `sealtrace channels list` shows them.")


def _record(connection: Connection, action: str, name: str) -> None:
    channel = _find(connection, name)
    ledger.record(
        connection,
        action,
        name=name,
        kind=channel.kind,
        destination=targets.destination(channel.target),
        minimum_verdict=channel.minimum_verdict,
        enabled=channel.enabled,
    )
