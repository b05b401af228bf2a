import time

from fastapi import APIRouter

from sealtrace.auth.permissions import CanAdminister
from sealtrace.delivery import service
from sealtrace.delivery.schemas import (
    Channel,
    ChannelChange,
    ChannelList,
    ChannelRequest,
    ChannelTest,
)
from sealtrace.routing.dependencies import Folder

router = APIRouter(tags=["delivery"])


@router.get("/channels")
def list_channels(folder: Folder, _: CanAdminister) -> ChannelList:
    """Where alerts and warnings are sent, without the secrets."""
    return service.list_channels(folder)


@router.post("/channels")
def add_channel(folder: Folder, _: CanAdminister, body: ChannelRequest) -> Channel:
    """Send later alerts to a webhook, by e-mail or to syslog."""
    return service.add_channel(folder, body)


@router.patch("/channels/{name}")
def change_channel(folder: Folder, _: CanAdminister, name: str, body: ChannelChange) -> Channel:
    """What waits for the channel goes to its new target."""
    return service.change_channel(folder, name, body)


@router.delete("/channels/{name}")
def remove_channel(folder: Folder, _: CanAdminister, name: str) -> Channel:
    """What waits for the channel is abandoned."""
    return service.remove_channel(folder, name)


@router.post("/channels/{name}/test")
def try_channel(folder: Folder, _: CanAdminister, name: str) -> ChannelTest:
    """Send a test notice now. The status is 200 whether or not it arrives."""
    return service.try_channel(folder, name, time.time())
