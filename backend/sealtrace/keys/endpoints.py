from fastapi import APIRouter, Response

from sealtrace.auth.permissions import CanVerify
from sealtrace.keys import service
from sealtrace.keys.schemas import PublicKeys, TrustFile
from sealtrace.routing.dependencies import Folder

router = APIRouter(tags=["keys"])


@router.get("/keys")
def get_keys(folder: Folder, _: CanVerify) -> PublicKeys:
    """The server's key, the hosts' and the time-stamp roots, with fingerprints to read aloud."""
    return service.describe(folder)


@router.get("/keys/export", response_model=TrustFile)
def export_keys(folder: Folder, _: CanVerify) -> Response:
    """The trust file, for whoever checks exhibits. Keep its bytes: its fingerprint is of those."""
    headers = {"Content-Disposition": 'attachment; filename="trust.json"'}
    return Response(service.export(folder), headers=headers, media_type="application/json")
