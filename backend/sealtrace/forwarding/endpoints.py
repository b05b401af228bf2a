from fastapi import APIRouter

from sealtrace.auth.permissions import CanAdminister
from sealtrace.forwarding import service
from sealtrace.forwarding.schemas import (
    Forwarder,
    ForwarderChange,
    ForwarderList,
    ForwarderRequest,
    ForwarderTest,
)
from sealtrace.routing.dependencies import Folder

router = APIRouter(prefix="/forwarding", tags=["forwarding"])


@router.get("")
def list_forwarders(folder: Folder, _: CanAdminister) -> ForwarderList:
    """Where events and alerts are forwarded to, without the secrets."""
    return service.list_forwarders(folder)


@router.post("")
def add_forwarder(folder: Folder, _: CanAdminister, body: ForwarderRequest) -> Forwarder:
    """Forward events and alerts, as ECS documents, to a Logstash http input."""
    return service.add_forwarder(folder, body)


@router.patch("/{name}")
def change_forwarder(
    folder: Folder, _: CanAdminister, name: str, body: ForwarderChange
) -> Forwarder:
    """It goes on where it was."""
    return service.change_forwarder(folder, name, body)


@router.delete("/{name}")
def remove_forwarder(folder: Folder, _: CanAdminister, name: str) -> Forwarder:
    """What still waits for it is never sent."""
    return service.remove_forwarder(folder, name)


@router.post("/{name}/test")
def try_forwarder(folder: Folder, _: CanAdminister, name: str) -> ForwarderTest:
    """Send a test document now. The status is 200 whether or not it arrives."""
    return service.try_forwarder(folder, name)
