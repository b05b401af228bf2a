import time

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse

from sealtrace.auth.permissions import CanReadFleet
from sealtrace.routing.dependencies import Folder

router = APIRouter(tags=["metrics"])


@router.get("/metrics", response_class=PlainTextResponse)
def read_metrics(folder: Folder, _: CanReadFleet) -> PlainTextResponse:
    """Hosts, alerts and the server's health, in Prometheus's text format."""
    from sealtrace.metrics import service

    return PlainTextResponse(service.scrape(folder, time.time()), media_type=service.MEDIA_TYPE)
