from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from sealtrace.auth.permissions import CanReadEvidence
from sealtrace.routing.dependencies import Folder
from sealtrace.traces import exports, service
from sealtrace.traces.overview import overview
from sealtrace.traces.schemas import Direction, EdgeEvents, ExportFormat, Graph, Overview, View
from sealtrace.traces.starts import Subject

router = APIRouter(tags=["graph"])

Host = Annotated[str | None, Query(description="Start only on this host.")]


def _subject(
    file: Annotated[str | None, Query(description="Every file that ever had this path.")] = None,
    pid: Annotated[int | None, Query(ge=0, lt=2**32)] = None,
    socket: Annotated[str | None, Query(description="IP:PORT, an IP, or a path.")] = None,
    event: Annotated[str | None, Query(description="Its process, at its time.")] = None,
    node: str | None = None,
    host: Host = None,
) -> Subject:
    return Subject(file, pid, socket, event, node, host)


Start = Annotated[Subject, Depends(_subject)]


@router.get("/overview")
def get_overview(folder: Folder, _: CanReadEvidence) -> Overview:
    """The hosts and their events, and the nodes that are worth tracing first."""
    return overview(folder)


@router.get("/trace")
def get_trace(folder: Folder, _: CanReadEvidence, direction: Direction, subject: Start) -> Graph:
    """What led to, or what came of, one of `file`, `pid`, `socket`, `event` and `node`.

    `both` is its attack graph.
    """
    return service.trace(folder, subject, direction)


@router.get("/trace/export", response_class=Response)
def export_trace(
    folder: Folder, _: CanReadEvidence, direction: Direction, subject: Start, format: ExportFormat
) -> Response:
    """A trace in Graphviz's DOT or in W3C PROV-JSON."""
    return _download(service.trace(folder, subject, direction, format), "trace", format)


@router.get("/diffusion")
def get_diffusion(
    folder: Folder, _: CanReadEvidence, path: str, view: View = "ever", host: Host = None
) -> Graph:
    """All that ever held a file's data, or all that holds it now."""
    return service.diffusion(folder, path, view, host)


@router.get("/diffusion/export", response_class=Response)
def export_diffusion(
    folder: Folder,
    _: CanReadEvidence,
    path: str,
    format: ExportFormat,
    view: View = "ever",
    host: Host = None,
) -> Response:
    """A diffusion in Graphviz's DOT or in W3C PROV-JSON."""
    return _download(service.diffusion(folder, path, view, host, format), "diffusion", format)


@router.get("/path")
def get_path(folder: Folder, _: CanReadEvidence, source: str, target: str) -> Graph:
    """A path in time's order between two nodes, whichever came first. 404 if there is none."""
    return service.path_between(folder, source, target)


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


def _download(graph: Graph, name: str, format: ExportFormat) -> Response:
    kind = exports.FORMATS[format]
    headers = {"Content-Disposition": f'attachment; filename="{name}.{kind.extension}"'}
    return Response(kind.write(graph), media_type=kind.media_type, headers=headers)
