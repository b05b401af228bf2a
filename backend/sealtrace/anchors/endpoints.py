from typing import Annotated

from fastapi import APIRouter, Query

from sealtrace.anchors import service
from sealtrace.anchors.schemas import AnchorFiles
from sealtrace.auth.permissions import CanReadFleet
from sealtrace.routing.dependencies import Folder

router = APIRouter(tags=["fleet"])


@router.get("/hosts/{log}/anchor")
def export_anchor(
    folder: Folder, _: CanReadFleet, log: str, block: Annotated[int | None, Query(ge=0)] = None
) -> AnchorFiles:
    """A host's latest TPM anchor, or the first that covers a block, as files for tpm2-tools."""
    return service.export(folder, log, block)
