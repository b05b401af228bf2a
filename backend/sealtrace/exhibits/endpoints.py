import json
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from sealtrace.auth.permissions import CanInvestigate, CanReadEvidence
from sealtrace.exhibits import history
from sealtrace.exhibits.schemas import (
    MAX_PAGE,
    RESULT_HEADER,
    ExhibitList,
    ExhibitPreview,
    MadeExhibit,
    NewExhibit,
    PreviewRequest,
)
from sealtrace.routing.dependencies import Folder
from sealtrace.routing.download import Download

router = APIRouter(tags=["exhibits"])

#: A proxy may refuse an answer whose headers pass 4 KiB.
_LONGEST_HEADER = 3000

Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]


@router.get("/exhibits")
def list_exhibits(
    folder: Folder,
    _: CanReadEvidence,
    case: Annotated[int | None, Query(description="Only those made from this case.")] = None,
    before: Annotated[int | None, Query(ge=0, lt=2**63, description="A page's `next`.")] = None,
    limit: Limit = 100,
) -> ExhibitList:
    """The exhibits that were made, as the ledger has them."""
    return history.list_exhibits(folder, case, before, limit)


@router.post("/exhibits/preview")
def preview_exhibit(
    folder: Folder,
    _: CanInvestigate,
    body: PreviewRequest,
    limit: Limit = 100,
    offset: Annotated[int, Query(ge=0, lt=2**53)] = 0,
) -> ExhibitPreview:
    """What an exhibit would disclose, with one page of its records."""
    from sealtrace.exhibits.preview import preview

    return preview(folder, body, limit, offset)


@router.post(
    "/exhibits",
    response_class=StreamingResponse,
    responses={
        200: {"content": {"application/zip": {"schema": {"type": "string", "format": "binary"}}}},
    },
)
def create_exhibit(folder: Folder, _: CanInvestigate, body: NewExhibit) -> StreamingResponse:
    """Make an exhibit, check it, and record it in the ledger. The answer is the zip.

    Its header `Sealtrace-Exhibit` has the exhibit's counts, hash and warnings, in JSON.
    """
    from sealtrace.exhibits.service import create

    made, pieces = create(folder, body)
    headers = {
        "Content-Disposition": f'attachment; filename="{made["file_name"]}"',
        "Content-Length": str(made["size"]),
        RESULT_HEADER: _as_header(made),
    }
    return Download(pieces, "application/zip", headers)


def _as_header(made: MadeExhibit) -> str:
    text, kept = json.dumps(made), made["warnings"]
    while len(text) > _LONGEST_HEADER and kept:
        kept = kept[:-1]
        text = json.dumps(made | {"warnings": [*kept, "The preview has further warnings."]})
    return text
