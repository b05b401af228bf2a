from fastapi import APIRouter

from sealtrace.auth.permissions import CanAdminister
from sealtrace.masking import service
from sealtrace.masking.schemas import MaskedText, MaskingChange, MaskingPage, MaskTrial
from sealtrace.routing.dependencies import Folder

router = APIRouter(tags=["masking"])


@router.get("/masking")
def get_masking(folder: Folder, _: CanAdminister) -> MaskingPage:
    """The patterns of secrets in command lines, and the roles from which they are hidden."""
    return service.describe(folder)


@router.patch("/masking")
def change_masking(folder: Folder, _: CanAdminister, changes: MaskingChange) -> MaskingPage:
    """Replace the roles, the patterns, or both."""
    return service.change(folder, changes)


@router.post("/masking/try")
def try_masks(folder: Folder, _: CanAdminister, trial: MaskTrial) -> MaskedText:
    """A command line, as a masked role would see it."""
    return service.try_masks(folder, trial)
