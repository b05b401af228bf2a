from collections.abc import Iterator
from itertools import chain
from typing import Annotated
from urllib.parse import quote

from anyio import from_thread
from fastapi import APIRouter, Query, Request
from fastapi.responses import StreamingResponse

from sealtrace.auth.permissions import CanImport, CanReadEvidence
from sealtrace.imports import originals, reports, service, upload
from sealtrace.imports.schemas import (
    MAX_UNPARSED_PAGE,
    DateOrder,
    ImportList,
    ImportOptions,
    ImportReport,
    UnparsedPage,
)
from sealtrace.masking.service import refuse_unmaskable
from sealtrace.routing.dependencies import Folder
from sealtrace.text import printable

router = APIRouter(tags=["imports"])

_BINARY = {"type": "string", "format": "binary"}
# Described by hand: declaring it would make FastAPI store the whole upload before calling us.
_UPLOAD_BODY = {
    "required": True,
    "content": {
        "multipart/form-data": {
            "schema": {
                "type": "object",
                "required": ["files"],
                "properties": {"files": {"type": "array", "items": _BINARY}},
            }
        }
    },
}


@router.post("/imports", openapi_extra={"requestBody": _UPLOAD_BODY})
def create_import(
    folder: Folder,
    _: CanImport,
    request: Request,
    host: str | None = None,
    timezone: str | None = None,
    date_order: DateOrder | None = None,
) -> ImportReport:
    """Seal and index the uploaded files. The answer comes once they can be searched."""
    offers = upload.decode(request.headers.get("content-type"), _body(request))
    length = request.headers.get("content-length")
    options = ImportOptions(host=host, timezone=timezone, date_order=date_order)
    return service.import_files(folder, offers, options, int(length) if length else None)


def _body(request: Request) -> Iterator[bytes]:
    """Lets a worker thread pull the body from the event loop."""
    stream = request.stream()

    async def receive() -> bytes:
        return await anext(stream, b"")

    return iter(lambda: from_thread.run(receive), b"")


@router.get("/imports")
def list_imports(folder: Folder, _: CanReadEvidence) -> ImportList:
    """Every import, newest first."""
    return reports.list_imports(folder)


@router.get("/imports/{import_id}")
def get_import(folder: Folder, _: CanReadEvidence, import_id: str) -> ImportReport:
    """An import's report. The start of an id is enough."""
    return reports.report(folder, import_id)


@router.get("/imports/{import_id}/unparsed")
def list_unparsed_lines(
    folder: Folder,
    _: CanReadEvidence,
    import_id: str,
    offset: Annotated[int, Query(ge=0, lt=1 << 62)] = 0,
    limit: Annotated[int, Query(ge=1, le=MAX_UNPARSED_PAGE)] = 100,
) -> UnparsedPage:
    """The lines that were sealed, but hold no audit record."""
    return reports.unparsed_page(folder, import_id, offset, limit)


@router.get(
    "/files/{file_id}/original",
    response_class=StreamingResponse,
    responses={200: {"content": {"application/octet-stream": {"schema": _BINARY}}}},
)
def get_original(folder: Folder, _: CanReadEvidence, file_id: str) -> StreamingResponse:
    """An imported file, byte for byte. If its hash proves wrong, the answer is cut short."""
    refuse_unmaskable(folder, "An original file")
    original = originals.open_original(folder, file_id)
    # Once the answer has begun, damage can no longer be put into words.
    first_piece = next(original)
    name = quote(printable(original.path.rpartition("/")[2]), safe="")
    headers = {
        "Content-Length": str(original.size),
        "Content-Disposition": f"attachment; filename*=UTF-8''{name}",
    }
    return StreamingResponse(
        chain([first_piece], original), media_type="application/octet-stream", headers=headers
    )
