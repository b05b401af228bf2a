from typing import Annotated

from fastapi import APIRouter, Query

from sealtrace.api.dependencies import Folder
from sealtrace.auth.permissions import CanReadEvidence
from sealtrace.traces import service
from sealtrace.traces.schemas import Direction, EdgeEvents, Graph, Overview, View
from sealtrace.traces.starts import Subject

router = APIRouter(tags=["graph"])

Host = Annotated[str | None, Query(description="Start only on this host.")]


@router.get("/overview")
def get_overview(folder: Folder, _: CanReadEvidence) -> Overview:
    """The hosts and their events, and the nodes that are worth tracing first."""
    return service.overview(folder)


@router.get("/trace")
def get_trace(
    folder: Folder,
    _: CanReadEvidence,
    direction: Direction,
    file: Annotated[str | None, Query(description="Every file that ever had this path.")] = None,
    pid: Annotated[int | None, Query(ge=0, lt=2**32)] = None,
    socket: Annotated[str | None, Query(description="IP:PORT, an IP, or a path.")] = None,
    event: Annotated[str | None, Query(description="Its process, at its time.")] = None,
    node: str | None = None,
    host: Host = None,
) -> Graph:
    """What led to, or what came of, one of `file`, `pid`, `socket`, `event` and `node`."""
    return service.trace(folder, Subject(file, pid, socket, event, node, host), direction)


@router.get("/diffusion")
def get_diffusion(
    folder: Folder, _: CanReadEvidence, path: str, view: View = "ever", host: Host = None
) -> Graph:
    """All that ever held a file's data, or all that holds it now."""
    return service.diffusion(folder, path, view, host)


@router.get("/edge-events")
def list_edge_events(
    folder: Folder,
    _: CanReadEvidence,
    source: str,
    target: str,
    action: str,
    limit: Annotated[int, Query(ge=1, le=1000)] = 20,
    reconstructed: bool = False,
) -> EdgeEvents:
    """The ids of the events that show an edge, oldest first."""
    return service.edge_events(folder, source, target, action, limit, reconstructed)
