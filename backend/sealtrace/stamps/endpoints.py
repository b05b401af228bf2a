from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from sealtrace.auth.permissions import CanAdminister, CanVerify
from sealtrace.routing.dependencies import Folder
from sealtrace.stamps import audit, authority
from sealtrace.stamps.schemas import (
    MAX_PAGE,
    AuthorityChange,
    AuthorityTest,
    Stamp,
    Stamping,
    StampPage,
)

router = APIRouter(tags=["stamps"])

_ZIP = "application/zip"


@router.get("/stamps")
def list_stamps(
    folder: Folder,
    _: CanVerify,
    before: Annotated[int | None, Query(ge=0, lt=1 << 62)] = None,
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 20,
) -> StampPage:
    """The time stamps on checkpoints, newest first. Each is checked again."""
    return audit.page(folder, before, limit)


@router.post("/stamps")
def stamp_checkpoint(folder: Folder, _: CanVerify) -> Stamp:
    """Sign a checkpoint, and have it stamped now. 503 if the authority gives no valid stamp."""
    from sealtrace.stamps.service import stamp_now

    return stamp_now(folder)


@router.get(
    "/stamps/{entry}/file", response_class=Response, responses={200: {"content": {_ZIP: {}}}}
)
def save_stamp(
    folder: Folder, _: CanVerify, entry: Annotated[int, Path(ge=0, lt=1 << 62)]
) -> Response:
    """A zip of the stamp, its checkpoint and its certificates, for `openssl ts -verify`."""
    from sealtrace.stamps.saving import archive

    disposition = f'attachment; filename="stamp-{entry}.zip"'
    return Response(archive(folder, entry), 200, {"Content-Disposition": disposition}, _ZIP)


@router.get("/stamps/authority")
def get_authority(folder: Folder, _: CanAdminister) -> Stamping:
    """The authority that stamps checkpoints, and how its last try went."""
    return authority.describe(folder)


@router.patch("/stamps/authority")
def change_authority(folder: Folder, _: CanAdminister, body: AuthorityChange) -> Stamping:
    """Choose an authority, or change its settings. It is first asked within seconds."""
    return authority.change(folder, body)


@router.delete("/stamps/authority")
def remove_authority(folder: Folder, _: CanAdminister) -> Stamping:
    """Stop stamping. The stamps stay, and their roots stay in the trust file."""
    return authority.remove(folder)


@router.post("/stamps/authority/test")
def try_authority(folder: Folder, _: CanAdminister, body: AuthorityChange) -> AuthorityTest:
    """Have random bytes stamped, with these changes to the settings, and keep nothing.

    The status is 200 whether or not the authority passes.
    """
    from sealtrace.stamps import service

    return service.try_authority(folder, body)
